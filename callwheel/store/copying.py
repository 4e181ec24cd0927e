"""Copies of a whole store, made beside the router and not by it."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection, MetaData, Table, func, select

from callwheel.problem import Problem
from callwheel.store import tables
from callwheel.store.database import Database
from callwheel.store.engines import StoreError, engine_of, reported
from callwheel.store.formats import FORMATS, known_format, migrate
from callwheel.store.locks import AdvisoryLock, FileLock
from callwheel.store.place import Place
from callwheel.store.sqlite_files import refuse_if_emptied

BATCH = 5000
NOT_COPIED = {tables.leader.name, tables.errands.name, "alembic_version"}
COPIED = [table for table in tables.metadata.sorted_tables if table.name not in NOT_COPIED]

Progress = Callable[[int, int], None]
"""Rows done, and rows in all."""


def _count(connection: Connection, copied: Sequence[Table]) -> int:
    return sum(connection.scalar(select(func.count()).select_from(table)) or 0 for table in copied)


def pour(target: Connection, place: Place, progress: Progress, copied: Sequence[Table] = COPIED) -> int:
    """Copy every row of `place` into an empty store. Returns how many those are."""
    if _count(target, copied):
        raise Problem("the other store is in use already, and was left as it is: name a new file or an empty database")
    engine, done = engine_of(place, reading=True), 0
    with engine.begin() as source:
        whole = _count(source, copied)
        for table in copied:
            for rows in source.execute(select(table).execution_options(yield_per=BATCH)).mappings().partitions():
                target.execute(table.insert(), [dict(row) for row in rows])
                progress(done := done + len(rows), whole)
    engine.dispose()
    if _count(target, copied) != whole:
        raise Problem("the copy came out with another number of rows, and was undone")
    return whole


@contextmanager
def connected(place: Place, reading: bool = False) -> Iterator[Connection]:
    """With no lock and no migration."""
    engine = engine_of(place, reading)
    try:
        with engine.begin() as connection:
            yield connection
    finally:
        engine.dispose()


def _format_of(store: Place) -> str:
    with reported(store, "read"), connected(store, reading=True) as connection:
        if (found := known_format(connection, store)) is None:
            raise Problem(f"there is no store at {store} yet")
    return found


def copy_to_file(store: Place, file: Path, progress: Progress) -> None:
    """The copy has the store's own format, so a backup made before an upgrade suits the older version too."""
    found, its_tables = _format_of(store), MetaData()
    file.touch(0o600)
    with reported(store, "copied"), connected(file) as target:
        migrate(target, file, to=found)
        its_tables.reflect(target, only=lambda name, _: name not in NOT_COPIED)
        pour(target, store, progress, its_tables.sorted_tables)


@contextmanager
def _in_current_format(store: Place, progress: Progress) -> Iterator[Place]:
    """Lock the store. An older one is left as it is, for the older version, and a migrated copy stands in for it."""
    if _format_of(store) == FORMATS[-1]:
        with closing(Database(store)):
            yield store
        return
    lock = FileLock(store) if isinstance(store, Path) else AdvisoryLock(store, lease=0)
    try:
        if not lock.take():
            raise StoreError(f"another router is already running on the store {store}")
        with tempfile.TemporaryDirectory() as folder:
            copy_to_file(store, copy := Path(folder, "store.db"), progress)
            Database(copy).close()
            yield copy
    finally:
        lock.release()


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
    with _in_current_format(store, progress) as source, closing(Database(to)) as target:
        return target.change(pour, source, progress)
