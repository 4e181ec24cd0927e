"""What a change of the file would be, and what it would have done to yesterday's calls."""

from collections.abc import Mapping
from pathlib import Path

from callwheel import config, shapes
from callwheel.config.document import Document
from callwheel.config.site import Site
from callwheel.editing import differences, saving
from callwheel.history.lens import Lens
from callwheel.history.reading import read
from callwheel.problem import Problem
from callwheel.simulation.recorded import recorded
from callwheel.simulation.study import study

MOST_CHANGES = 200
CALLS_IN_ALL = 20_000


def _compared(path: Path, before: bytes, after: bytes, site: Site, yesterday: Lens) -> shapes.Preview:
    changes = differences.between(path, before, after)
    if len(changes) > MOST_CHANGES:
        changes[MOST_CHANGES:] = [f"… and {len(changes) - MOST_CHANGES:,} more"]
    old = config.load(path, before)
    if old.plan == site.plan:
        return {"changes": changes, "yesterday": None, "why_not": "The routing stays as it is."}
    try:
        traffic = read(site.store, recorded, yesterday, old.onward)
    except Problem as problem:
        return {
            "changes": changes,
            "yesterday": None,
            "why_not": f"It cannot be tried on yesterday's calls: {problem}.",
        }
    runs = max(1, min(10, int(CALLS_IN_ALL / traffic.calls)))
    return {"changes": changes, "yesterday": study({"now": old, "changed": site}, traffic, runs), "why_not": None}


def of_reload(path: Path, running: bytes, fixed: Mapping[str, object], yesterday: Lens) -> shapes.Preview:
    content = Document(path).content
    return _compared(path, running, content, config.load_in_place_of(fixed, path, content), yesterday)


def of_edit(
    path: Path, running: bytes, edit: saving.Edit, fixed: Mapping[str, object], yesterday: Lens
) -> shapes.Preview:
    """Of the version in use, since a save leaves any hand edits on disk waiting."""
    document = Document(path, running)
    return _compared(path, document.content, *saving.draft(document, path, edit, fixed), yesterday)
