"""Work that a store still has to do: callbacks to place, and messages to send.

By the time a backup is restored, the router has usually done that work. So a backup holds none of it as pending, and a
restore takes what is really pending from the store that it replaces, if that can be read.
"""

import time
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, inspect, select

from callwheel.store.tables import callbacks, deliveries, queue_log_backlog

OUTBOXES: tuple[Table, ...] = (deliveries, queue_log_backlog)
"""Tables whose rows wait to be sent somewhere."""
UNKNOWN = "unknown"
"""The outcome of a callback that was pending when a backup was made."""

Rows = list[dict[str, Any]]


class Unfinished(NamedTuple):
    callbacks: Rows
    """Ended ones too, since they say what became of those that a backup has as pending."""
    outboxes: dict[Table, Rows]


def _outboxes(connection: Connection) -> list[Table]:
    """A store of an earlier format lacks some."""
    return [table for table in OUTBOXES if inspect(connection).has_table(table.name)]


def _rows(connection: Connection, table: Table) -> Rows:
    return [dict(row) for row in connection.execute(select(table)).mappings()]


def read_unfinished(connection: Connection) -> Unfinished:
    outboxes = {table: _rows(connection, table) for table in _outboxes(connection)}
    return Unfinished(_rows(connection, callbacks), outboxes)


def call_off(connection: Connection) -> None:
    pending = callbacks.update().where(callbacks.c.outcome.is_(None))
    connection.execute(pending.values(outcome=UNKNOWN, ended_at=time.time()))
    for table in _outboxes(connection):
        connection.execute(table.delete())


def carry_over(connection: Connection, work: Unfinished) -> None:
    """Into a store whose own work has been called off."""
    unknown = {row["id"] for row in _unknown(connection)}
    for row in work.callbacks:
        if row["outcome"] is None or row["id"] in unknown:
            connection.execute(callbacks.delete().where(callbacks.c.id == row["id"]))
            connection.execute(callbacks.insert(), row)
    for table, rows in work.outboxes.items():
        if rows:
            connection.execute(table.insert(), rows)


def _unknown(connection: Connection) -> Rows:
    query = select(callbacks).where(callbacks.c.outcome == UNKNOWN).order_by(callbacks.c.requested_at)
    return [dict(row) for row in connection.execute(query).mappings()]


def withdraw_unknown(connection: Connection) -> Rows:
    """Returns the callbacks whose outcome nobody knows, so that the admin can be told of them once."""
    rows = _unknown(connection)
    connection.execute(callbacks.update().where(callbacks.c.outcome == UNKNOWN).values(outcome="withdrawn"))
    return rows
