"""What the engine can be told. Any of these may come late, twice or out of order."""

from collections.abc import Set
from dataclasses import dataclass
from typing import NamedTuple

from engine.plan import Device, Plan, Skills
from engine.words import DeviceState, Outcome, Result, Stage


class OfferId(NamedTuple):
    call: str
    ring: int
    """Which of the call's rings this is, from 1."""
    agent: str


@dataclass(frozen=True, slots=True)
class Origin:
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


@dataclass(frozen=True, slots=True)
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


@dataclass(frozen=True, slots=True)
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

    @property
    def offers(self) -> list[OfferId]:
        return [OfferId(self.call, self.rings, agent) for agent in self.agents]


@dataclass(frozen=True, slots=True)
class CallAsked:
    """A call wants its next agent. Its latest ring, if it had one, ended as `outcome`."""

    claim: Claim
    outcome: Outcome = Outcome.NO_ANSWER


@dataclass(frozen=True, slots=True)
class RequestsDropped:
    """These calls' requests broke off before an answer was acknowledged. They may well ask again."""

    calls: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class CallReturned:
    """The dialplan ended a call by itself, perhaps one that never reached this engine."""

    claim: Claim
    result: Result


@dataclass(frozen=True, slots=True)
class CallerLeft:
    call: str
    result: Result = Result.ABANDONED


@dataclass(frozen=True, slots=True)
class OfferDialled:
    """A ring has begun: one that this engine offered, or one from an earlier router or the plain hunt."""

    claim: Claim


@dataclass(frozen=True, slots=True)
class OfferAnswered:
    offer: OfferId
    leg: str = ""
    """For the record only."""


@dataclass(frozen=True, slots=True)
class OfferEnded:
    offer: OfferId
    outcome: Outcome
    ending: str | None = None
    """Who ended the talk, and how. For the record only."""


@dataclass(frozen=True, slots=True)
class KeyChosen:
    """The caller wants to leave by this key. A ring that is under way may finish first."""

    call: str
    key: str
    result: Result = Result.KEY


@dataclass(frozen=True, slots=True)
class Surveyed:
    """Of the calls and offers that a PBX had before `since`, only these are still there."""

    pbx: str
    since: float
    calls: Set[str]
    offers: Set[OfferId]


@dataclass(frozen=True, slots=True)
class DeviceChanged:
    device: Device
    state: DeviceState


@dataclass(frozen=True, slots=True)
class Switched:
    agent: str
    on: bool
    reason: str = ""


@dataclass(frozen=True, slots=True)
class WrapupChanged:
    agent: str
    longer_by: float | None
    """None ends it."""


@dataclass(frozen=True, slots=True)
class Replanned:
    plan: Plan


@dataclass(frozen=True, slots=True)
class TimePassed:
    """Nothing happened, but the engine's deadline may have come."""


Event = (
    CallAsked
    | RequestsDropped
    | CallReturned
    | CallerLeft
    | OfferDialled
    | OfferAnswered
    | OfferEnded
    | Surveyed
    | DeviceChanged
    | Switched
    | WrapupChanged
    | KeyChosen
    | Replanned
    | TimePassed
)
