"""A waiting call that a person moves. It keeps its arrival, and so its turn in whichever line it joins."""

from dataclasses import replace

from engine import waiting
from engine.floor import Floor
from engine.model import Call, Flow
from engine.reasons import Rule, because
from engine.routing import Routing
from engine.words import Stage


def would_end(floor: Floor, call: Call, flow: Flow) -> str | None:
    """Why the call could not go on waiting in that flow."""
    there = replace(call, flow=flow, group=None)
    if floor.closed_since.keys() & {flow.plan.hours} or floor.all_shut_out(there):
        return "is closed"
    if not flow.plan.has_room:
        return "lets nobody wait"
    if floor.now >= there.timeout_at:
        return "lets nobody wait so long"
    return "has nobody ON" if floor.is_deserted(there) else None


def move(floor: Floor, routing: Routing, call: Call, flow: str | None, agent: str | None) -> None:
    if agent:
        if (taker := floor.agent(agent)).free:
            call.stage = Stage.ADMITTED
            stake = routing.stake_with(call, taker) or call.flow.stake_of(call.group) or call.flow.stakes[0]
            routing.offer(call, stake, [taker], because(Rule.GIVEN, agent))
        return
    waiting.leave(floor, call)
    call.flow.unanswered.leave(call.turn)
    if flow:
        call.flow, call.group, call.counted, call.rung, call.tiers = floor.flows[flow], None, False, {}, {}
    else:
        rivals = {other.flow for stake in call.flow.stakes for other in stake.group.stakes}
        highest = max((-rival.unanswered[0][0] for rival in rivals if rival.unanswered), default=-call.turn[0])
        call.origin = replace(call.origin, priority=max(highest + 1, -call.turn[0]), amended=True)
    call.stage = Stage.ADMITTED
    call.take_turn()
    routing.route(call)
