"""Records as rows."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from sqlalchemy import Table

from asterisk_conf.claim import write_skills
from callwheel.store import tables
from callwheel.store.basis import write_basis
from callwheel.store.records import (
    AuditRecord,
    CallbackRecord,
    ConfirmationRecord,
    DeliveryDone,
    DeliveryRecord,
    EditionRecord,
    PinRecord,
    QueueLogDone,
    QueueLogEntry,
    Storable,
    TenureRecord,
    TokenRecord,
    TokenRevoked,
    UserRecord,
    UserRemoved,
)
from engine.claims import OfferId, Origin
from engine.commands import (
    CallRecord,
    ContactRecord,
    CountRecord,
    LoginRecord,
    MarkRecord,
    MembershipRecord,
    NoteRecord,
    OfferRecord,
    OverrideRecord,
    RestRecord,
    StateRecord,
    StickyExpired,
    StickyRecord,
    SwitchRecord,
    TallyRecord,
)
from engine.reasons import in_words

PER_CALL = {
    DeliveryRecord,
    DeliveryDone,
    CallRecord,
    OfferRecord,
    StickyRecord,
    StickyExpired,
    StateRecord,
    ContactRecord,
    NoteRecord,
}
DELETIONS = DeliveryDone, StickyExpired, UserRemoved, TokenRevoked

TABLES: dict[type, Table] = {
    SwitchRecord: tables.switches,
    ConfirmationRecord: tables.confirmations,
    CallbackRecord: tables.callbacks,
    TallyRecord: tables.tallies,
    PinRecord: tables.pins,
    LoginRecord: tables.logins,
    MembershipRecord: tables.memberships,
    OverrideRecord: tables.overrides,
    RestRecord: tables.rests,
    MarkRecord: tables.marks,
    CountRecord: tables.counts,
    StickyRecord: tables.sticky,
    StickyExpired: tables.sticky,
    CallRecord: tables.calls,
    OfferRecord: tables.offers,
    StateRecord: tables.states,
    ContactRecord: tables.contacts,
    UserRecord: tables.users,
    UserRemoved: tables.users,
    TokenRecord: tables.tokens,
    TokenRevoked: tables.tokens,
    AuditRecord: tables.audit,
    TenureRecord: tables.tenures,
    NoteRecord: tables.notes,
    EditionRecord: tables.editions,
    DeliveryRecord: tables.deliveries,
    DeliveryDone: tables.deliveries,
    QueueLogEntry: tables.queue_log_backlog,
    QueueLogDone: tables.queue_log_backlog,
}

KEY_LENGTHS = {kind: len(table.primary_key) for kind, table in TABLES.items()} | {QueueLogDone: 1, OfferRecord: 1}
"""How many of a record's first fields say which row it is."""

PLAIN: dict[type, dict[str, str]] = {
    CallRecord: {name: name for name in CallRecord._fields if name not in ("origin", "reason", "ending", "provisional")}
    | {name: f"origin.{name}" for name in Origin._fields if name != "skills"},
    OfferRecord: {name: f"id.{name}" for name in OfferId._fields}
    | {name: name for name in OfferRecord._fields if name not in ("id", "reason", "leg", "provisional", "late")},
    NoteRecord: {name: name for name in NoteRecord._fields if name != "reason"},
}
"""For the records that are not rows as they stand: each column that is kept as it is, and where the record has it."""
WRITTEN: dict[type, dict[str, Callable[[Any], str]]] = {
    CallRecord: {"reason": lambda call: in_words(call.reason), "skills": lambda call: write_skills(call.origin.skills)},
    OfferRecord: {"reason": lambda offer: in_words(offer.reason), "basis": lambda offer: write_basis(offer.reason)},
    NoteRecord: {"reason": lambda note: in_words(note.reason)},
}
_PLAIN_OF = {kind: attrgetter(*paths.values()) for kind, paths in PLAIN.items()}

Key = tuple[object, ...]


def key_of(record: Storable) -> Key:
    """A later record with the same key replaces an earlier one."""
    kind = type(record)
    return TABLES[kind].name, record[: KEY_LENGTHS[kind]]


def columns_of(kind: type[Any]) -> list[str]:
    """In the order of `row_of`."""
    return [*PLAIN[kind], *WRITTEN[kind]] if kind in PLAIN else list(kind._fields)


def row_of(record: Storable) -> tuple[object, ...]:
    if (kind := type(record)) not in PLAIN:
        return record
    return *_PLAIN_OF[kind](record), *[write(record) for write in WRITTEN[kind].values()]
