"""Where a waiting call stands, and who may take it."""

from engine.floor import Floor
from engine.model import Agent, Call, Stake
from engine.plan import NEVER
from engine.words import CallState


def sole_taker(call: Call, now: float) -> Stake | None:
    """The one group that may take the call, while it is bound to its place. None means any."""
    plan = call.flow.plan
    if plan.waiting is not None or call.rung or now >= call.arrived + plan.overflow_after:
        return None
    stake = call.flow.stake_of(call.group)
    return stake if stake and stake.group.present else None


def sticky_until(call: Call) -> float:
    return call.arrived + call.flow.plan.sticky_wait


def join(floor: Floor, call: Call, awaits: Agent | None = None) -> None:
    """Stand the call in the line of everyone who may take it, and note when to look at it again."""
    call.state, call.awaits = CallState.WAITING, awaits
    floor.waiting += 1
    flow = call.flow
    if awaits:
        call.lines = [awaits.line]
        floor.stirred[awaits] = None
        changes_at = sticky_until(call)
    else:
        flow.waiting[call] = None
        if place := flow.stake_of(call.group):
            place.placed[call] = None
        sole = sole_taker(call, floor.now)
        groups = [sole.group] if sole else [stake.group for stake in flow.stakes]
        call.lines = [group.line for group in groups]
        floor.stirred.update(dict.fromkeys(groups))
        changes_at = call.arrived + flow.plan.overflow_after if sole else NEVER
    for line in call.lines:
        line.join(call.turn)
    floor.agenda.set(call, min(changes_at, call.timeout_at))


def leave(floor: Floor, call: Call) -> None:
    if call.state is not CallState.WAITING:
        return
    floor.waiting -= 1
    for line in call.lines:
        line.leave(call.turn)
    call.flow.waiting.pop(call, None)
    if place := call.flow.stake_of(call.group):
        place.placed.pop(call, None)
    call.state, call.awaits, call.lines = CallState.AWAY, None, []
    floor.agenda.set(call, NEVER)


def rejoin(floor: Floor, call: Call) -> None:
    """Who may take the call has changed; its turn has not."""
    leave(floor, call)
    join(floor, call)
