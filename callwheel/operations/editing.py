"""Editing agents, groups and flows. The file stays their one source."""

from functools import partial
from typing import Literal

from pydantic import BaseModel, JsonValue

from callwheel import shapes
from callwheel.access.scope import Scope
from callwheel.assembly import Assembly
from callwheel.config import schema
from callwheel.config.raw import items, section
from callwheel.editing import edits, entries, in_use, saving
from callwheel.operations.catalogue import ADMINS, SUPERVISORS, Books, Text, operation
from callwheel.operations.mistakes import only_their_own
from callwheel.operations.running import take_up
from callwheel.problem import Conflict, Forbidden
from callwheel.routing.turnover import end_tenures
from callwheel.store.engines import StoreError
from callwheel.store.holders import AGENT
from callwheel.store.records import EditionRecord, TenureRecord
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
HAND_EDITS_WAIT = "The file also has edits by hand. They are not in use until an admin runs `callwheel reload`."


def _keys(scope: Scope, part: Section) -> list[str]:
    return list(MODELS[part].model_fields) if scope.groups is None else SUPERVISORS_KEYS[part]


def _choices(scope: Scope, key: str) -> list[str]:
    """What is theirs already, or nobody's: taking in more would let them change what is another supervisor's."""
    site, plan = scope.site, scope.site.plan
    if key == "agents":
        return [name for name in plan.agents if scope.may_edit("agents", name) or not site.groups_of[name]]
    used = {group.hours for group in plan.groups.values()} | {flow.hours for flow in plan.flows.values()}
    return [name for name in plan.schedules if scope.owns_schedule(name) or name not in used]


def suggestible(scope: Scope) -> dict[str, list[str]]:
    groups = list(filter(scope.sees_group, scope.site.plan.groups))
    return {"agent": _choices(scope, "agents"), "group": groups, "schedule": _choices(scope, "hours")}


@operation("GET /file/{part}", SUPERVISORS)
async def read_entries(parts: Assembly, scope: Scope, part: Section) -> shapes.Entries:
    """The agents, groups or flows that you may edit, and the `version` to give with an edit."""
    version, listed = await parts.file_worker.run(in_use.read_section, parts.path, scope.site.content, part)
    keys, plan = _keys(scope, part), scope.site.plan
    return {
        "version": version,
        "entries": {
            name: {key: value for key, value in section(entry).items() if key in keys}
            for name, entry in listed.items()
            if scope.may_edit(part, name)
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
    if not scope.may_edit(part, name):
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


async def save_and_use(
    parts: Assembly, scope: Scope, edit: saving.Edit, version: str | None = None, restoring: TenureRecord | None = None
) -> shapes.Done:
    """The caller holds `parts.reloading`. Only this edit goes live, whatever else is new in the file."""
    old = parts.site
    if scope.groups is not None and old.digest != scope.site.digest:  # Their rights were checked against that site.
        raise Conflict(saving.CHANGED)
    saved = await parts.file_worker.run(in_use.save, parts.path, old.content, edit, version, old.fixed)
    scope.changes += saved.changes or ["The file stays as it was"]
    done = await take_up(parts, scope, saved.site, restoring)
    done["notes"] += [HAND_EDITS_WAIT] * saved.hand_edits_wait
    if parts.term.epoch:
        run = edits.extended(parts.editions.get(edits.NAME), old.digest, saved.site.digest, saved.patch)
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
    change = edit_of(scope, part, name, changes)
    async with parts.reloading:
        with only_their_own(scope, suggestible):
            return await save_and_use(parts, scope, change, version)


@operation("DELETE /file/{part}/{name}", ADMINS)
async def delete(parts: Assembly, scope: Scope, part: Section, name: Text, version: Text) -> shapes.Done:
    """Remove an agent, who also leaves their groups; or a group or flow that nothing else names."""
    async with parts.reloading:
        return await save_and_use(parts, scope, partial(entries.remove, part, name), version)


@operation("POST")
async def imported(books: Books, scope: Scope, sheet: str, changed: list[str], added: list[str]) -> shapes.Done:
    """The command has edited the file itself, with the rights of whoever typed it. This puts that on record.

    `added` has the new ids that may have been removed by hand since the last reload or start. If the store still has
    a holder for such an id, that holder has left, and the imported agent is a new person.
    """
    async with books.accounts.turn:
        latest = (books.tenures.latest(AGENT, name) for name in added)
        unseen = [tenure for tenure in latest if tenure and tenure.until is None]
        notes = end_tenures(AGENT, unseen, books.now(), books.tenures, books.accounts)
    scope.changes += [*changed, *notes]
    return {"notes": notes}
