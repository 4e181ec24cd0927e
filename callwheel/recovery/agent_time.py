"""Puts the talks that the engine missed, in whole or in part, into the record of their agents' states.

These records go to the store alone, since a live event would show them as the agent's present state.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import Connection, select

from callwheel.store.figures import HOUR
from callwheel.store.tables import states
from engine.commands import OfferRecord, StateRecord
from engine.floor import Floor
from engine.model import Offer
from engine.past import PastRing
from engine.words import AgentState

SEEN_WITHIN = 1.0
"""Seconds. If an agent's state was recorded so soon after their answer, then the engine saw that answer."""


class MissedTalk(NamedTuple):
    """A time in which an agent was talking, whatever their recorded states say."""

    beginning: StateRecord
    until: float
    after: StateRecord | None = None
    """The agent's state once the talk was over, if the engine missed its end too."""


def _away(floor: Floor, agent: str) -> str:
    return " ".join(sorted(floor.away.get(agent, ())))


def of_ended_talk(floor: Floor, talk: PastRing, known: OfferRecord | None) -> Iterator[MissedTalk]:
    name = talk.offer.agent
    if talk.answered_at is None or talk.ended_at is None or floor.agent(name).plan.capacity > 1:
        return
    away, switch = _away(floor, name), floor.off.get(name)
    beginning = StateRecord(talk.answered_at, name, AgentState.TALKING, "", away)
    if known and known.ended_at is not None:
        yield MissedTalk(beginning, min(talk.ended_at, known.ended_at))
    else:
        state, reason = (AgentState.OFF, switch.reason) if switch else (AgentState.FREE, "")
        yield MissedTalk(beginning, talk.ended_at, StateRecord(talk.ended_at, name, state, reason, away))


def of_live_talk(floor: Floor, talk: Offer) -> Iterator[MissedTalk]:
    """The part of it that came before the engine recorded the agent as talking."""
    shown, name = talk.agent.shown, talk.id.agent
    if talk.answered_at is None or shown is None or talk.agent.plan.capacity > 1:
        return
    if shown.at > talk.answered_at + SEEN_WITHIN:
        yield MissedTalk(StateRecord(talk.answered_at, name, AgentState.TALKING, "", _away(floor, name)), shown.at)


def corrected_states(connection: Connection, talks: Iterable[MissedTalk], hour: float) -> list[StateRecord]:
    """The records to store. `hour` is the beginning of any hour."""
    records = []
    for beginning, until, after in talks:
        # A router that has lost its AMI link goes on recording states, such as the end of an earlier wrap-up.
        within = states.c.at > beginning.at, states.c.at < until, states.c.agent == beginning.agent
        wrong = connection.scalars(select(states.c.at).where(*within, states.c.state != AgentState.TALKING.value))
        # A state counts only until the end of its hour, so it is stated again as each hour begins.
        next_hour = round(beginning.at + (hour - beginning.at) % HOUR)
        hours = (at for at in range(next_hour, int(until) + 1, HOUR) if at < until)
        records += [beginning._replace(at=at) for at in (beginning.at, *wrong, *hours)]
        if after:
            records.append(after)
    return records
