"""How two versions of the file differ, in words: briefly for a preview, and in full for the audit trail."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from callwheel.config.as_written import CALLERS, SECRET, without_callers
from callwheel.config.document import Document
from callwheel.config.raw import items
from callwheel.editing.splicing import written
from callwheel.problem import Problem

LONGEST_BRIEF = 100
MOST_IN_BRIEF = 20


def _shown(value: Any, for_trail: bool) -> str:
    text = " ".join(written(without_callers(value) if for_trail else value).split())
    return text if for_trail or len(text) <= LONGEST_BRIEF else f"{text[: LONGEST_BRIEF - 1]}…"


def _of_lists(old: Any, new: Any, for_trail: bool) -> str:
    was, now = (dict.fromkeys(map(written, items(one))) for one in (old, new))
    moves = {"gains": [one for one in now if one not in was], "loses": [one for one in was if one not in now]}
    most = len(was) + len(now) if for_trail else MOST_IN_BRIEF
    said = [f"{verb} {', '.join(some[:most])}{', …' * (len(some) > most)}" for verb, some in moves.items() if some]
    reordered = f"goes from {_shown(old, True)} to {_shown(new, True)}" if for_trail else "is in another order"
    return " and ".join(said) or reordered


def differences(old: Any, new: Any, for_trail: bool = False, where: tuple[str, ...] = ()) -> Iterator[str]:
    if old == new:
        return
    path = ".".join(where)
    has_callers = for_trail and where[-1:] == (CALLERS,)
    if isinstance(old, dict) and isinstance(new, dict) and not has_callers:
        for key in old | new:
            yield from differences(old.get(key), new.get(key), for_trail, (*where, key))
    elif has_callers or where[0] in SECRET:
        yield f"{path} is {'added' if old is None else 'removed' if new is None else 'changed'}"
    elif old is None:
        yield f"{path} is added: {_shown(new, for_trail)}"
    elif new is None:
        yield f"{path} is removed, and was {_shown(old, True)}" if for_trail else f"{path} is removed"
    elif isinstance(old, list) or isinstance(new, list):
        yield f"{path} {_of_lists(old, new, for_trail)}"
    else:
        yield f"{path} goes from {_shown(old, for_trail)} to {_shown(new, for_trail)}"


def between(path: Path, before: bytes, after: bytes | None, for_trail: bool = False) -> list[str]:
    """With no `after`, it is the file as it is on disk."""
    if before == after:
        return []
    old, new = Document(path, before).data, Document(path, after).data
    if not isinstance(new, dict):
        raise Problem(f"{path} must have keys and values, but holds only a list or a single value")
    return list(differences(old, new, for_trail))
