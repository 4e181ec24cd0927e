"""Traffic from Callwheel's own history."""

from collections import Counter, defaultdict

from sqlalchemy import Connection, func, select

from asterisk_conf.channel import read_skills
from callwheel.history.figures import MISSED
from callwheel.history.lens import Lens
from callwheel.problem import Problem
from callwheel.simulation.traffic import HOUR, MOST_CALLS, Seen, Shift, Traffic, from_records
from callwheel.store.tables import calls, offers, states
from engine.claims import Origin
from engine.words import AgentState, Outcome, Result

AWAY = {AgentState.OFF, AgentState.LOGGED_OUT, AgentState.UNREACHABLE, AgentState.BUSY}
"""States that the routing did not cause, and so would have been the same under any file."""


def recorded(connection: Connection, lens: Lens) -> Traffic:
    call, offer = calls.c, offers.c
    source = f"the history from {lens.local(lens.since)[:16]} until {lens.local(lens.until)[:16]}".replace("T", " ")
    chosen = call.arrived_at >= lens.since, call.arrived_at < lens.until, call.result.is_not(None), ~call.callback
    count = connection.scalar(select(func.count()).select_from(calls).where(*chosen, call.flow.is_not(None))) or 0
    if not 0 < count <= MOST_CALLS:
        raise Problem(f"{source} has {count:,} calls: a simulation takes from 1 to {MOST_CALLS:,}")
    talk = calls.outerjoin(offers, (offer.call == call.id) & (offer.outcome == Outcome.TALKED))
    columns = *(call[name] for name in COLUMNS), offer.answered_at - offer.offered_at
    query = select(*columns).select_from(talk).where(*chosen, call.flow.is_not(None)).order_by(call.arrived_at)
    seen, channels = [], set()
    for at, answered, ended, result, channel, number, flow, *asks, pickup in connection.execute(query):
        identity, priority, skills, named = asks
        dialled = flow if channel and channel in channels else number  # It was sent on from another flow.
        channels.add(channel)
        origin = Origin(dialled, identity, priority=priority, skills=read_skills(skills) if skills else (), named=named)
        length = None if pickup is None else ended - answered
        seen.append(Seen(at, origin, flow, (answered or ended) - at, result == Result.ABANDONED, length, pickup))
    traffic = from_records(source, seen, _rings(connection, lens), _shifts(connection, seen[0].at, seen[-1].at))
    traffic.assumed.append("Agents are OFF, away and on other calls when they were. One with no record is always ON.")
    return traffic


COLUMNS = (
    "arrived_at",
    "answered_at",
    "ended_at",
    "result",
    "uniqueid",
    "number",
    "flow",
    "identity",
    "priority",
    "skills",
    "named",
)


def _rings(connection: Connection, lens: Lens) -> dict[str, Counter[str]]:
    offer, rings = offers.c, defaultdict[str, Counter[str]](Counter)
    chosen = offer.offered_at >= lens.since, offer.offered_at < lens.until, offer.outcome.in_([Outcome.TALKED, *MISSED])
    query = select(offer.agent, offer.outcome, func.count()).where(*chosen).group_by(offer.agent, offer.outcome)
    for agent, outcome, count in connection.execute(query):
        rings[agent][{Outcome.TALKED: "answered", Outcome.NO_ANSWER: "missed"}.get(outcome, "refused")] += count
    return rings


def _shifts(connection: Connection, first: float, last: float) -> list[Shift]:
    state, shifts, away = states.c, [], set[str]()
    query = select(state.at, state.agent, state.state).where(state.at >= first - 2 * HOUR, state.at < last + HOUR)
    for at, agent, word in connection.execute(query.order_by(state.at)):
        if (word in AWAY) != (agent in away):
            away ^= {agent}
            shifts.append(Shift(at, agent, agent not in away))
    return shifts
