"""Calls, reports and the audit trail.

`since` and `until` are a day (`2030-06-03`, `today`, `yesterday`), a time (`2030-06-03T14:00`), or a while ago (`7d`).
"""

from collections.abc import Callable, Mapping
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
from engine.plan import Distribution
from engine.words import Result

When = Annotated[
    Text | None, Field(description="2030-06-03, 2030-06-03T14:00, today, yesterday, or 7d for so long ago")
]
Limit = Annotated[int, Field(ge=1, le=1000)]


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
    lens = Lens(site.plan.timezone, now, *read(since, until, site.plan.timezone, now), values)
    if scope.who.role is Role.AGENT:
        return lens._replace(wanted=values | {"agent": scope.agent(values.get("agent") or scope.who.agent or "")})
    return lens._replace(groups=scope.groups, flows=list(filter(scope.sees_flow, site.plan.flows)))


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
    return await books.ask_history(listing.page_of_calls, lens, after, limit)


@operation("GET /calls/{call}", STAFF)
async def get_call(books: Books, scope: Scope, call: Text) -> shapes.PastCallWithRings:
    """One call that has ended, with its rings."""
    return await books.ask_history(listing.one_call, lens_of(books, scope), call)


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
    names = {name: site.names[name] for name in listed if scope.sees_agent(name)}
    lens = lens_of(books, scope, since, until, whole_hours, group=group)
    return await books.ask_history(reports.of_agents, lens, names, bool(group) or scope.groups is not None)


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
    """Callers who gave up, and whom nobody has talked to since."""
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
