"""Records as rows, and back."""

import time
from dataclasses import fields
from typing import Any, NamedTuple

from sqlalchemy import Connection, RowMapping, Table, select

from callwheel.store import tables
from engine.claims import OfferId, Origin
from engine.commands import (
    CallRecord,
    CountRecord,
    LoginRecord,
    MarkRecord,
    MembershipRecord,
    OfferRecord,
    OverrideRecord,
    Record,
    RestRecord,
    StickyExpired,
    StickyRecord,
    SwitchRecord,
    TallyRecord,
)
from engine.reasons import Rule, because, in_words
from engine.restoring import Saved
from engine.words import Rest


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


class SupervisionRecord(NamedTuple):
    id: str
    at: float
    supervisor: str
    agent: str
    call: str
    mode: str


class Contents(NamedTuple):
    saved: Saved
    confirmations: list[ConfirmationRecord]
    callbacks: list[CallbackRecord]
    """Those that are pending, or lately ended and so still count against the caps."""
    pins: list[PinRecord]
    agents: set[str]
    """Those who have ever been in the file."""


Storable = Record | ConfirmationRecord | CallbackRecord | PinRecord | SupervisionRecord

PER_CALL = CallRecord | OfferRecord | StickyRecord | StickyExpired

TABLES: dict[type, tuple[Table, int]] = {
    SwitchRecord: (tables.switches, 1),
    ConfirmationRecord: (tables.confirmations, 2),
    CallbackRecord: (tables.callbacks, 1),
    TallyRecord: (tables.tallies, 1),
    PinRecord: (tables.pins, 1),
    SupervisionRecord: (tables.supervisions, 1),
    LoginRecord: (tables.logins, 1),
    MembershipRecord: (tables.memberships, 2),
    OverrideRecord: (tables.overrides, 1),
    RestRecord: (tables.rests, 1),
    MarkRecord: (tables.marks, 2),
    CountRecord: (tables.counts, 2),
    StickyRecord: (tables.sticky, 2),
    StickyExpired: (tables.sticky, 2),
    CallRecord: (tables.calls, 1),
    OfferRecord: (tables.offers, 1),
}
"""Each kind of record's table, and how many of its first fields say which row it is."""

ORIGIN = [field.name for field in fields(Origin) if field.name in tables.calls.c]

Key = tuple[object, ...]


def key_of(record: Storable) -> Key:
    """A later record with the same key replaces an earlier one."""
    table, length = TABLES[type(record)]
    return table, *record[:length]


def row_of(record: Storable) -> dict[str, Any]:
    row = record._asdict()
    if isinstance(record, CallRecord):
        del row["origin"]
        row |= {name: getattr(record.origin, name) for name in ORIGIN} | {"reason": in_words(record.reason)}
    elif isinstance(record, OfferRecord):
        del row["leg"]
        row |= row.pop("id")._asdict() | {"reason": in_words(record.reason)}
    return row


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
    lately = select(tables.callbacks).where(ended_at.is_(None) | (ended_at > time.time() - 3600))
    callbacks = [CallbackRecord(**row) for row in connection.execute(lately.order_by("requested_at")).mappings()]
    confirmations = [ConfirmationRecord(**row) for row in rows(tables.confirmations)]
    pins = [PinRecord(**row) for row in rows(tables.pins)]
    return Contents(saved, confirmations, callbacks, pins, {row["agent"] for row in switches})


def _open_call(row: RowMapping) -> CallRecord:
    origin = Origin(**{name: row[name] for name in ORIGIN})
    return CallRecord(
        row["id"], origin, row["flow"], row["group"], row["arrived_at"], row["rings"], row["first_position"]
    )


def _open_offer(row: RowMapping) -> OfferRecord:
    offer = OfferId(row["call"], row["ring"], row["agent"])
    reason = because(Rule.ON_RECORD, row["reason"])
    return OfferRecord(offer, row["group"], row["offered_at"], reason, row["answered_at"])
