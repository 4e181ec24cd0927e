"""Edits from the pages and the API, kept in the store so that a standby can make them to its own file too."""

import json
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, select

from callwheel.editing import entries, saving
from callwheel.store.tables import editions

NAME = "edits"


class Edits(NamedTuple):
    """An unbroken run of them. `patch` takes a file of any of the `earlier` digests to the `latest`."""

    earlier: list[str]
    latest: str
    patch: entries.Patch


def extended(so_far: str | None, before: str, after: str, patch: entries.Patch) -> str:
    """The run, as JSON, with an edit added. `before` and `after` are the digests on either side of that edit."""
    run = Edits(*json.loads(so_far)) if so_far else None
    earlier, _, patched = run if run and run.latest == before else Edits([], "", {})
    return json.dumps(Edits([*earlier, before], after, {part: patched.get(part, {}) | patch[part] for part in patch}))


def due(connection: Connection, path: Path, digest: str, untouched: bool) -> saving.Edit | None:
    """A file that somebody has written since the latest edit is as they want it. `untouched` is by us alone."""
    latest = select(editions).where(editions.c.name == NAME).order_by(editions.c.at.desc())
    if (row := connection.execute(latest.limit(1)).first()) is None:
        return None
    run = Edits(*json.loads(row.text))
    is_behind = digest in run.earlier and digest != run.latest and (untouched or path.stat().st_mtime < row.at)
    return partial(entries.patched, run.patch) if is_behind else None
