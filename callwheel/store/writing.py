"""Writes records, many to a statement.

`executemany` would take the interpreter from the router's loop and wait for it again at every row.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import chain

from sqlalchemy import Connection, Dialect, bindparam

from callwheel.store import summing
from callwheel.store.figures import TIMES
from callwheel.store.records import QueueLogDone, Storable
from callwheel.store.rows import DELETIONS, TABLES, columns_of, row_of
from callwheel.store.tables import queue_log_backlog

SIZES = (32, 8, 4, 2, 1)
"""Rows in a statement: few kinds, so that each stays prepared. SQLite before 3.32 takes 999 values at most."""
DELETE_DONE = queue_log_backlog.delete().where(
    queue_log_backlog.c.pbx == bindparam("pbx"), queue_log_backlog.c.serial <= bindparam("serial")
)


@cache
def _statement(kind: type, rows: int, dialect: Dialect) -> str:
    table, quote = TABLES[kind], dialect.identifier_preparer.quote
    columns, keys = [*map(quote, columns_of(kind))], [quote(column.name) for column in table.primary_key]
    values = ", ".join([f"({', '.join(['?' if dialect.paramstyle == 'qmark' else '%s'] * len(columns))})"] * rows)
    if kind in DELETIONS:
        return f"DELETE FROM {table.name} WHERE ({', '.join(keys)}) IN (SELECT * FROM (VALUES {values}) AS gone)"
    changes = ", ".join(f"{column} = excluded.{column}" for column in columns if column not in keys)
    conflict = f"ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {changes}"
    return f"INSERT INTO {table.name} ({', '.join(columns)}) VALUES {values} {conflict}"


def write(connection: Connection, records: Iterable[Storable]) -> None:
    """No two may be for the same row."""
    batches: defaultdict[type, list[Storable]] = defaultdict(list)
    for record in records:
        batches[type(record)].append(record)
    for written in batches.pop(QueueLogDone, []):
        connection.execute(DELETE_DONE, written._asdict())
    times = []
    for kind, batch in batches.items():
        done = 0
        for size in SIZES:
            while len(batch) - done >= size:
                values = tuple(chain.from_iterable(map(row_of, batch[done : (done := done + size)])))
                connection.exec_driver_sql(_statement(kind, size, connection.dialect), values)
        if time := TIMES.get(TABLES[kind]):
            times.append(min(getattr(record, time) for record in batch))
    if times:
        summing.outdate(connection, min(times))
