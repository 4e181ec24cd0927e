"""Where a waiting call stands."""

from engine import reach, unstaffed
from engine.floor import Floor
from engine.model import Agent, Call
from engine.plan import NEVER
from engine.words import CallState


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
        sole = reach.sole_taker(floor, call)
        pools = [pool for stake in ([sole] if sole else flow.stakes) for pool in reach.pools(floor, call, stake)]
        call.lines = [pool.line for pool in pools]
        floor.stirred.update(dict.fromkeys(pools))
        changes_at = reach.widens_at(call, floor.now)
        unstaffed.watch(floor, call)
        if floor.is_held_back(call):
            floor.held_back[call] = None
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
    floor.held_back.pop(call, None)
    if place := call.flow.stake_of(call.group):
        place.placed.pop(call, None)
    call.state, call.awaits, call.lines = CallState.AWAY, None, []
    floor.agenda.set(call, NEVER)


def rejoin(floor: Floor, call: Call) -> None:
    """Who may take the call has changed; its turn has not."""
    leave(floor, call)
    join(floor, call)
