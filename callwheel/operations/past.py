"""Calls, reports and the audit trail.

`since` and `until` are a day (`2030-06-03`, `today`, `yesterday`), a time (`2030-06-03T14:00`), or a while ago (`7d`).
"""

import json
from collections.abc import Callable, Iterable, Mapping
from datetime import tzinfo
from typing import Annotated

from pydantic import Field

from callwheel import shapes
from callwheel.access.scope import Role, Scope
from callwheel.history import listing, reports
from callwheel.history.lens import Lens
from callwheel.history.periods import period, whole_hours
from callwheel.operations.catalogue import STAFF, SUPERVISORS, Books, Text, operation
from callwheel.shapes import Page
from callwheel.spelling import spell
from callwheel.store.holders import AGENT, GROUP, Holders
from engine.plan import Distribution
from engine.words import Result

When = Annotated[
    Text | None, Field(description="2030-06-03, 2030-06-03T14:00, today, yesterday, or 7d for so long ago")
]
Limit = Annotated[int, Field(ge=1, le=1000)]


def _agents_seen(scope: Scope, holders: Holders, groups: set[str]) -> set[str]:
    """Those of these groups: now, or when they were removed from the file."""
    plan = scope.site.plan
    seen = {agent for group in groups & plan.groups.keys() for agent in plan.groups[group].agents}
    for label, tenure in holders.leavers(AGENT).items():
        theirs = json.loads(tenure.entry)["groups"] if tenure.entry else ()
        if any(holders.label(GROUP, group, tenure.until or 0) in groups for group in theirs):
            seen.add(label)
    return seen | ({scope.who.agent} if scope.who.agent else set())


def names_of(scope: Scope, lens: Lens) -> dict[str, str]:
    """By label, with those who have left."""
    return {**{label: tenure.name for label, tenure in lens.holders.leavers(AGENT).items()}, **scope.site.names}


def _name_agents(scope: Scope, lens: Lens, calls: Iterable[shapes.PastCall]) -> None:
    names = names_of(scope, lens)
    for call in calls:
        call["agent_name"] = names.get(call["agent"] or "", "")


def lens_of(
    books: Books,
    scope: Scope,
    since: str | None = None,
    until: str | None = None,
    read: Callable[[str | None, str | None, tzinfo, float], tuple[float, float]] = period,
    **wanted: str | None,
) -> Lens:
    """A flow, group or agent may have left the file and still be in the history, so their names are not checked."""
    site, now = scope.site, books.now()
    values = {column: value for column, value in wanted.items() if value}
    if "number" in values:
        values["number"] = spell(site.country, values["number"]) or values["number"]
    holders, own = books.holders, scope.who.agent
    values |= {kind: holders.as_label(kind, values[kind]) for kind in (AGENT, GROUP) if kind in values}
    lens = Lens(site.plan.timezone, now, *read(since, until, site.plan.timezone, now), values, holders=holders)
    if scope.groups is None:
        return lens
    if scope.who.role is Role.AGENT:
        values[AGENT] = scope.agent(values.get(AGENT) or own or "")
    groups = {holders.as_label(GROUP, group) for group in scope.groups}
    flows = list(filter(scope.sees_flow, site.plan.flows))
    return lens._replace(groups=groups, flows=flows, agents=_agents_seen(scope, holders, groups), own_agent=own)


@operation("GET /calls", STAFF)
async def list_calls(
    books: Books,
    scope: Scope,
    since: When = None,
    until: When = None,
    flow: Text | None = None,
    number: Text | None = None,
    group: Text | None = None,
    agent: Text | None = None,
    caller: Text | None = None,
    result: Result | None = None,
    after: Text | None = None,
    limit: Limit = 100,
) -> Page[shapes.PastCall]:
    """Calls that have ended, the latest to arrive first. `number` is what was dialled, and `agent` who talked."""
    wanted = {"flow": flow, "number": number, "group": group, "agent": agent, "result": result}
    lens = lens_of(books, scope, since, until, period, identity=caller and scope.number(caller), **wanted)
    page = await books.ask_history(listing.page_of_calls, lens, after, limit)
    _name_agents(scope, lens, page["rows"])
    return page


@operation("GET /calls/{call}", STAFF)
async def get_call(books: Books, scope: Scope, call: Text) -> shapes.PastCallWithRings:
    """One call that has ended, with its rings."""
    lens = lens_of(books, scope)
    found = await books.ask_history(listing.one_call, lens, call)
    _name_agents(scope, lens, [found])
    return found


@operation("GET /reports/calls", SUPERVISORS)
async def report_calls(
    books: Books,
    scope: Scope,
    by: reports.By = "flow",
    since: When = "today",
    until: When = None,
    flow: Text | None = None,
    number: Text | None = None,
    group: Text | None = None,
) -> shapes.CallReport:
    """What became of the calls, over whole hours."""
    plan = scope.site.plan
    due: Mapping[str, Mapping[str, float]] = {}
    if by == "flow":
        split = (one for one in plan.flows.values() if one.distribution is not Distribution.CASCADE)
        due = {one.id: {stake.group: stake.weight for stake in one.stakes} for one in split}
    elif by == "group":
        due = {name: dict.fromkeys(one.agents, 1) for name, one in plan.groups.items() if scope.sees_group(name)}
    lens = lens_of(books, scope, since, until, whole_hours, flow=flow, number=number, group=group)
    return await books.ask_history(reports.of_calls, lens, by, due)


@operation("GET /reports/agents", STAFF)
async def report_agents(
    books: Books, scope: Scope, since: When = "today", until: When = None, group: Text | None = None
) -> shapes.AgentReport:
    """Each agent's rings, talks and seconds in each state, over whole hours. With `group`, that group's rings alone."""
    site = scope.site
    listed = site.plan.groups[scope.group(group)].agents if group else site.plan.agents
    lens = lens_of(books, scope, since, until, whole_hours, group=group)
    shown = list(filter(scope.sees_agent, listed))
    return await books.ask_history(reports.of_agents, lens, shown, names_of(scope, lens))


@operation("GET /reports/unreached", SUPERVISORS)
async def report_unreached(
    books: Books,
    scope: Scope,
    since: When = "today",
    until: When = None,
    flow: Text | None = None,
    number: Text | None = None,
    group: Text | None = None,
    after: Text | None = None,
    limit: Limit = 100,
) -> Page[shapes.Unreached]:
    """Callers who gave up or were cut off while they waited, and whom nobody has talked to since."""
    lens = lens_of(books, scope, since, until, flow=flow, number=number, group=group)
    return await books.ask_history(listing.page_of_unreached, lens, after, limit)


@operation("GET /audit")
async def list_audit(
    books: Books,
    scope: Scope,
    since: When = None,
    until: When = None,
    who: Text | None = None,
    after: Text | None = None,
    limit: Limit = 100,
) -> Page[shapes.AuditEntry]:
    """Who changed what, the latest first."""
    return await books.ask_history(listing.page_of_audit, lens_of(books, scope, since, until, who=who), after, limit)
