"""Callers: those who wait, those who stick to an agent, those who are to be called back, and erasing one."""

from heapq import nlargest
from typing import Annotated

from pydantic import Field

from callwheel import shapes, views
from callwheel.access.scope import Scope
from callwheel.assembly import Assembly
from callwheel.history import forgetting
from callwheel.operations.catalogue import SUPERVISORS, WATCHERS, Text, operation
from callwheel.operations.deciding import decide
from callwheel.operations.floor import lines
from callwheel.problem import Conflict, Missing, Problem
from callwheel.shapes import Done
from callwheel.spelling import spellings
from engine import moving
from engine.commands import StickyExpired, StickyRecord
from engine.events import CallMoved, TimePassed
from engine.plan import FlowPlan
from engine.words import CallState


@operation("GET /waiting", WATCHERS)
async def list_waiting(parts: Assembly, scope: Scope) -> list[shapes.Waiting]:
    """The waiting callers, the next first."""
    turns = sorted(call.turn for line in lines(parts, scope).values() for call in line)
    return [views.waiting(turn[-1], parts.floor.now, scope.sees_callers) for turn in turns]


@operation("POST /waiting/{call}/move", SUPERVISORS)
async def move(parts: Assembly, scope: Scope, call: Text, flow: Text | None = None, agent: Text | None = None) -> Done:
    """Move a waiting caller to another flow, or to an agent who is free now. With neither, to the front of the line."""
    parts.router.tell(TimePassed())
    floor, one = parts.floor, parts.floor.calls.get(call)
    if one is None or one.state is not CallState.WAITING or not scope.sees_call(one.flow.plan.id, one.group):
        raise Missing("that caller is not waiting now")
    if flow and agent:
        raise Problem("name a flow or an agent, not both")
    if flow and (obstacle := moving.would_end(floor, one, floor.flows[scope.flow(flow)])):
        raise Conflict(f"{flow} {obstacle}, so the caller stays where they are")
    if agent and not floor.agents[scope.agent(agent)].free:
        raise Conflict(f"{agent} is not free")
    parts.router.tell(CallMoved(call, flow or None, agent or None))
    return {"notes": []}


def _sticky_flow(scope: Scope, flow: str) -> FlowPlan:
    plan = scope.site.plan.flows[scope.flow(flow)]
    if not plan.sticky:
        raise Problem(f"the flow {flow} is not sticky: give it a line such as `sticky: 30d`")
    return plan


def _pairs(parts: Assembly, scope: Scope, flow: str | None, caller: str | None) -> list[StickyRecord]:
    seen = [plan for name, plan in scope.site.plan.flows.items() if scope.sees_flow(name)]
    books = {book for plan in ([_sticky_flow(scope, flow)] if flow else seen) for book in plan.sticky_books}
    everywhere = scope.groups is None and not flow
    pairs = parts.floor.memory.pairs(None if everywhere else books, scope.number(caller) if caller else None)
    return pairs if scope.groups is None else [pair for pair in pairs if scope.sees_agent(pair.agent)]


@operation("GET /sticky", SUPERVISORS)
async def list_sticky(
    parts: Assembly,
    scope: Scope,
    flow: Text | None = None,
    caller: Text | None = None,
    limit: Annotated[int, Field(ge=1, le=1_000_000)] = 1000,
) -> list[shapes.StickyPair]:
    """Callers and their sticky agents, the latest first."""
    pairs = nlargest(limit, _pairs(parts, scope, flow, caller), key=lambda pair: pair.talked_at)
    return [{"flow": book, "caller": number, "agent": agent, "talked_at": at} for book, number, agent, at in pairs]


@operation("PUT /sticky/{caller}", SUPERVISORS)
async def stick(parts: Assembly, scope: Scope, caller: Text, flow: Text, agent: Text) -> Done:
    """Send this caller to this agent first, as if they had just talked."""
    plan = _sticky_flow(scope, flow)
    if not any(stake.group in scope.site.groups_of[scope.agent(agent)] for stake in plan.stakes):
        raise Problem(f"{agent} is in none of the groups of {flow}")
    if not scope.site.plan.agents[agent].sticky:
        raise Problem(f"{agent} has `sticky: false`")
    await decide(
        parts, "the pair was not set", StickyRecord(plan.sticky_book, scope.number(caller), agent, parts.now())
    )
    return {"notes": []}


@operation("DELETE /sticky/{caller}", SUPERVISORS)
async def unstick(parts: Assembly, scope: Scope, caller: Text, flow: Text | None = None) -> Done:
    """Route this caller as a new one."""
    if not (pairs := _pairs(parts, scope, flow, scope.number(caller))):
        raise Missing(f"{caller} has no sticky agent")
    await decide(parts, "the pair was not forgotten", *(StickyExpired(pair.flow, pair.caller) for pair in pairs))
    return {"notes": []}


@operation("GET /callbacks", SUPERVISORS)
async def list_callbacks(parts: Assembly, scope: Scope) -> list[shapes.Callback]:
    """The callers who have yet to be called back."""
    return [views.callback(one, parts.now()) for one in parts.callbacks.pending if scope.sees_flow(one.flow)]


@operation("DELETE /callbacks/{callback}", SUPERVISORS)
async def cancel_callback(parts: Assembly, scope: Scope, callback: Text) -> Done:
    """Do not call this caller back after all."""
    async with parts.callbacks.turn:
        for request in parts.callbacks.pending:
            if request.id == callback and scope.sees_flow(request.flow):
                await parts.callbacks.cancel(request)
                return {"notes": []}
    raise Missing("no such callback is pending")


@operation("DELETE /callers/{erased}")
async def erase(parts: Assembly, scope: Scope, erased: Text) -> Done:
    """Erase a caller's number and name from the store. Their calls still count in reports."""
    number = scope.number(erased)
    spelt = {number, *spellings(scope.site.country, number)}
    if any(call.origin.is_from(spelt) for call in parts.floor.calls.values()):
        raise Conflict("this caller is on a call, or waiting for a callback: try again when that is over")
    if any(request.caller == number for request in parts.callbacks.pending):
        raise Conflict("this caller is waiting for a callback: cancel that first")
    pairs = parts.floor.memory.pairs(None, number)
    await decide(parts, "nothing was erased", *(StickyExpired(pair.flow, pair.caller) for pair in pairs))
    await parts.store.flush()
    calls = await parts.store.change(forgetting.erase, spelt)
    await parts.store.shred()
    parts.feed.erase(spelt)
    return {"notes": [f"The number and name are gone from {calls:,} call{'s' * (calls != 1)}."]}
