"""What the engine asks for: an answer to a call's request, or a record to keep."""

from dataclasses import dataclass
from typing import NamedTuple

from engine.claims import OfferId, Origin, Ticket
from engine.reasons import Reason
from engine.words import AgentState, Outcome, Rest, Result


@dataclass(slots=True)
class Ring:
    call: str
    offers: list[OfferId]
    group: str
    seconds: float
    ticket: Ticket
    reason: Reason
    desk: str | None = None
    """Where the first agent was logged in at that instant."""


@dataclass(slots=True)
class Hold:
    call: str
    ticket: Ticket
    reason: Reason
    first: bool = False
    """Whether the call has not waited before."""


@dataclass(slots=True)
class Finish:
    call: str
    result: Result
    reason: Reason
    key: str = ""
    flow: str | None = None


class CallRecord(NamedTuple):
    """A call as it now stands. The last record of each call is the only one with a result."""

    id: str
    origin: Origin
    flow: str | None
    group: str | None
    arrived_at: float
    rings: int = 0
    first_position: int = 0
    service_level: float = 0
    """The wait within which its flow meant to answer it."""
    callback: bool = False
    last_position: int | None = None
    key: str | None = None
    agent: str | None = None
    answered_at: float | None = None
    ended_at: float | None = None
    result: Result | None = None
    reason: Reason = ()
    ending: str | None = None
    """Who ended the talk of a call that was picked up. It is not stored."""
    provisional: bool = False
    """The engine missed part of the call, so this result waits for engine/recovery.py. `ended_at` may be None."""


class OfferRecord(NamedTuple):
    id: OfferId
    group: str | None
    offered_at: float
    reason: Reason
    answered_at: float | None = None
    ended_at: float | None = None
    outcome: Outcome | None = None
    ending: str | None = None
    leg: str | None = None
    """Only in the record that is made as the talk begins."""
    provisional: bool = False
    """The engine did not see it end, so this outcome waits for engine/recovery.py, and `ended_at` is None."""
    late: bool = False
    """It was learned from the PBX's journal, after the event."""


class Entered(NamedTuple):
    """Said once of each call that is let in, however many routers it meets."""

    call: CallRecord
    late: bool = False


class SwitchRecord(NamedTuple):
    agent: str
    is_on: bool
    reason: str = ""
    until: float | None = None
    """When they turn ON again by themselves."""


class StateRecord(NamedTuple):
    at: float
    agent: str
    state: AgentState
    reason: str = ""
    away: str = ""
    """The groups in which they are OFF, with spaces between."""


class NoteRecord(NamedTuple):
    """For a call's story: why it began to wait, or that somebody moved it."""

    call: str
    at: float
    is_wait: bool
    reason: Reason


class ContactRecord(NamedTuple):
    """An agent called this number, and was answered."""

    identity: str
    at: float


class MembershipRecord(NamedTuple):
    agent: str
    group: str
    is_on: bool


class LoginRecord(NamedTuple):
    agent: str
    desk: str | None
    """None once they have logged out."""
    since: float


class OverrideRecord(NamedTuple):
    schedule: str
    is_open: bool | None
    """None once it has been lifted."""
    since: float
    until: float | None = None


class TallyRecord(NamedTuple):
    agent: str
    day: int = 0
    calls: int = 0
    talk: float = 0
    last_at: float = 0
    """When their latest talk or missed ring ended."""
    misses: int = 0
    """In a row."""


class MarkRecord(NamedTuple):
    flow: str
    group: str
    number: str
    agent: str


class CountRecord(NamedTuple):
    flow: str
    group: str
    hour: float
    calls: int


class StickyRecord(NamedTuple):
    flow: str
    caller: str
    agent: str
    talked_at: float


class StickyExpired(NamedTuple):
    flow: str
    caller: str


class RestRecord(NamedTuple):
    agent: str
    rest: Rest
    until: float


Answer = Ring | Hold | Finish
Record = (
    CallRecord
    | OfferRecord
    | MarkRecord
    | CountRecord
    | StickyRecord
    | StickyExpired
    | RestRecord
    | SwitchRecord
    | TallyRecord
    | MembershipRecord
    | LoginRecord
    | OverrideRecord
    | StateRecord
    | ContactRecord
    | NoteRecord
)
Command = Answer | Record | Entered
