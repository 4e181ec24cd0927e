"""What the program stores, besides the engine's records."""

from typing import NamedTuple

from engine.commands import (
    Record,
)


class CallbackRecord(NamedTuple):
    id: str
    """That of the call which asked for it."""
    flow: str
    number: str
    caller: str
    ticket: str
    requested_at: float
    due_at: float
    attempts: int = 0
    ended_at: float | None = None
    outcome: str | None = None
    priority: int = 0
    skills: str = ""
    """As the dialplan writes them."""
    pbx: str = ""


class ConfirmationRecord(NamedTuple):
    pbx: str
    agent: str
    is_on: bool | None
    unsettled_since: float | None = None


class PinRecord(NamedTuple):
    agent: str
    hash: str
    wrong: int = 0
    locked_until: float = 0


class UserRecord(NamedTuple):
    name: str
    hash: str
    """Empty for one who has only tokens."""
    role: str
    groups: str
    """With spaces between them."""
    agent: str | None


class UserRemoved(NamedTuple):
    name: str


class TokenRecord(NamedTuple):
    id: str
    hash: str
    user: str
    label: str
    is_session: bool
    made_at: float
    expires_at: float | None


class TokenRevoked(NamedTuple):
    id: str


class EditionRecord(NamedTuple):
    name: str
    at: float
    text: str


class TenureRecord(NamedTuple):
    """A period in which one agent or group held an id."""

    kind: str
    id: str
    since: float
    """0 for the id's first holder."""
    holder: int
    """1 for the id's first holder, 2 for the next. A holder who is restored has a second tenure."""
    until: float | None = None
    """When the holder was removed from the file."""
    name: str = ""
    entry: str = ""
    """JSON: what the file last said of an agent."""
    kept: str = ""
    """JSON: the holder's switch, PIN and the like, put aside when the id passed to another holder."""


AUDIT_WORDS = "what"
"""The key under which the details of an audit record say in words what changed."""


class AuditRecord(NamedTuple):
    at: float
    id: str
    who: str
    source: str
    action: str
    details: str
    """JSON."""


class QueueLogEntry(NamedTuple):
    """It waits to be written to a PBX's queue_log. The backlog fills in the first three fields."""

    pbx: str = ""
    serial: int = 0
    run: str = ""
    """Names the run of the router that made it."""
    call: str = ""
    uniqueid: str = ""
    queue: str = ""
    member: str = ""
    event: str = ""
    data: str = ""


class QueueLogDone(NamedTuple):
    """This PBX's entries, up to and including this one, wait no longer."""

    pbx: str
    serial: int


class DeliveryRecord(NamedTuple):
    webhook: str
    """A hash of its address."""
    event: str
    body: str
    caller: str
    """Whose number is in the body, so that it can be erased."""
    due_at: float
    attempts: int = 0


class DeliveryDone(NamedTuple):
    webhook: str
    event: str


Storable = (
    Record
    | ConfirmationRecord
    | CallbackRecord
    | PinRecord
    | UserRecord
    | UserRemoved
    | TokenRecord
    | TokenRevoked
    | AuditRecord
    | TenureRecord
    | EditionRecord
    | QueueLogEntry
    | QueueLogDone
    | DeliveryRecord
    | DeliveryDone
)
