"""Editing agents, groups and flows. The file stays their one source."""

from functools import partial
from typing import Literal

from pydantic import BaseModel, JsonValue

from callwheel import shapes
from callwheel.access.scope import Scope
from callwheel.assembly import Assembly
from callwheel.config import schema
from callwheel.config.raw import items, section
from callwheel.editing import edits, entries, saving
from callwheel.operations.catalogue import ADMINS, SUPERVISORS, Books, Text, operation
from callwheel.operations.running import take_up
from callwheel.problem import Forbidden
from callwheel.store.engines import StoreError
from callwheel.store.records import EditionRecord
from engine.plan import Distribution
from engine.strategies import STRATEGIES

Section = Literal["agents", "groups", "flows"]

MODELS: dict[str, type[BaseModel]] = {"agents": schema.Agent, "groups": schema.Group, "flows": schema.Flow}
SUPERVISORS_KEYS = {
    "agents": ["name", "wrapup", "ring", "skills", "sticky"],
    "groups": ["agents", "strategy", "ring", "tier_after", "hours"],
    "flows": [
        *("groups", "distribution", "ring", "cooldown", "waiting", "places", "max_wait", "overflow_after"),
        *("unstaffed_wait", "service_level", "sticky", "sticky_wait", "sticky_only", "priority", "skills", "relax"),
        *("auto_pause", "announce", "hours", "prefix"),
    ],
}
"""None of these says what is dialled, called, played or run. A new key is the admin's alone until it is listed."""


def _keys(scope: Scope, part: Section) -> list[str]:
    return list(MODELS[part].model_fields) if scope.groups is None else SUPERVISORS_KEYS[part]


def _owns(scope: Scope, part: Section, name: str) -> bool:
    flows = scope.site.plan.flows
    if scope.groups is None:
        return True
    if part == "flows":
        return name in flows and scope.owns_flow(flows[name])
    return scope.sees_agent(name) if part == "agents" else scope.sees_group(name)


def _choices(scope: Scope, key: str) -> list[str]:
    """What is theirs already, or nobody's: taking in more would let them change what is another supervisor's."""
    site, plan = scope.site, scope.site.plan
    if key == "agents":
        return [name for name in plan.agents if scope.sees_agent(name) or not site.groups_of[name]]
    used = {group.hours for group in plan.groups.values()} | {flow.hours for flow in plan.flows.values()}
    return [name for name in plan.schedules if scope.owns_schedule(name) or name not in used]


@operation("GET /file/{part}", SUPERVISORS)
async def read_entries(parts: Assembly, scope: Scope, part: Section) -> shapes.Entries:
    """The agents, groups or flows that you may edit, and the `version` to give with an edit."""
    version, listed = await parts.file_worker.run(saving.read_section, parts.path, part)
    keys, plan = _keys(scope, part), scope.site.plan
    return {
        "version": version,
        "entries": {
            name: {key: value for key, value in section(entry).items() if key in keys}
            for name, entry in listed.items()
            if _owns(scope, part, name)
        },
        "keys": keys,
        "choices": {
            "agents": _choices(scope, "agents") if part == "groups" else [],
            "groups": list(filter(scope.sees_group, plan.groups)),
            "hours": _choices(scope, "hours"),
            "strategy": list(STRATEGIES),
            "distribution": list(Distribution),
        },
    }


def edit_of(scope: Scope, part: Section, name: str, changes: dict[str, JsonValue]) -> saving.Edit:
    if not _owns(scope, part, name):
        raise Forbidden(f"{name} is not yours to edit")
    if scope.groups is not None:
        changes = {key: value if value is None else entries.as_text(value) for key, value in changes.items()}
        if others := changes.keys() - _keys(scope, part):
            raise Forbidden(f"only an admin may change {', '.join(map(ascii, sorted(others)))}")
        for stake in items(changes.get("groups")):
            scope.group(str(section(schema.as_stake(stake)).get("group")))
        named = {"agents": map(entries.member_id, items(changes.get("agents"))), "hours": items(changes.get("hours"))}
        for key, known in (("agents", scope.site.plan.agents), ("hours", scope.site.plan.schedules)):
            if theirs := {str(one).strip() for one in named[key]} & known.keys() - {*_choices(scope, key)}:
                raise Forbidden(f"{min(theirs)} belongs to another group: ask an admin")
    return partial(entries.change, part, name, changes)


async def _save(parts: Assembly, version: str, edit: saving.Edit) -> shapes.Done:
    async with parts.reloading:
        old, so_far = parts.site, parts.editions.get(edits.NAME)
        site, run = await parts.file_worker.run(edits.save, parts.path, edit, version, old.fixed, old.digest, so_far)
        done = await take_up(parts, site)
        if parts.term.epoch:
            parts.editions[edits.NAME] = run
            parts.store.keep(EditionRecord(edits.NAME, parts.now(), run))
            try:
                await parts.store.commit()
            except StoreError as error:
                done["notes"].append(f"A standby cannot have this yet: {error}.")
        return done


@operation("PATCH /file/{part}/{name}", SUPERVISORS)
async def edit(
    parts: Assembly, scope: Scope, part: Section, name: Text, version: Text, changes: dict[str, JsonValue]
) -> shapes.Done:
    """Add an agent, group or flow, or change some of its keys; null removes a key. The router takes it up at once."""
    return await _save(parts, version, edit_of(scope, part, name, changes))


@operation("DELETE /file/{part}/{name}", ADMINS)
async def delete(parts: Assembly, _scope: Scope, part: Section, name: Text, version: Text) -> shapes.Done:
    """Remove an agent, who also leaves their groups; or a group or flow that nothing else names."""
    return await _save(parts, version, partial(entries.remove, part, name))


@operation("POST")
async def imported(_books: Books, _scope: Scope, sheet: str, changed: list[str]) -> None:
    """For the audit trail alone: the command edits the file itself, with the rights of whoever typed it."""
