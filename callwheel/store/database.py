"""The store's database: one router's alone, migrated when opened. Everything here blocks."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection, case, select, text

from callwheel.store.contents import Contents, read_saved
from callwheel.store.engines import StoreError, engine_of, reported
from callwheel.store.formats import migrate
from callwheel.store.locks import AdvisoryLock, FileLock
from callwheel.store.place import Place
from callwheel.store.records import Storable
from callwheel.store.tables import leader
from callwheel.store.writing import write

Value = TypeVar("Value")

END_STRAGGLERS = text(
    "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE relation = to_regclass('leader') "
    "AND mode <> 'AccessShareLock' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)
"""An earlier leader may have frozen in mid-write, with its hold on the epoch."""


class Database:
    def __init__(self, place: Place, won: AdvisoryLock | None = None, above: int = 0) -> None:
        """It takes the store's lock, unless it is given one that an election has `won`."""
        self.place = place
        self.epoch = 0
        """In PostgreSQL, higher than that of anybody who had the store before, and than `above`."""
        self._engine = engine_of(place)
        self._own_lock = None if won else FileLock(place) if isinstance(place, Path) else AdvisoryLock(place, lease=0)
        try:
            if self._own_lock and not self._own_lock.take():
                raise StoreError(f"another router is already running on the store {place}")
            with reported(place, "opened"):
                self._open(above)
        except StoreError:
            self.close()
            raise

    def _open(self, above: int) -> None:
        with self._engine.begin() as connection:
            if not isinstance(self.place, Path):
                connection.execute(END_STRAGGLERS)
            migrate(connection, self.place)
            if not isinstance(self.place, Path):
                risen = case((leader.c.epoch > above, leader.c.epoch), else_=above) + 1
                self.epoch = connection.execute(
                    leader.update().values(epoch=risen).returning(leader.c.epoch)
                ).scalar_one()
        self._pragma("journal_mode = WAL")

    def _pragma(self, words: str) -> tuple[object, ...] | None:
        if not isinstance(self.place, Path):
            return None
        with self._engine.raw_connection() as raw:
            return tuple(raw.cursor().execute(f"PRAGMA {words}").fetchone())

    @contextmanager
    def _transaction(self, doing: str) -> Iterator[Connection]:
        with reported(self.place, doing), self._engine.begin() as connection:
            if self.epoch and connection.scalar(select(leader.c.epoch).with_for_update(read=True)) != self.epoch:
                raise StoreError(f"the store {self.place} cannot be {doing}: another router leads now")
            yield connection

    def read(self) -> Contents:
        with self._transaction("read") as connection:
            return read_saved(connection)

    def write(self, records: Iterable[Storable]) -> None:
        """All or nothing. No two records may be for the same row."""
        with self._transaction("written") as connection:
            write(connection, records)

    def change(self, how: Callable[..., Value], *arguments: object) -> Value:
        with self._transaction("changed") as connection:
            return how(connection, *arguments)

    def shred(self) -> bool:
        """Empty SQLite's write-ahead log, which still holds what has been deleted. A reader can keep it from that."""
        with suppress(sqlite3.Error):
            return not (self._pragma("wal_checkpoint(TRUNCATE)") or (0,))[0]
        return False

    def close(self) -> None:
        self._engine.dispose()
        if self._own_lock:
            self._own_lock.release()
