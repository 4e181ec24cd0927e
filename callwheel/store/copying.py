"""Copies of a whole store, made beside the router and not by it."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, func, select

from callwheel.problem import Problem
from callwheel.store import tables
from callwheel.store.database import Database
from callwheel.store.engines import engine_of
from callwheel.store.place import Place
from callwheel.store.sqlite_files import refuse_if_emptied

BATCH = 5000
COPIED = [table for table in tables.metadata.sorted_tables if table not in (tables.leader, tables.errands)]

Progress = Callable[[int, int], None]
"""Rows done, and rows in all."""


def _count(connection: Connection) -> int:
    return sum(connection.scalar(select(func.count()).select_from(table)) or 0 for table in COPIED)


def pour(target: Connection, place: Place, progress: Progress) -> int:
    """Copy every row of `place` into an empty store. Returns how many those are."""
    if _count(target):
        raise Problem("the other store is in use already, and was left as it is: name a new file or an empty database")
    engine, done = engine_of(place, reading=True), 0
    with engine.begin() as source:
        whole = _count(source)
        for table in COPIED:
            for rows in source.execute(select(table).execution_options(yield_per=BATCH)).mappings().partitions():
                target.execute(table.insert(), [dict(row) for row in rows])
                progress(done := done + len(rows), whole)
    engine.dispose()
    if _count(target) != whole:
        raise Problem("the copy came out with another number of rows, and was undone")
    return whole


def check_exists(store: Place) -> None:
    if isinstance(store, Path):
        if not store.exists():
            raise Problem(f"there is no store at {store} yet")
        refuse_if_emptied(store)


def move(store: Place, to: Place, progress: Progress) -> int:
    """All or nothing. Both are locked meanwhile, so that nothing is written that the copy would lack."""
    check_exists(store)
    if store == to:
        raise Problem("that is the store itself: copy it first, and then change `store` in the file")
    if isinstance(to, Path) and to.is_file() and not to.stat().st_size:
        to.unlink()  # As mktemp makes it.
    with closing(Database(store)), closing(Database(to)) as target:
        return target.change(pour, store, progress)
