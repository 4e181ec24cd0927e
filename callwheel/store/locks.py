"""What makes a store one router's alone. The kernel or the server takes it back, however that router dies."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import structlog
from sqlalchemy import Connection, text

from callwheel.files import give_to_owner_of
from callwheel.store.engines import StoreError, engine_of, reported
from callwheel.store.place import Postgres
from callwheel.store.sqlite_files import lock_file

log = structlog.get_logger()

LEASE = 8
"""Seconds of silence after which PostgreSQL ends a session, and with it the lock of a frozen or cut-off leader."""
KEY = "1129796677, hashtext(current_schema())"
CHANNEL = "callwheel"
CROSSES_IN_THE_CLEAR = text(
    "SELECT NOT ssl AND inet_client_addr() <> inet_server_addr() FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
)


class FileLock:
    def __init__(self, store: Path) -> None:
        self._store = store
        self._file: int | None = None

    def take(self) -> bool:
        """The store's other files are given the owner and mode of the lock's file."""
        store, beside = self._store, lock_file(self._store)
        self.release()
        try:
            is_new = not beside.exists()
            self._file = os.open(beside, os.O_CREAT | os.O_RDWR, 0o660)
            if is_new:
                beside.chmod(0o660)  # For the router's group, and nobody else: the store holds callers' numbers.
                give_to_owner_of(store.parent, beside, "callwheel")
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError as error:
            raise StoreError(f"the store {store} cannot be opened: {error.strerror}") from None
        return True

    def release(self) -> None:
        if self._file is not None:
            os.close(self._file)
        self._file = None


class Session(NamedTuple):
    label: str
    has_lock: bool


class AdvisoryLock:
    """It is lost with its connection, which any failure closes. Routers know each other by their sessions' labels."""

    def __init__(self, store: Postgres, lease: int = LEASE) -> None:
        self._store = store
        self._lease = lease
        self._engine = engine_of(store).execution_options(isolation_level="AUTOCOMMIT")
        self._connection: Connection | None = None
        self._held = False

    @contextmanager
    def connected(self) -> Iterator[Connection]:
        try:
            with reported(self._store, "reached"):
                if self._connection is None:
                    self._connection = self._engine.connect()
                    self._connection.exec_driver_sql(f"SET idle_session_timeout = '{self._lease}s'")
                    self._connection.exec_driver_sql(f"LISTEN {CHANNEL}")
                    self._warn_if_unencrypted(self._connection)
                yield self._connection
        except StoreError:
            self.release()
            raise

    def _warn_if_unencrypted(self, connection: Connection) -> None:
        """By default libpq goes on without TLS whenever TLS fails, and says nothing."""
        if self._lease and "sslmode=disable" not in self._store.url and connection.scalar(CROSSES_IN_THE_CLEAR):
            fix = "turn on `ssl` in PostgreSQL and add ?sslmode=verify-full to `store`; or say ?sslmode=disable"
            log.warning("the store's data crosses the network in the clear", fix=fix)

    def take(self) -> bool:
        """Or see that we still have it."""
        with self.connected() as connection:
            self._held = bool(
                connection.scalar(text("SELECT true" if self._held else f"SELECT pg_try_advisory_lock({KEY})"))
            )
        return self._held

    def meet(self, label: str) -> list[Session]:
        with self.connected() as connection:
            connection.execute(
                text("SELECT set_config('application_name', :name, false)"), {"name": f"{CHANNEL} {label}"}
            )
            sessions = connection.exec_driver_sql(
                "SELECT application_name, pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted) "
                "FROM pg_stat_activity "
                f"WHERE datname = current_database() AND starts_with(application_name, '{CHANNEL} ') ORDER BY 1"
            )
            return [Session(name.partition(" ")[2], has_lock) for name, has_lock in sessions]

    def wait(self, seconds: float) -> None:
        """Or until somebody notifies the channel."""
        import psycopg

        with self.connected() as connection, suppress(psycopg.Error):  # The next statement meets the same trouble.
            driver = connection.connection.driver_connection
            assert isinstance(driver, psycopg.Connection)
            list(driver.notifies(timeout=seconds, stop_after=1))

    def release(self) -> None:
        connection, self._connection, self._held = self._connection, None, False
        if connection:
            connection.invalidate()
