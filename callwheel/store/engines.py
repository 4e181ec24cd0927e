"""How each kind of database is connected to. Beyond this, the store's code is the same for both."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError, DisconnectionError
from sqlalchemy.pool import ConnectionPoolEntry

from callwheel.problem import Problem
from callwheel.store.place import Place, Postgres
from callwheel.store.sqlite_files import StoreError as StoreError
from callwheel.store.sqlite_files import identity

LOCK_WAIT = 2.0

PATIENCE = {"connect_timeout": 2, "tcp_user_timeout": 3000, "keepalives_idle": 2, "keepalives_interval": 1}
"""A server that has been cut off must fail, not hang."""

HINTS = {
    "permission denied": "make Callwheel's user the database's owner",
    "unable to open": "is it the router's user's file? `callwheel restore` puts a backup in place with the right owner",
    "attempt to write a readonly": "this user may not write the store or its folder, so try again with sudo",
    "database disk image is malformed": "stop the router, and run `callwheel restore BACKUP`",
}
"""By how the database's own message starts."""


@contextmanager
def reported(place: Place, doing: str) -> Iterator[None]:
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        why = str(getattr(error, "orig", error)).partition("\n")[0]
        hint = next((f": {hint}" for start, hint in HINTS.items() if why.startswith(start)), "")
        raise StoreError(f"the store {place} cannot be {doing}: {why}{hint}") from None
    except OSError as error:
        raise StoreError(f"the store {place} cannot be {doing}: {error.strerror or error}") from None


def engine_of(place: Place, reading: bool = False) -> Engine:
    """One for `reading` sees the store as of one instant in each transaction, and never holds up a write."""
    return _sqlite(place, reading) if isinstance(place, Path) else _postgres(place, reading)


def _sqlite(path: Path, reading: bool) -> Engine:
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        connection.isolation_level = None
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA secure_delete = ON")  # An erased caller must not linger in a free page.

    def follow_the_path(_connection: object, record: ConnectionPoolEntry, _proxy: object) -> None:
        """The router may have written the store again, as a new file."""
        if record.info.setdefault("file", now := identity(path)) != now:
            raise DisconnectionError

    url = URL.create(
        "sqlite", database=path.absolute().as_uri(), query={"mode": "ro" if reading else "rw", "uri": "true"}
    )
    engine = create_engine(url, connect_args={"timeout": LOCK_WAIT, "cached_statements": 256}, hide_parameters=True)
    event.listen(engine, "connect", configure)
    if reading:
        event.listen(engine, "checkout", follow_the_path)
    # The driver would begin no transaction for a query or a migration's DDL, and a crash would leave half of it.
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    return engine


def _without_hidden_certificate(options: dict[str, Any]) -> dict[str, Any]:
    """libpq gives up TLS if it may not even look for a client certificate, as in a home folder that is closed to it."""
    try:
        Path(os.path.expanduser("~/.postgresql/postgresql.crt")).stat()  # noqa: PTH111
    except PermissionError:
        return {"sslcert": os.environ.get("PGSSLCERT", "/nonexistent")} | options
    except OSError:
        pass
    return options


def _postgres(place: Postgres, reading: bool) -> Engine:
    try:
        import psycopg
    except ImportError:
        raise Problem(
            "a PostgreSQL store needs psycopg: in Callwheel's clone, run `pip install '.[postgres]'`"
        ) from None
    try:
        options: dict[str, Any] = PATIENCE | psycopg.conninfo.conninfo_to_dict(place.url)
    except psycopg.Error:  # Its message would quote the password.
        hint = "check its options; and in a password, write % as %25, @ as %40 and / as %2F"
        raise Problem(f"{place} is not a PostgreSQL URL: {hint}") from None

    def connect() -> psycopg.Connection:
        connection = psycopg.connect(**_without_hidden_certificate(options), client_encoding="utf8")
        connection.execute(f"SET lock_timeout = {1000 * LOCK_WAIT:.0f}")
        if not reading:  # Or a router that froze in a migration would keep every other out.
            connection.execute("SET idle_in_transaction_session_timeout = '60s'")
        connection.commit()
        return connection

    level = "REPEATABLE READ" if reading else "READ COMMITTED"
    return create_engine(
        "postgresql+psycopg://", creator=connect, pool_pre_ping=True, hide_parameters=True, isolation_level=level
    )
