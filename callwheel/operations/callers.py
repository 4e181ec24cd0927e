"""Callers who wait, on the line or to be called back."""

from asterisk_conf.claim import read_ticket
from callwheel import shapes
from callwheel.access.scope import Scope
from callwheel.assembly import Assembly
from callwheel.news import seen, views
from callwheel.operations.catalogue import SUPERVISORS, WATCHERS, Text, operation
from callwheel.operations.floor import lines
from callwheel.problem import Conflict, Missing, Problem
from callwheel.shapes import Done
from callwheel.store.records import CallbackRecord
from engine import moving, reach
from engine.events import CallMoved, TimePassed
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
    if one is None or one.state is not CallState.WAITING or not seen.sees_waiting(scope, one):
        raise Missing("that caller is not waiting now")
    if flow and agent:
        raise Problem("name a flow or an agent, not both")
    if flow and (obstacle := moving.obstacle(floor, one, floor.flows[scope.flow(flow)])):
        raise Conflict(f"{flow} {obstacle}, so the caller stays where they are")
    if agent and not floor.agents[scope.agent(agent)].free:
        raise Conflict(f"{agent} is not free")
    if agent and not reach.stake_with(floor, one, floor.agents[agent]):
        raise Conflict(f"{agent} takes no calls of {one.flow.plan.id} now: move the caller to one of their flows")
    was = f"place {one.position} in the line of {one.flow.plan.id}"
    parts.router.tell(CallMoved(call, flow or None, agent or None))
    goal = f"the flow {flow}" if flow else f"the agent {agent}" if agent else "the front"
    scope.changes.append(f"The call {call} goes from {was} to {goal}")
    return {"notes": []}


def _sees_callback(scope: Scope, request: CallbackRecord) -> bool:
    """As the call that asked for it, which may have had its place in one group."""
    ticket = read_ticket(request.ticket)
    return scope.sees_call(request.flow, ticket.group if ticket else None)


@operation("GET /callbacks", SUPERVISORS)
async def list_callbacks(parts: Assembly, scope: Scope) -> list[shapes.Callback]:
    """The callers who have yet to be called back."""
    return [views.callback(one, parts.now()) for one in parts.callbacks.pending if _sees_callback(scope, one)]


@operation("DELETE /callbacks/{callback}", SUPERVISORS)
async def cancel_callback(parts: Assembly, scope: Scope, callback: Text) -> Done:
    """Do not call this caller back after all."""
    async with parts.callbacks.turn:
        for request in parts.callbacks.pending:
            if request.id == callback and _sees_callback(scope, request):
                await parts.callbacks.cancel(request)
                scope.changes.append(f"The callback {callback} of {request.flow} goes from pending to cancelled")
                return {"notes": []}
    raise Missing("no such callback is pending")
