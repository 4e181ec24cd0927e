"""The store's database: one router's alone, migrated when opened. Everything here blocks."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import structlog
from sqlalchemy import Connection, case, select, text

from callwheel.store import sqlite_files
from callwheel.store.contents import Contents, read_saved
from callwheel.store.engines import StoreError, engine_of, reported
from callwheel.store.file_watch import FileWatch
from callwheel.store.formats import migrate
from callwheel.store.locks import AdvisoryLock, FileLock
from callwheel.store.place import Place
from callwheel.store.records import Storable
from callwheel.store.tables import leader
from callwheel.store.writing import write

log = structlog.get_logger()

Value = TypeVar("Value")

END_STRAGGLERS = text(
    "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE relation = to_regclass('leader') "
    "AND mode <> 'AccessShareLock' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)
"""An earlier leader may have frozen in mid-write, with its hold on the epoch."""
STARTED_ANEW = (
    "the store {} had been deleted, so a new and empty one was made. "
    "To get the old data back, stop the router and run `callwheel restore BACKUP`"
)
WRITTEN_BACK = (
    "the store's file {} was {}. At {} the router wrote the store again, and nothing is lost. "
    "Find out what did this; a restart clears this warning"
)


class Database:
    def __init__(self, place: Place, won: AdvisoryLock | None = None, above: int = 0) -> None:
        """It takes the store's lock, unless it is given one that an election has `won`."""
        self.place = place
        self.epoch = 0
        """In PostgreSQL, higher than that of anybody who had the store before, and than `above`."""
        self.notice: str | None = None
        """What happened to the store's file, which an admin must hear of."""
        self._watch: FileWatch | None = None
        self._must_reopen = False
        self._engine = engine_of(place)
        had_store = isinstance(place, Path) and sqlite_files.lock_file(place).exists()
        self._own_lock = None if won else FileLock(place) if isinstance(place, Path) else AdvisoryLock(place, lease=0)
        try:
            self._lock()
            with reported(place, "opened"):
                if isinstance(place, Path) and not place.exists():
                    sqlite_files.create(place)
                    self.notice = STARTED_ANEW.format(place) if had_store else None
                self._open(above)
        except StoreError:
            self.close()
            raise

    def _lock(self) -> None:
        if self._own_lock and not self._own_lock.take():
            raise StoreError(f"another router is already running on the store {self.place}")

    def _open(self, above: int = 0) -> None:
        if isinstance(self.place, Path):
            sqlite_files.refuse_if_emptied(self.place)
        with self._engine.begin() as connection:
            if not isinstance(self.place, Path):
                connection.execute(END_STRAGGLERS)
            migrate(connection, self.place)
            if not isinstance(self.place, Path):
                risen = case((leader.c.epoch > above, leader.c.epoch), else_=above) + 1
                self.epoch = connection.execute(
                    leader.update().values(epoch=risen).returning(leader.c.epoch)
                ).scalar_one()
        if isinstance(self.place, Path):
            self._pragma("journal_mode = WAL")
            self._pragma("schema_version")  # The first read makes the side files.
            self._watch = FileWatch(self.place)
            self._must_reopen = False

    def check_file(self) -> None:
        """Write the store again if one of its files has gone, and raise if its data cannot be saved."""
        with reported(self.place, "written"):
            if self._must_reopen:
                self._open()
            if self._watch is None or (lost := self._watch.lost_file()) is None:
                return
            self._lock()
            with self._engine.raw_connection() as raw:
                source = raw.driver_connection
            assert isinstance(source, sqlite3.Connection)
            stranger = self._watch.write_back(source, self._engine.dispose)
            self._watch, self._must_reopen = None, True
            how = f"replaced by another file, which is now {stranger}" if stranger else "deleted or moved"
            self.notice = WRITTEN_BACK.format(lost, how, time.strftime("%F %T"))
            log.error("the store was written again", why=self.notice)
            self._open()

    def _pragma(self, words: str) -> tuple[object, ...] | None:
        if not isinstance(self.place, Path):
            return None
        with self._engine.raw_connection() as raw:
            return tuple(raw.cursor().execute(f"PRAGMA {words}").fetchone())

    @contextmanager
    def _transaction(self, doing: str) -> Iterator[Connection]:
        self.check_file()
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
        with suppress(StoreError):
            self.check_file()
        if self._watch and isinstance(self.place, Path):
            self._watch.close(self._engine.dispose)
            sqlite_files.keep_side_files(self.place)
        self._watch, self._must_reopen = None, False
        self._engine.dispose()
        if self._own_lock:
            self._own_lock.release()
