"""The floor as plain data."""

from collections.abc import Iterable

from callwheel import shapes
from callwheel.config.site import Site
from callwheel.store.records import CallbackRecord
from engine.commands import CallRecord
from engine.floor import Floor
from engine.model import Call, Flow, Group, Stake
from engine.plan import Distribution
from engine.presence import state_of
from engine.strategies import Asking
from engine.words import CallState

NOBODY: shapes.Caller = {"caller": "", "caller_name": ""}


def agent(floor: Floor, site: Site, name: str) -> shapes.Agent:
    one, off, login, groups = floor.agents[name], floor.off.get(name), floor.logins.get(name), site.groups_of[name]
    return {
        "id": name,
        "name": site.names[name],
        "number": one.plan.number,
        "on": off is None,
        "reason": off.reason if off else "",
        "state": state_of(one, off is None),
        "since": one.shown.at if one.shown else floor.now,
        "calls": [offer.id.call for offer in one.offers],
        "groups": list(one.groups),
        "off_in": [group for group in groups if group not in one.groups],
        "desk": login.desk if login else None,
    }


def live_call(call: CallRecord, with_caller: bool = True) -> shapes.LiveCall:
    origin = call.origin
    return {
        "call": call.id,
        **(shapes.shown_caller(origin.identity, origin.caller, origin.caller_name) if with_caller else NOBODY),
        "number": origin.number,
        "label": origin.label,
        "flow": call.flow,
        "group": call.group,
        "arrived_at": call.arrived_at,
        "callback": call.callback,
    }


def in_line(flow: Flow) -> list[Call]:
    return [turn[-1] for turn in flow.unanswered if turn[-1].state is CallState.WAITING]


def longest_wait(calls: Iterable[Call], now: float) -> float:
    return round(now - min((call.arrived for call in calls), default=now), 1)


def waiting(call: Call, now: float, with_caller: bool = True) -> shapes.Waiting:
    return {
        **live_call(call.record, with_caller),
        "sticky_agent": call.awaits.plan.id if call.awaits else None,
        "priority": call.priority,
        "waited": round(now - call.arrived, 3),
    }


def callback(request: CallbackRecord, now: float) -> shapes.Callback:
    return {
        "id": request.id,
        "flow": request.flow,
        "caller": request.caller,
        "attempts": request.attempts,
        "waited": round(now - request.requested_at, 3),
    }


def schedule(floor: Floor, name: str) -> shapes.Schedule:
    override = floor.overrides.get(name)
    return {
        "id": name,
        "open": name not in floor.closed_since,
        "overridden": override is not None,
        "until": override.until if override else None,
    }


def group(one: Group) -> shapes.Group:
    return {
        "id": one.plan.id,
        "strategy": one.plan.strategy,
        "agents": len(one.plan.agents),
        "present": one.present,
        "free": sum(len(pool.strategy.free) for pool in one.pools[()]),
        "waiting": sum(len(pools[0].line) for pools in one.pools.values()),
    }


def flow(floor: Floor, one: Flow, waiters: list[Call]) -> shapes.Flow:
    return {
        "id": one.plan.id,
        "distribution": one.plan.distribution.value,
        "waiting": len(waiters),
        "longest_wait": longest_wait(waiters, floor.now),
        "groups": [_stake(floor, stake) for stake in one.stakes],
    }


def _stake(floor: Floor, stake: Stake) -> shapes.Stake:
    plan, name = stake.flow.plan, stake.plan.group
    weights = sum(one.weight for one in plan.stakes)
    pools = stake.group.pools[()]
    pool = next((pool for pool in pools if pool.present), pools[0])
    mark = floor.memory.marks.get((plan.id, pool.name))
    return {
        "group": name,
        "calls_this_hour": floor.counts(stake.flow).get(name, 0),
        "share": None if plan.distribution is Distribution.CASCADE else 100 * stake.plan.weight / weights,
        "mark": mark.agent if mark else None,
        "next": pool.strategy.pick(Asking((), mark)),
    }
