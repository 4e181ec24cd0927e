"""Traffic from Callwheel's own history."""

from collections import Counter, defaultdict

from sqlalchemy import Connection, func, select

from asterisk_conf.claim import read_skills
from callwheel.history.lens import Lens
from callwheel.simulation.traffic import (
    HOUR,
    LEAVING,
    Duty,
    Onward,
    Seen,
    Shift,
    Traffic,
    check_count,
    from_records,
)
from callwheel.store.figures import MISSED
from callwheel.store.tables import calls, offers, states
from engine.claims import Origin
from engine.words import AgentState, Outcome, Result
from engine.workload import AUTO_PAUSE

DUTIES = {
    AgentState.OFF: Duty.OFF,
    AgentState.LOGGED_OUT: Duty.OFF,
    AgentState.UNREACHABLE: Duty.OFF,
    AgentState.BUSY: Duty.BUSY,
}
"""States that the routing did not cause, and so would have been the same under any file."""
COLUMNS = "arrived_at answered_at ended_at result uniqueid number flow identity priority skills named"


def recorded(connection: Connection, lens: Lens, onward: Onward) -> Traffic:
    """A call that `onward` sent from flow to flow is taken as one, since another file may answer it sooner."""
    call, offer = calls.c, offers.c
    source = f"the history from {lens.local(lens.since)[:16]} until {lens.local(lens.until)[:16]}".replace("T", " ")
    chosen = call.arrived_at >= lens.since, call.arrived_at < lens.until, call.result.is_not(None), ~call.callback
    count = connection.scalar(select(func.count()).select_from(calls).where(*chosen, call.flow.is_not(None))) or 0
    check_count(source, count)
    talk = calls.outerjoin(offers, (offer.call == call.id) & (offer.outcome == Outcome.TALKED))
    columns = *(call[name] for name in COLUMNS.split()), offer.answered_at - offer.offered_at
    query = select(*columns).select_from(talk).where(*chosen, call.flow.is_not(None)).order_by(call.arrived_at)
    seen, channels, sent_on = list[Seen](), set(), dict[tuple[str, str], int]()
    for at, answered, ended, result, channel, number, flow, *asks, pickup in connection.execute(query):
        identity, priority, skills, named = asks
        dialled = flow if channel and channel in channels else number  # It was sent on from another flow.
        channels.add(channel)
        origin = Origin(dialled, identity, priority=priority, skills=read_skills(skills) if skills else (), named=named)
        length = None if pickup is None or ended is None else ended - answered
        if (index := sent_on.pop((channel, flow), len(seen))) < len(seen):
            at, origin, first, *_ = seen[index]
        else:
            first = flow
        left = Result(result) if result in LEAVING else None
        seen[index : index + 1] = [Seen(at, origin, first, (answered or ended or at) - at, left, length, pickup)]
        if following := onward.get((flow, result)):
            sent_on[channel, following] = index
    shifts = _shifts(connection, seen[0].at, seen[-1].at)
    traffic = from_records(source, (lens.since, min(lens.until, lens.now)), seen, _rings(connection, lens), shifts)
    traffic.assumed_of_agents.append(
        "Agents are OFF, away and on other calls when they were. One with no record is always ON."
    )
    return traffic


def _rings(connection: Connection, lens: Lens) -> dict[str, Counter[str]]:
    offer, rings = offers.c, defaultdict[str, Counter[str]](Counter)
    chosen = offer.offered_at >= lens.since, offer.offered_at < lens.until, offer.outcome.in_([Outcome.TALKED, *MISSED])
    query = select(offer.agent, offer.outcome, func.count()).where(*chosen).group_by(offer.agent, offer.outcome)
    for agent, outcome, count in connection.execute(query):
        rings[agent][{Outcome.TALKED: "answered", Outcome.NO_ANSWER: "missed"}.get(outcome, "refused")] += count
    return rings


def _shifts(connection: Connection, first: float, last: float) -> list[Shift]:
    state, shifts, latest = states.c, [], dict[str, tuple[Duty, str]]()
    query = select(state.at, state.agent, state.state, state.reason, state.away).order_by(state.at)
    for at, agent, word, reason, away in connection.execute(
        query.where(state.at.between(first - 2 * HOUR, last + HOUR))
    ):
        duty = Duty.ABSENT if reason == AUTO_PAUSE else DUTIES.get(word, Duty.ON)
        if (duty, away) != latest.get(agent, (Duty.ON, "")):
            latest[agent] = duty, away
            shifts.append(Shift(at, agent, duty, frozenset(away.split())))
    return shifts
