"""Edits, as functions from the file's data to what it should be. They leave what they are given as it is."""

from collections.abc import Mapping
from typing import Any

from callwheel.config.document import MAX_DEPTH
from callwheel.config.raw import Raw, items, section
from callwheel.config.schema import as_member
from callwheel.problem import Missing, Problem

PARTS = ("agents", "groups", "flows")

Patch = dict[str, dict[str, Raw | None]]
"""For each of the PARTS, the entries that change. None is one that is removed."""


def as_text(value: object, depth: int = 0) -> Any:
    """Every value of the file is text."""
    if depth > MAX_DEPTH:
        raise Problem(f"the file cannot go deeper than {MAX_DEPTH} levels")
    if isinstance(value, dict):
        return {key: as_text(item, depth + 1) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [as_text(item, depth + 1) for item in value]
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def change(part: str, name: str, changes: Mapping[str, object], data: Raw) -> Raw:
    entries = section(data.get(part))
    return data | {part: entries | {name: as_text(section(entries.get(name)) | dict(changes))}}


def member_id(member: object) -> object:
    return section(as_member(member)).get("agent")


def remove(part: str, name: str, data: Raw) -> Raw:
    if name not in section(data.get(part)):
        raise Missing(f"there is no {name} under {part}")
    data = data | {part: {key: entry for key, entry in data[part].items() if key != name}}
    for group, entry in section(data.get("groups") if part == "agents" else None).items():
        for key in ("agents", "supervisors"):
            listed = items(section(entry).get(key))
            if len(kept := [one for one in listed if member_id(one) != name]) < len(listed):
                data = change("groups", group, {key: kept}, data)
    return data


def reinstate(name: str, written: Raw, data: Raw) -> Raw:
    """Put a removed agent back as `config.as_written` has them, in those of their groups that are still there."""
    if name in section(data.get("agents")):
        data = remove("agents", name, data)
    data = data | {"agents": section(data.get("agents")) | {name: written["agent"]}}
    for group, entry in section(data.get("groups")).items():
        if seat := written["groups"].get(group):
            members = list(items(entry.get("agents")))
            places = {member_id(one): place for place, one in enumerate(members, 1)} | {None: 0}
            members.insert(places.get(seat["after"], len(members)), seat["member"])
            data = change("groups", group, {"agents": members}, data)
        if group in written["supervises"]:
            data = change("groups", group, {"supervisors": [*items(entry.get("supervisors")), name]}, data)
    return data


def patch_between(old: Raw, new: Raw) -> Patch:
    sections = {part: (section(old.get(part)), section(new.get(part))) for part in PARTS}
    return {
        part: {name: now.get(name) for name in was | now if was.get(name) != now.get(name)}
        for part, (was, now) in sections.items()
    }


def patched(patch: Patch, data: Raw) -> Raw:
    parts = {part: section(data.get(part)) | patch.get(part, {}) for part in PARTS}
    return data | {part: {name: one for name, one in parts[part].items() if one is not None} for part in PARTS}
