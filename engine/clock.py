"""What the engine does when the wall clock is stepped, or when a time was written down by another clock.

Every time in the engine is in wall-clock seconds. So when the clock is stepped, `step` moves every live time by the
same amount, and each wait, rest and talk keeps its length. Only opening hours notice the change.
A new field that holds a time belongs in `step`, and its column in callwheel/store/redating.py.
"""

from engine import opening, waiting
from engine.claims import Claim
from engine.commands import CountRecord
from engine.floor import Floor
from engine.model import Call
from engine.plan import NEVER
from engine.words import CallState

CLOCKS_AGREE_WITHIN = 5.0
"""Seconds. A request can be this old when the engine gets it, so a smaller difference is no sign of a wrong clock."""


def step(floor: Floor, by: float) -> None:
    """The clock has been set forward by so many seconds, or back if that is negative."""
    waiters = [(call, call.awaits) for call in floor.calls.values() if call.state is CallState.WAITING]
    for call, _ in waiters:
        waiting.leave(floor, call)

    _move_the_calendar(floor, by)
    _move_agents(floor, by)
    _move_decisions(floor, by)
    floor.memory.move_sticky(by)
    floor.ahead_of_pbx.clear()
    for flow in floor.flows.values():
        flow.unanswered.clear()
        flow.made_at += by
        flow.missing_since = {skills: since + by for skills, since in flow.missing_since.items()}
        floor.agenda.set(flow, NEVER)  # Its calls set this again as they rejoin their lines.
    for call in floor.calls.values():
        _move_call(call, by)
        floor.out.append(call.record)

    # A schedule that the step has closed is closed from now on, so those who are waiting came in time.
    floor.closed_since = {name: since + by for name, since in floor.closed_since.items()}
    opening.review(floor, since=floor.now if floor.calls else None)
    for call, awaits in waiters:
        waiting.join(floor, call, awaits)


def _move_the_calendar(floor: Floor, by: float) -> None:
    """This hour's counts and today's tallies carry over, or a clock that is wrong for a moment would wipe them."""
    counts = {name: floor.counts(flow) for name, flow in floor.flows.items()}
    day = floor.day
    floor.now += by
    floor.read_the_clock()
    floor.agenda.set(floor.memory, floor.now)
    floor.memory.clear_counts()
    for flow, groups in counts.items():
        for group, calls in groups.items():
            floor.remember(CountRecord(flow, group, floor.hour, calls))
    for agent in floor.agents.values():
        tally = agent.tally
        if tally.last_at:
            floor.retally(agent, tally._replace(day=floor.day + tally.day - day, last_at=tally.last_at + by))


def _move_agents(floor: Floor, by: float) -> None:
    for agent in floor.agents.values():
        agent.rest_until += by
        if agent.rest:
            floor.agenda.set(agent, agent.rest_until)
        if agent.shown:
            agent.shown = agent.shown._replace(at=agent.shown.at + by)


def _move_decisions(floor: Floor, by: float) -> None:
    for name, login in floor.logins.items():
        floor.logins[name] = login._replace(since=login.since + by)
    for name, switch in floor.off.items():
        if switch.until:
            floor.agenda.set(switch, NEVER)
            floor.off[name] = switch._replace(until=switch.until + by)
            floor.agenda.set(floor.off[name], switch.until + by)
    for name, override in floor.overrides.items():
        floor.agenda.set(override, NEVER)
        until = override.until and override.until + by
        floor.overrides[name] = override._replace(since=override.since + by, until=until)
        floor.agenda.set(floor.overrides[name], until or NEVER)


def _move_call(call: Call, by: float) -> None:
    call.arrived += by
    call.heard_at += by
    call.rang_out_at = call.rang_out_at and call.rang_out_at + by
    call.picked_up_at = call.picked_up_at and call.picked_up_at + by
    for offer in {*call.offers, *filter(None, [call.talk])}:
        offer.offered_at += by
        offer.answered_at = offer.answered_at and offer.answered_at + by
    call.take_turn()


def ahead_of_pbx(floor: Floor, claim: Claim, now: float) -> float:
    """By how much our clock is ahead of that of the call's PBX.

    A request that was held up makes the difference look larger. So we keep the smallest, and date all calls by it.
    A difference that is larger by more than CLOCKS_AGREE_WITHIN means that a clock was stepped, and replaces it.
    """
    seen, pbx = now - claim.age - claim.entered, claim.origin.pbx
    kept = floor.ahead_of_pbx.get(pbx, seen)
    floor.ahead_of_pbx[pbx] = kept if kept <= seen <= kept + CLOCKS_AGREE_WITHIN else seen
    return floor.ahead_of_pbx[pbx]


def likely_arrival(floor: Floor, recorded: float, claim: Claim, now: float) -> float:
    """When a call arrived, given the time that an earlier router wrote in its ticket or in the store.

    That router's clock may have been another than ours, so the PBX is a second witness: it says how old the call is.
    Either can be wrong. Where they differ we believe the shorter wait, which cannot send the caller away too early.
    """
    ticket = claim.ticket
    # A callback's stand-in is younger than the call whose turn it keeps, and only a request tells a call's age.
    if not claim.age or (ticket and ticket.callback):
        return min(recorded, now)
    by_the_pbx = claim.entered + ahead_of_pbx(floor, claim, now)
    clock_was_ahead = recorded > now or (ticket is not None and ticket.arrived > now)
    return by_the_pbx if clock_was_ahead or recorded < by_the_pbx - CLOCKS_AGREE_WITHIN else recorded
