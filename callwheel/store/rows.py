"""Records as rows."""

import time
from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection, RowMapping, Table, func, select, tuple_

from asterisk_conf.channel import read_skills, write_skills
from callwheel.store import tables
from callwheel.store.basis import write_basis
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
    Record,
    RestRecord,
    StateRecord,
    StickyExpired,
    StickyRecord,
    SwitchRecord,
    TallyRecord,
)
from engine.reasons import Rule, because, in_words
from engine.restoring import Saved
from engine.words import Rest

CAP_PERIOD = 3600
"""Over which callbacks are counted against their caps."""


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


class AuditRecord(NamedTuple):
    at: float
    id: str
    who: str
    source: str
    action: str
    details: str
    """JSON."""


class Contents(NamedTuple):
    saved: Saved
    confirmations: list[ConfirmationRecord]
    callbacks: list[CallbackRecord]
    """Those that are pending, or lately ended and so still count against the caps."""
    pins: list[PinRecord]
    agents: set[str]
    """Those who have ever been in the file."""
    users: list[UserRecord]
    tokens: list[TokenRecord]
    editions: dict[str, str]
    """The latest of each."""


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
    | EditionRecord
)

PER_CALL = {CallRecord, OfferRecord, StickyRecord, StickyExpired, StateRecord, ContactRecord, NoteRecord}
DELETIONS = StickyExpired, UserRemoved, TokenRevoked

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
    NoteRecord: tables.notes,
    EditionRecord: tables.editions,
}

KEY_LENGTHS = {kind: len(table.primary_key) for kind, table in TABLES.items()} | {OfferRecord: 1}
"""How many of a record's first fields say which row it is."""

PLAIN: dict[type, dict[str, str]] = {
    CallRecord: {name: name for name in CallRecord._fields if name not in ("origin", "reason")}
    | {name: f"origin.{name}" for name in Origin._fields if name != "skills"},
    OfferRecord: {name: f"id.{name}" for name in OfferId._fields}
    | {name: name for name in OfferRecord._fields if name not in ("id", "reason", "leg")},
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


def read_saved(connection: Connection) -> Contents:
    def rows(table: Table, *order: str) -> list[RowMapping]:
        query = select(table).order_by(*order)
        unended = query.where(table.c.ended_at.is_(None)) if "ended_at" in table.c else query
        return list(connection.execute(unended).mappings())

    switches = rows(tables.switches)
    saved = Saved(
        decisions=[
            *(SwitchRecord(**row) for row in switches if not row["is_on"]),
            *(MembershipRecord(**row) for row in rows(tables.memberships) if not row["is_on"]),
            *(LoginRecord(**row) for row in rows(tables.logins, "since") if row["desk"]),
            *(OverrideRecord(**row) for row in rows(tables.overrides) if row["is_open"] is not None),
        ],
        memory=[
            *(MarkRecord(**row) for row in rows(tables.marks)),
            *(CountRecord(**row) for row in rows(tables.counts, "hour")),
            *(StickyRecord(**row) for row in rows(tables.sticky, "talked_at")),
        ],
        rests=[RestRecord(row["agent"], Rest(row["rest"]), row["until"]) for row in rows(tables.rests)],
        tallies=[TallyRecord(**row) for row in rows(tables.tallies)],
        calls=list(map(_open_call, rows(tables.calls))),
        offers=list(map(_open_offer, rows(tables.offers))),
    )
    ended_at = tables.callbacks.c.ended_at
    lately = select(tables.callbacks).where(ended_at.is_(None) | (ended_at > time.time() - CAP_PERIOD))
    callbacks = [CallbackRecord(**row) for row in connection.execute(lately.order_by("requested_at")).mappings()]
    confirmations = [ConfirmationRecord(**row) for row in rows(tables.confirmations)]
    pins = [PinRecord(**row) for row in rows(tables.pins)]
    accounts = [UserRecord(**row) for row in rows(tables.users)], [TokenRecord(**row) for row in rows(tables.tokens)]
    edition = tables.editions.c
    newest = select(edition.name, func.max(edition.at)).group_by(edition.name)
    latest = select(edition.name, edition.text).where(tuple_(edition.name, edition.at).in_(newest))
    return Contents(
        saved,
        confirmations,
        callbacks,
        pins,
        {row["agent"] for row in switches},
        *accounts,
        {row.name: row.text for row in connection.execute(latest)},
    )


def _open_call(row: RowMapping) -> CallRecord:
    origin = Origin(*(row[name] for name in Origin._fields))._replace(skills=read_skills(row["skills"]))
    return CallRecord(origin=origin, **{name: row[name] for name in CallRecord._fields if name in PLAIN[CallRecord]})


def _open_offer(row: RowMapping) -> OfferRecord:
    offer = OfferId(row["call"], row["ring"], row["agent"])
    reason = because(Rule.ON_RECORD, row["reason"], row["basis"])
    return OfferRecord(offer, row["group"], row["offered_at"], reason, row["answered_at"])
