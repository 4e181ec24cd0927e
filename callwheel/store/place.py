"""Where a store is: a SQLite file, or a PostgreSQL database."""

import re
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Postgres:
    url: str = field(repr=False)
    """As libpq takes it."""

    def __str__(self) -> str:
        """Without its password."""
        return re.sub(r"(//[^:/@]*):.*@", r"\1@", self.url).partition("?")[0]


Place = Path | Postgres


def is_postgres(text: str) -> bool:
    return text.startswith(("postgresql://", "postgres://"))
