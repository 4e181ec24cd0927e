"""What the PBX noted of a call while no router was watching it. A time that nobody noted is None."""

from dataclasses import dataclass

from engine.claims import Claim, OfferId
from engine.words import Outcome, Result


@dataclass(frozen=True, slots=True)
class PastRing:
    """One agent's part of a ring."""

    offer: OfferId
    group: str | None
    offered_at: float
    outcome: Outcome
    ended_at: float | None
    answered_at: float | None = None
    leg: str = ""
    ending: str | None = None
    """Who ended the talk, and how."""


@dataclass(frozen=True, slots=True)
class PastCall:
    claim: Claim
    """As the call's latest note has it."""
    flow: str
    """Empty if the PBX did not know it."""
    arrived_at: float
    rings: tuple[PastRing, ...]
    result: Result | None = None
    ended_at: float | None = None
    key: str = ""
    picked_up_at: float | None = None
    ending: str | None = None
    """Who ended the talk of a call that was picked up."""

    @property
    def talk(self) -> PastRing | None:
        return next((ring for ring in self.rings if ring.answered_at is not None), None)
