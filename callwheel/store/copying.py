"""Copies of a whole store, made beside the router and not by it: a backup, or a move to another database."""

import os
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, func, select

from callwheel.problem import Problem
from callwheel.store import tables
from callwheel.store.database import Database
from callwheel.store.engines import engine_of, reported
from callwheel.store.place import Place

BATCH = 5000
COPIED = [table for table in tables.metadata.sorted_tables if table not in (tables.leader, tables.errands)]

Progress = Callable[[int, int], None]
"""Rows done, and rows in all."""


def _count(connection: Connection) -> int:
    return sum(connection.scalar(select(func.count()).select_from(table)) or 0 for table in COPIED)


def _pour(target: Connection, place: Place, progress: Progress) -> int:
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


def _check_exists(store: Place) -> None:
    if isinstance(store, Path) and not store.exists():
        raise Problem(f"there is no store at {store} yet")


def move(store: Place, to: Place, progress: Progress) -> int:
    """All or nothing. Both are locked meanwhile, so that nothing is written that the copy would lack."""
    _check_exists(store)
    if store == to:
        raise Problem("that is the store itself: copy it first, and then change `store` in the file")
    with closing(Database(store)), closing(Database(to)) as target:
        return target.change(_pour, store, progress)


def back_up(store: Place, copy: Path, progress: Progress) -> None:
    """Always to a SQLite file."""
    if copy.exists():
        raise Problem(f"{copy} exists already, and was left as it is: name a new file")
    _check_exists(store)
    try:
        with tempfile.TemporaryDirectory(dir=copy.parent) as folder, reported(store, f"copied to {copy}"):
            draft = Path(folder, copy.name)
            draft.touch(0o600)
            if isinstance(store, Path):
                with closing(sqlite3.connect(f"{store.as_uri()}?mode=ro", uri=True)) as source:
                    source.execute("VACUUM INTO ?", (str(draft),))
            else:
                with closing(Database(draft)) as target:
                    target.change(_pour, store, progress)
            with draft.open() as written:
                os.fsync(written)
            draft.rename(copy)
    except OSError as error:
        raise Problem(f"{store} could not be copied to {copy}: {error.strerror}") from None
