"""The router's state as plain data, for `callwheel status`."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from callwheel.store.rows import CallbackRecord
from engine.floor import Floor
from engine.model import Agent, Call, Flow
from engine.plan import Distribution
from engine.words import CallState, DeviceState

Data = dict[str, Any]


def state_of(agent: Agent, on: bool) -> str:
    """The first that holds. An agent who is OFF may still be finishing a call."""
    if agent.offers and not agent.free:
        return "talking" if any(offer.answered_at for offer in agent.offers) else "ringing"
    if agent.plan.hotdesk and not agent.devices:
        return "logged_out"
    if not on:
        return "off"
    if agent.free:
        return "free"
    if agent.rest and agent.phone is not DeviceState.UNREACHABLE:
        return agent.rest.value
    return agent.phone.value


def agents(floor: Floor, names: Mapping[str, str]) -> list[Data]:
    away = defaultdict(list)
    for name, group in floor.away:
        away[name].append(group)
    return [
        {
            "id": name,
            "name": names[name],
            "number": plan.number,
            "on": name not in floor.off,
            "state": state_of(agent := floor.agents[name], name not in floor.off),
            "calls": [offer.id.call for offer in agent.offers],
            "groups": list(agent.groups),
            "off_in": sorted(away[name]),
            "desk": floor.logins[name].desk if name in floor.logins else None,
            "reason": floor.off[name].reason if name in floor.off else "",
        }
        for name, plan in floor.plan.agents.items()
    ]


def waiting(floor: Floor) -> list[Data]:
    calls = sorted(call.turn for call in floor.calls.values() if call.state is CallState.WAITING)
    return [_waiting_call(turn[-1], floor.now) for turn in calls]


def _waiting_call(call: Call, now: float) -> Data:
    return {
        "call": call.id,
        "caller": call.origin.caller,
        "caller_name": call.origin.caller_name,
        "number": call.origin.number,
        "flow": call.flow.plan.id,
        "group": call.group,
        "sticky_agent": call.awaits.plan.id if call.awaits else None,
        "priority": -call.turn[0],
        "callback": call.callback,
        "waited": round(now - call.arrived, 3),
    }


def callback(request: CallbackRecord, now: float) -> Data:
    waited = round(now - request.requested_at, 3)
    return {
        "id": request.id,
        "flow": request.flow,
        "caller": request.caller,
        "attempts": request.attempts,
        "waited": waited,
    }


def schedules(floor: Floor) -> list[Data]:
    return [
        {
            "id": name,
            "open": name not in floor.closed_since,
            "overridden": name in floor.overrides,
            "until": floor.overrides[name].until if name in floor.overrides else None,
        }
        for name in floor.plan.schedules
    ]


def groups(floor: Floor) -> list[Data]:
    return [
        {
            "id": name,
            "strategy": group.plan.strategy,
            "agents": len(group.plan.agents),
            "present": group.present,
            "free": sum(len(pool.strategy.free) for pool in group.pools[()]),
            "waiting": sum(len(pools[0].line) for pools in group.pools.values()),
        }
        for name, group in floor.groups.items()
    ]


def flows(floor: Floor) -> list[Data]:
    return [_flow(floor, flow) for flow in floor.flows.values()]


def _flow(floor: Floor, flow: Flow) -> Data:
    plan, counts = flow.plan, floor.counts(flow)
    weights = sum(stake.weight for stake in plan.stakes)
    return {
        "id": plan.id,
        "distribution": plan.distribution.value,
        "waiting": len(flow.waiting),
        "groups": [
            {
                "group": stake.group,
                "calls_this_hour": counts.get(stake.group, 0),
                "share": None if plan.distribution is Distribution.CASCADE else 100 * stake.weight / weights,
                "mark": mark.agent if (mark := floor.memory.marks.get((plan.id, stake.group))) else None,
            }
            for stake in plan.stakes
        ],
    }
