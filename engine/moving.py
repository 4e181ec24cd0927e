"""A waiting call that a person moves. It keeps its arrival, and so its turn in whichever line it joins."""

from dataclasses import replace

from engine import reach, unstaffed, waiting
from engine.commands import NoteRecord
from engine.floor import Floor
from engine.model import Agent, Call, Flow
from engine.reasons import Rule, because
from engine.routing import Routing
from engine.words import Stage


def obstacle(floor: Floor, call: Call, flow: Flow) -> str | None:
    """Why the call could not go on waiting in that flow."""
    there, plan = replace(call, flow=flow, group=None), flow.plan
    if plan.hours in floor.closed_since or floor.all_shut_out(there):
        return "is closed"
    if len(flow.waiting) >= (plan.waiting or sum(stake.places for stake in plan.stakes)):
        return "has no room to wait"
    if floor.now + plan.ring >= there.timeout_at:
        return "lets nobody wait so long"
    return "has nobody ON who could take the call" if unstaffed.is_deserted(floor, there) else None


def move(floor: Floor, routing: Routing, call: Call, flow: str | None, agent: str | None) -> None:
    """One that cannot be made changes nothing."""
    if agent:
        taker = floor.agent(agent)
        if taker.free and (stake := reach.stake_with(floor, call, taker)):
            call.stage, call.group = Stage.ADMITTED, None if call.awaits else call.group
            routing.offer(call, stake, [taker], because(Rule.GIVEN, agent))
    elif flow is None:
        awaits = _step_out(floor, call)
        rivals = {other.flow for stake in call.flow.stakes for other in stake.group.stakes}
        highest = max((rival.unanswered[0][-1].priority for rival in rivals if rival.unanswered), default=call.priority)
        call.origin = call.origin._replace(priority=max(highest + 1, call.priority), amended=True)
        call.take_turn()
        waiting.join(floor, call, awaits)
        floor.out += call.record, NoteRecord(call.id, floor.now, False, because(Rule.TO_THE_FRONT))
    elif flow in floor.flows and not obstacle(floor, call, floor.flows[flow]):
        _step_out(floor, call)
        floor.out.append(NoteRecord(call.id, floor.now, False, because(Rule.TO_A_FLOW, call.flow.plan.id)))
        call.flow, call.group, call.counted, call.rung, call.tiers = floor.flows[flow], None, False, {}, {}
        call.stage = Stage.ADMITTED
        call.take_turn()
        routing.route(call)


def _step_out(floor: Floor, call: Call) -> Agent | None:
    awaits = call.awaits
    waiting.leave(floor, call)
    call.flow.unanswered.leave(call.turn)
    return awaits
