"""Callers who stick to an agent."""

from callwheel import shapes
from callwheel.access import trail
from callwheel.access.scope import Scope
from callwheel.assembly import Assembly
from callwheel.history import listing
from callwheel.operations.catalogue import SUPERVISORS, Books, Text, operation
from callwheel.operations.deciding import decide
from callwheel.operations.past import Limit, lens_of
from callwheel.problem import Forbidden, Missing, Problem
from callwheel.shapes import Done
from engine.commands import StickyExpired, StickyRecord
from engine.plan import FlowPlan


def _sticky_flow(scope: Scope, flow: str) -> FlowPlan:
    plan = scope.site.plan.flows[scope.flow(flow)]
    if not plan.sticky:
        raise Problem(f"the flow {flow} is not sticky: give it a line such as `sticky: 30d`")
    return plan


def _books(scope: Scope, flow: str | None) -> set[str] | None:
    """None is all, with those of flows that have gone."""
    seen = [plan for name, plan in scope.site.plan.flows.items() if scope.sees_flow(name)]
    books = {book for plan in ([_sticky_flow(scope, flow)] if flow else seen) for book in plan.sticky_books}
    return None if scope.groups is None and not flow else books


@operation("GET /sticky", SUPERVISORS)
async def list_sticky(
    books: Books,
    scope: Scope,
    flow: Text | None = None,
    caller: Text | None = None,
    after: Text | None = None,
    limit: Limit = 100,
) -> shapes.Page[shapes.StickyPair]:
    """Callers and their sticky agents, the latest first."""
    agents = None if scope.groups is None else list(filter(scope.sees_agent, scope.site.plan.agents))
    wanted = {"flow": _books(scope, flow), "agent": agents, "caller": [scope.number(caller)] if caller else None}
    return await books.ask_history(listing.page_of_sticky, lens_of(books, scope), wanted, after, limit)


@operation("PUT /sticky/{caller}", SUPERVISORS)
async def stick(parts: Assembly, scope: Scope, caller: Text, flow: Text, agent: Text) -> Done:
    """Send this caller to this agent first, as if they had just talked."""
    plan = _sticky_flow(scope, flow)
    groups = scope.site.groups_of[scope.agent(agent)]
    if not any(stake.group in groups and scope.sees_group(stake.group) for stake in plan.stakes):
        raise Problem(f"{agent} is in none of the groups of {flow}")
    if not scope.site.plan.agents[agent].sticky:
        raise Problem(f"{agent} has `sticky: false`")
    number = scope.number(caller)
    was = parts.floor.memory.sticky_agent(plan, number, parts.now())
    if was and scope.site.groups_of.get(was) and not scope.sees_agent(was):
        raise Forbidden("this caller has a sticky agent in another team: ask an admin")
    await decide(parts, "the pair was not set", StickyRecord(plan.sticky_book, number, agent, parts.now()))
    scope.changes.append(trail.change(f"The caller's sticky agent in {flow}", was or "nobody", agent))
    return {"notes": []}


@operation("DELETE /sticky/{caller}", SUPERVISORS)
async def unstick(parts: Assembly, scope: Scope, caller: Text, flow: Text | None = None) -> Done:
    """Route this caller as a new one."""
    pairs = parts.floor.memory.pairs(_books(scope, flow), scope.number(caller))
    if not (pairs := [pair for pair in pairs if scope.sees_agent(pair.agent)]):
        raise Missing(f"{caller} has no sticky agent")
    await decide(parts, "the pair was not forgotten", *(StickyExpired(pair.flow, pair.caller) for pair in pairs))
    scope.changes += [trail.change(f"The caller's sticky agent in {one.flow}", one.agent, "nobody") for one in pairs]
    return {"notes": []}
