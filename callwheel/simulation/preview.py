"""What a change of the file would be, and what it would have done to yesterday's calls."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from callwheel import config, shapes
from callwheel.config.document import Document
from callwheel.config.raw import items
from callwheel.config.site import Site
from callwheel.editing import saving
from callwheel.editing.splicing import written
from callwheel.history.lens import Lens
from callwheel.history.reading import read
from callwheel.problem import Problem
from callwheel.simulation.recorded import recorded
from callwheel.simulation.study import study

MOST_CHANGES = 200
CALLS_IN_ALL = 20_000
SECRET = ("pbx", "store", "webhooks", "lookup")


def _brief(value: Any) -> str:
    text = " ".join(written(value).split())
    return text if len(text) <= 100 else f"{text[:99]}…"


def differences(old: Any, new: Any, where: tuple[str, ...] = ()) -> Iterator[str]:
    path = ".".join(where)
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key), new.get(key), (*where, key))
    elif where[0] in SECRET:
        yield f"{path} is {'added' if old is None else 'removed' if new is None else 'changed'}"
    elif old is None or new is None:
        yield f"{path} is added: {_brief(new)}" if old is None else f"{path} is removed"
    elif isinstance(old, list) or isinstance(new, list):
        was, now = (dict.fromkeys(map(written, items(one))) for one in (old, new))
        moves = {"gains": [one for one in now if one not in was], "loses": [one for one in was if one not in now]}
        said = [f"{verb} {', '.join(some[:20])}{', …' * (len(some) > 20)}" for verb, some in moves.items() if some]
        yield f"{path} {' and '.join(said) or 'is in another order'}"
    else:
        yield f"{path} goes from {_brief(old)} to {_brief(new)}"


def _compared(path: Path, before: bytes, after: bytes, site: Site, yesterday: Lens) -> shapes.Preview:
    changes = list(differences(Document(path, before).data, Document(path, after).data))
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


def of_edit(path: Path, edit: saving.Edit, fixed: Mapping[str, object], yesterday: Lens) -> shapes.Preview:
    document = Document(path)
    return _compared(path, document.content, *saving.draft(document, path, edit, fixed), yesterday)
