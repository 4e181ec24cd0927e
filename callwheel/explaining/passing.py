"""Whether a ring passed an agent over, and why. It only reads what the engine recorded, and decides nothing."""

from collections.abc import Container
from typing import NamedTuple

from callwheel.explaining.editions import Roster
from callwheel.store.basis import Basis
from engine.words import AgentState

WORDS = {
    AgentState.FREE: "free",
    AgentState.RINGING: "ringing",
    AgentState.TALKING: "talking",
    AgentState.BUSY: "on another call",
    AgentState.WRAPUP: "in wrap-up",
    AgentState.COOLDOWN: "cooling down after a missed ring",
    AgentState.UNREACHABLE: "unreachable",
    AgentState.OFF: "OFF",
    AgentState.LOGGED_OUT: "logged out",
    AgentState.REMOVED: "not in the file",
}
ORDERED = ("equal", "in_order")
FREE = WORDS[AgentState.FREE]
UNKNOWN = "in no recorded state"


class Standing(NamedTuple):
    state: str
    reason: str
    away: str

    def in_words(self, group: str | None = None) -> str:
        if group and group in self.away.split() and self.state != AgentState.OFF:
            return f"OFF in {group}"
        return WORDS[AgentState(self.state)] + (f" ({self.reason})" if self.reason else "")


def order_from_mark(roster: Roster, basis: Basis, agent: str) -> tuple[int, bool, tuple[int, str]]:
    seat = roster.seats[agent]
    return seat.tier, bool(basis.mark and seat.place <= basis.mark), seat.place


def came_first(roster: Roster, basis: Basis, agent: str, chosen: str) -> bool:
    """Whether they would have had the ring if they could have taken it. With no fixed order, anybody might have."""
    if agent == chosen or not basis.in_turn or not roster.seats.keys() >= {agent, chosen}:
        return False
    if roster.strategy in ORDERED:
        return order_from_mark(roster, basis, agent) < order_from_mark(roster, basis, chosen)
    return roster.seats[agent].tier <= roster.seats[chosen].tier


def hindrance(
    roster: Roster, basis: Basis, group: str, agent: str, standing: Standing | None, rung: Container[str]
) -> str | None:
    """What kept them from taking it, if anything did."""
    skills = roster.seats[agent].skills
    if lacking := [f"{skill} {level}" for skill, level in basis.needs if skills.get(skill, 0) < level]:
        return f"without {' and '.join(lacking)}"
    if agent in rung:
        return "rung for this call already"
    words = standing.in_words(group) if standing else UNKNOWN
    return None if words == FREE else words
