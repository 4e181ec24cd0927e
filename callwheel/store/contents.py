"""What a router reads from the store as it starts."""

from typing import NamedTuple

from sqlalchemy import Connection, RowMapping, Table, func, select, tuple_

from asterisk_conf.claim import read_skills
from callwheel.store import tables
from callwheel.store.holders import read_tenures
from callwheel.store.records import (
    CallbackRecord,
    ConfirmationRecord,
    DeliveryRecord,
    PinRecord,
    QueueLogEntry,
    TenureRecord,
    TokenRecord,
    UserRecord,
)
from callwheel.store.rows import PLAIN
from callwheel.store.spells import Spell, read_spells
from engine.claims import OfferId, Origin
from engine.commands import (
    CallRecord,
    CountRecord,
    LoginRecord,
    MarkRecord,
    MembershipRecord,
    OfferRecord,
    OverrideRecord,
    RestRecord,
    StickyRecord,
    SwitchRecord,
    TallyRecord,
)
from engine.reasons import Rule, because
from engine.restoring import Saved
from engine.words import Outcome, Rest

CAP_PERIOD = 3600
"""Over which callbacks are counted against their caps."""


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
    tenures: list[TenureRecord]
    spells: list[Spell]
    queue_log: list[tuple[QueueLogEntry, str]]
    """The entries that wait, each with its caller's number."""
    deliveries: list[DeliveryRecord]


def read_saved(connection: Connection) -> Contents:
    def rows(table: Table, *order: str) -> list[RowMapping]:
        return list(connection.execute(select(table).order_by(*order)).mappings())

    def open_rows(table: Table, result: str) -> list[RowMapping]:
        query = select(table).where(table.c.ended_at.is_(None), table.c[result].is_(None))
        return list(connection.execute(query).mappings())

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
        calls=list(map(open_call, open_rows(tables.calls, "result"))),
        offers=list(map(read_offer, open_rows(tables.offers, "outcome"))),
    )
    ended_at = tables.callbacks.c.ended_at
    spells = read_spells(connection)
    last_run = spells[-1].seen_at if spells else 0  # The wall clock may have been stepped since.
    lately = select(tables.callbacks).where(ended_at.is_(None) | (ended_at > last_run - CAP_PERIOD))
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
        read_tenures(connection),
        spells,
        queue_log=_waiting_entries(connection),
        deliveries=[DeliveryRecord(**row) for row in rows(tables.deliveries, "due_at")],
    )


def _waiting_entries(connection: Connection) -> list[tuple[QueueLogEntry, str]]:
    backlog, calls = tables.queue_log_backlog, tables.calls
    query = select(backlog, calls.c.caller).outerjoin(calls, calls.c.id == backlog.c.call).order_by(backlog.c.serial)
    return [(QueueLogEntry(*fields), caller or "") for *fields, caller in connection.execute(query)]


def open_call(row: RowMapping) -> CallRecord:
    origin = Origin(*(row[name] for name in Origin._fields))._replace(skills=read_skills(row["skills"]))
    return CallRecord(origin=origin, **{name: row[name] for name in CallRecord._fields if name in PLAIN[CallRecord]})


def read_offer(row: RowMapping) -> OfferRecord:
    offer = OfferId(row["call"], row["ring"], row["agent"])
    reason = because(Rule.ON_RECORD, row["reason"], row["basis"])
    outcome = Outcome(row["outcome"]) if row["outcome"] else None
    times = row["answered_at"], row["ended_at"]
    return OfferRecord(offer, row["group"], row["offered_at"], reason, *times, outcome, row["ending"])
