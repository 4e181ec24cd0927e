"""The SQLite file: one router's alone, migrated when opened. Everything here blocks."""

import fcntl
import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Executable, bindparam, create_engine, event, inspect
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import DBAPIError

from callwheel.files import give_to_owner_of
from callwheel.history import summing
from callwheel.problem import Unavailable
from callwheel.store.rows import DELETIONS, TABLES, Contents, Storable, read_saved, row_of

LOCK_WAIT = 2.0

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


class StoreError(Unavailable):
    pass


def _statement(kind: type) -> Executable:
    table = TABLES[kind]
    if kind in DELETIONS:
        return table.delete().where(*(column == bindparam(column.name) for column in table.primary_key))
    new = insert(table)
    changes = {column.name: column for column in new.excluded if column.name not in table.primary_key.columns}
    return new.on_conflict_do_update(index_elements=table.primary_key, set_=changes)


STATEMENTS = {kind: _statement(kind) for kind in TABLES}


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = self._claim()
        url = URL.create("sqlite", database=str(path))
        self._engine = create_engine(url, connect_args={"timeout": LOCK_WAIT}, hide_parameters=True)
        event.listen(self._engine, "connect", _configure)
        # The driver would begin no transaction for a migration's DDL, and a crash would leave half of it.
        event.listen(self._engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
        try:
            with self._engine.begin() as connection:
                self._migrate(connection)
            with self._engine.raw_connection() as raw:
                raw.cursor().execute("PRAGMA journal_mode = WAL")
        except (DBAPIError, sqlite3.Error) as error:
            self.close()
            raise StoreError(f"the store {path} cannot be opened: {getattr(error, 'orig', error)}") from None
        except StoreError:
            self.close()
            raise

    def _claim(self) -> int:
        """The kernel drops this lock when the process dies, however it dies."""
        try:
            lock = os.open(f"{self.path}.lock", os.O_CREAT | os.O_RDWR, 0o660)
            if not self.path.exists():
                self.path.touch(0o660)  # It will hold callers' numbers.
                for made in (self.path, Path(f"{self.path}.lock")):
                    give_to_owner_of(self.path.parent, made, "callwheel")
        except OSError as error:
            raise StoreError(f"the store {self.path} cannot be opened: {error.strerror}") from None
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(lock)
            raise StoreError(f"another router is already running on the store {self.path}") from None
        return lock

    def _migrate(self, connection: Connection) -> None:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "callwheel.store:migrations")
        version = MigrationContext.configure(connection).get_current_revision()
        known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
        if version is None and inspect(connection).get_table_names():
            raise StoreError(f"{self.path} is some other program's database: name another file as the store")
        if version is not None and version not in known:
            raise StoreError(
                f"the store {self.path} is from a newer Callwheel (its format is {version}, ours {known[0]}), "
                "and was left untouched: upgrade Callwheel, or restore a backup"
            )
        command.upgrade(config, "head")

    @contextmanager
    def _transaction(self, doing: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except DBAPIError as error:
            raise StoreError(f"the store {self.path} cannot be {doing}: {error.orig}") from None

    def read(self) -> Contents:
        with self._transaction("read") as connection:
            return read_saved(connection)

    def write(self, records: Iterable[Storable]) -> None:
        """All or nothing. No two records may be for the same row."""
        batches: defaultdict[type, list[dict[str, object]]] = defaultdict(list)
        for record in records:
            batches[type(record)].append(row_of(record))
        with self._transaction("written") as connection:
            for kind, rows in batches.items():
                connection.execute(STATEMENTS[kind], rows)
            summing.outdate(connection, {TABLES[kind]: rows for kind, rows in batches.items()})

    def change(
        self,
        how: Callable[Concatenate[Connection, Arguments], Value],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Value:
        with self._transaction("changed") as connection:
            return how(connection, *args, **kwargs)

    def shred(self) -> None:
        """Empty the write-ahead log, which still holds what has been deleted."""
        with self._engine.raw_connection() as raw, suppress(sqlite3.Error):
            raw.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()
        os.close(self._lock)


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA secure_delete = ON")  # An erased caller must not linger in a free page.
