"""What a call says of itself, and the names of its offers."""

from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple

from engine.plan import Skills
from engine.words import Stage


class OfferId(NamedTuple):
    call: str
    ring: int
    """Which of the call's rings this is, from 1."""
    agent: str


class Origin(NamedTuple):
    """Where a call came from. With what the dialplan asks for it, and what only history wants."""

    number: str
    identity: str | None = None
    """The caller's number in its one spelling, or None if it is withheld or not a number."""
    pbx: str = ""
    caller: str = ""
    caller_name: str = ""
    uniqueid: str = ""
    linkedid: str = ""
    priority: int | None = None
    skills: Skills = ()
    label: str = ""
    named: str | None = None
    """The agent whom a look-up wants rung first."""
    amended: bool = False
    """Whether a look-up or a person has changed this from what the call's channel says."""

    def is_from(self, spellings: Container[str | None]) -> bool:
        return self.identity in spellings or self.caller in spellings


@dataclass(slots=True)
class Ticket:
    """What a call carries so that any router can take it up in its old order."""

    flow: str
    group: str | None
    arrived: float
    stage: Stage
    counted: bool
    rung: tuple[str, ...]
    position: int = 0
    """In the line, as it was let in."""
    waited: bool = False
    callback: bool = False


@dataclass(slots=True)
class Claim:
    """A call's own account of itself."""

    call: str
    origin: Origin
    age: float = 0
    ticket: Ticket | None = None
    rings: int = 0
    agents: tuple[str, ...] = ()
    """Whom its latest ring was for."""
    entered: float = 0
    """By the PBX's clock. It tells which of a channel's calls is the newer."""
    hop: str = ""
    """The flow that the dialplan or a destination sent it to, whatever its number."""
    group: str | None = None
    ring_age: float = 0
    """The group of its latest ring, and how long ago that began. They matter for a ring that we did not offer."""

    @property
    def offers(self) -> list[OfferId]:
        return [OfferId(self.call, self.rings, agent) for agent in self.agents]
