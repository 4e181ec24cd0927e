"""Edits from the pages and the API, kept in the store so that a standby can make them to its own file too."""

import json
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, select

from callwheel.config.raw import Raw, section
from callwheel.config.site import Site
from callwheel.editing import saving
from callwheel.store.tables import editions

NAME = "edits"
PARTS = ("agents", "groups", "flows")


class Edits(NamedTuple):
    """An unbroken run of them. `patch` takes a file of any of the `earlier` digests to the `latest`."""

    earlier: list[str]
    latest: str
    patch: dict[str, dict[str, Raw | None]]

    def applied_to(self, data: Raw) -> Raw:
        parts = {part: section(data.get(part)) | self.patch.get(part, {}) for part in PARTS}
        return data | {part: {name: one for name, one in parts[part].items() if one is not None} for part in PARTS}


def save(
    path: Path, edit: saving.Edit, version: str, fixed: dict[str, object], running: str, so_far: str | None
) -> tuple[Site, str]:
    """As `saving.save`, and also returns the run with this edit added. `running` is the digest before it."""
    run = Edits(*json.loads(so_far)) if so_far else None
    earlier, _, patch = run if run and run.latest == running else Edits([], "", {})

    def noted(data: Raw) -> Raw:
        edited = edit(data)
        for part in PARTS:
            old, new = section(data.get(part)), section(edited.get(part))
            patch.setdefault(part, {}).update(
                {name: new.get(name) for name in old | new if old.get(name) != new.get(name)}
            )
        return edited

    site = saving.save(path, noted, version, fixed)
    return site, json.dumps(Edits([*earlier, running], site.digest, patch))


def due(connection: Connection, path: Path, digest: str, untouched: bool) -> saving.Edit | None:
    """A file that somebody has written since the latest edit is as they want it. `untouched` is by us alone."""
    latest = select(editions).where(editions.c.name == NAME).order_by(editions.c.at.desc())
    if (row := connection.execute(latest.limit(1)).first()) is None:
        return None
    run = Edits(*json.loads(row.text))
    is_behind = digest in run.earlier and digest != run.latest and (untouched or path.stat().st_mtime < row.at)
    return partial(Edits.applied_to, run) if is_behind else None
