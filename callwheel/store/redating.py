"""Moves the stored times when the clock is stepped, as engine/clock.py moves those in memory."""

from math import inf
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, func, select

from callwheel.store import summing, tables
from callwheel.store.spells import Spell, write_spells

LIVE = {
    tables.rests: ("until",),
    tables.switches: ("until",),
    tables.overrides: ("since", "until"),
    tables.logins: ("since",),
    tables.tallies: ("last_at",),
    tables.sticky: ("talked_at",),
    tables.confirmations: ("unsettled_since",),
    tables.pins: ("locked_until",),
    tables.tokens: ("expires_at",),
}
"""Times from which a length is measured. They always move."""
EVENTS = tables.audit, tables.contacts, tables.editions
"""History that has one time, `at`. It moves only if it was misdated."""
CALLBACK_TIMES = "requested_at", "due_at", "ended_at"
LONGEST_CALL = 7 * 86400


class ClockStep(NamedTuple):
    by: float
    spells: list[Spell]
    """The end of the clock's log, after the step."""
    misdated_since: float = inf
    """If the step corrects a fast clock: the history from this time on was dated by that clock, and moves too."""


def redate(connection: Connection, step: ClockStep) -> None:
    """Safe to repeat, as after a commit whose answer was lost."""
    spell = step.spells[-1]
    if spell.steps <= (connection.scalar(select(func.max(tables.clock.c.steps))) or 0):
        return

    def move(table: Table, columns: tuple[str, ...], chosen: ColumnElement[bool]) -> None:
        connection.execute(table.update().where(chosen).values({name: table.c[name] + step.by for name in columns}))

    for table, columns in LIVE.items():
        # 0 stands for "never" in these columns.
        move(table, columns, table.c[columns[0]] != 0)
    connection.execute(tables.counts.delete())  # The engine stores this hour's counts again, under the new hour.

    call, callback, since = tables.calls.c, tables.callbacks.c, step.misdated_since
    chosen_calls: list[ColumnElement[bool]] = [call.ended_at.is_(None) & call.result.is_(None)]
    if since < inf:
        chosen_calls.append((call.arrived_at > since - LONGEST_CALL) & (call.ended_at >= since))
        move(tables.callbacks, CALLBACK_TIMES, callback.ended_at >= since)
        for table in EVENTS:
            move(table, ("at",), table.c.at >= since)
        _move_states(connection, since, step.by)
        for name in ("since", "until"):
            move(tables.tenures, (name,), tables.tenures.c[name] >= since)
    move(tables.callbacks, CALLBACK_TIMES, callback.ended_at.is_(None))

    changed_from = [spell.began_at if since < inf else spell.seen_at]
    for chosen in chosen_calls:
        if first := min(connection.scalars(select(call.arrived_at).where(chosen)), default=None):
            changed_from += first, first + step.by
        ids = select(call.id).where(chosen)
        move(tables.offers, ("offered_at", "answered_at", "ended_at"), tables.offers.c.call.in_(ids))
        move(tables.notes, ("at",), tables.notes.c.call.in_(ids))
        move(tables.calls, ("arrived_at", "answered_at", "ended_at"), chosen)
    summing.outdate(connection, min(changed_from))
    write_spells(connection, step.spells)


def _move_states(connection: Connection, since: float, by: float) -> None:
    """By way of negative times: the time is part of the key, and a row must not land on one that has yet to move."""
    states, at = tables.states, tables.states.c.at
    connection.execute(states.update().where(at >= since).values(at=-(at + by)))
    connection.execute(states.update().where(at < 0).values(at=-at))
