"""Each agent's state in one word, and the record of its changes, from which reports and stories are worked out."""

from engine.commands import StateRecord
from engine.floor import Floor
from engine.model import Agent
from engine.words import AgentState, DeviceState


def state_of(agent: Agent, on: bool) -> AgentState:
    """The first that holds. An agent who is OFF may still be finishing a call."""
    if agent.offers and not agent.free:
        return AgentState.TALKING if any(offer.answered_at for offer in agent.offers) else AgentState.RINGING
    if agent.free:
        return AgentState.FREE
    if not agent.listed:
        return AgentState.REMOVED
    if agent.plan.hotdesk and not agent.devices:
        return AgentState.LOGGED_OUT
    if not on:
        return AgentState.OFF
    if agent.phone is DeviceState.UNREACHABLE:
        return AgentState.UNREACHABLE
    return AgentState(agent.rest) if agent.rest else AgentState.BUSY


class Presence:
    """Apart from `Engine.handle`, so that a call has its answer first."""

    def __init__(self, floor: Floor) -> None:
        self._floor = floor
        self._hour = floor.hour

    def restated(self) -> list[StateRecord]:
        """Everybody's state again, once as each hour begins: an hour's records then tell its whole story."""
        return [] if self._floor.now < self._hour + 3600 else self.restated_at(self._floor.hour)

    def restated_at(self, at: float) -> list[StateRecord]:
        """Also used after a step of the clock, which may land in the middle of any hour."""
        floor = self._floor
        self._hour = floor.hour
        shown = (floor.agents[name].shown for name in floor.plan.agents)
        return [StateRecord(at, *record[1:]) for record in shown if record]

    def changes(self) -> list[StateRecord]:
        floor, changed = self._floor, []
        for agent in floor.touched:
            name = agent.plan.id
            state = state_of(agent, name not in floor.off)
            reason = floor.off[name].reason if state is AgentState.OFF else ""
            away = " ".join(sorted(floor.away[name])) if name in floor.away else ""
            if not agent.shown or agent.shown[2:] != (state, reason, away):
                agent.shown = StateRecord(floor.now, name, state, reason, away)
                changed.append(agent.shown)
        floor.touched.clear()
        return changed
