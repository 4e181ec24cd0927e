"""What the engine can be told. Any of these may come late, twice or out of order."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

from engine.claims import Claim, OfferId, Origin
from engine.commands import (
    CallRecord,
    LoginRecord,
    MembershipRecord,
    OfferRecord,
    OverrideRecord,
    StickyExpired,
    StickyRecord,
    SwitchRecord,
    TallyRecord,
)
from engine.past import PastCall
from engine.plan import Device, Plan
from engine.words import DeviceState, Outcome, Result

Decision = SwitchRecord | MembershipRecord | LoginRecord | OverrideRecord | StickyRecord | StickyExpired | TallyRecord


@dataclass(slots=True)
class CallAsked:
    """A call wants its next agent. Its latest ring, if it had one, ended as `outcome`."""

    claim: Claim
    outcome: Outcome = Outcome.NO_ANSWER


@dataclass(slots=True)
class RequestsDropped:
    """These calls' requests broke off before an answer was acknowledged. They may well ask again."""

    calls: tuple[str, ...]


@dataclass(slots=True)
class CallReturned:
    """The dialplan ended a call by itself, perhaps one that never reached this engine."""

    claim: Claim
    result: Result


@dataclass(slots=True)
class CallerLeft:
    call: str
    result: Result = Result.ABANDONED
    ending: str | None = None
    """Who ended the talk of a call that was picked up, and how. For the record only."""


@dataclass(slots=True)
class CallPickedUp:
    """Somebody answered it from another phone than the one that rang. CallerLeft tells when that talk ends."""

    call: str
    ago: float = 0


@dataclass(slots=True)
class OfferDialled:
    """A ring has begun: one that this engine offered, or one from an earlier router or the plain hunt."""

    claim: Claim


@dataclass(slots=True)
class OfferAnswered:
    offer: OfferId
    leg: str = ""
    """For the record only."""
    ago: float = 0
    """For a talk that began while no router was watching."""


@dataclass(slots=True)
class OfferEnded:
    offer: OfferId
    outcome: Outcome
    ending: str | None = None
    """Who ended the talk, and how. For the record only."""


@dataclass(slots=True)
class KeyChosen:
    """The caller wants to leave by this key. A ring that is under way may finish first."""

    call: str
    key: str
    result: Result = Result.KEY


@dataclass(slots=True)
class Surveyed:
    """Of the calls and offers that a PBX had before `since`, only these are still there."""

    pbx: str
    since: float
    calls: Set[str]
    offers: Set[OfferId]


@dataclass(slots=True)
class CallRecovered:
    """What the PBX noted of a call that the engine missed in whole or in part, and what is on record of it."""

    past: PastCall | None
    record: CallRecord | None
    offers: Sequence[OfferRecord]
    is_over: bool = True


@dataclass(slots=True)
class DeviceChanged:
    device: Device
    state: DeviceState


@dataclass(slots=True)
class CallMoved:
    """By a person, while it waits: to another flow, to a free agent, or with neither to the front of its line."""

    call: str
    flow: str | None = None
    agent: str | None = None


@dataclass(slots=True)
class Decided:
    """By a person."""

    decision: Decision


@dataclass(slots=True)
class AgentCalled:
    """An agent's outgoing call was answered."""

    agent: str
    number: str


@dataclass(slots=True)
class CallHandedOver:
    """Somebody began this call, and has now put a customer in their place."""

    call: str
    customer: Origin
    earlier: str = ""
    """The customer's own call, if they had one. While it lasts, it knows best who they are."""


@dataclass(slots=True)
class CustomersEngaged:
    """Of the customers who have several callbacks, these are now on the line of one of them."""

    numbers: Set[str]


@dataclass(slots=True)
class WrapupChanged:
    agent: str
    longer_by: float | None
    """None ends it."""


@dataclass(slots=True)
class Replanned:
    plan: Plan


@dataclass(slots=True)
class TimePassed:
    """Nothing happened, but the engine's deadline may have come."""


Event = (
    CallAsked
    | RequestsDropped
    | CallReturned
    | CallerLeft
    | CallPickedUp
    | OfferDialled
    | OfferAnswered
    | OfferEnded
    | Surveyed
    | CallRecovered
    | DeviceChanged
    | CallMoved
    | Decided
    | AgentCalled
    | CallHandedOver
    | CustomersEngaged
    | WrapupChanged
    | KeyChosen
    | Replanned
    | TimePassed
)
