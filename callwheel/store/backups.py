"""Backups, and restoring them. A backup is one SQLite file: a copy of the store, and a table with the site's file."""

import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from sqlalchemy import Column, Connection, LargeBinary, MetaData, Table, inspect, select

from callwheel.problem import Problem
from callwheel.store import sqlite_files, unfinished, withdrawn_access
from callwheel.store.copying import COPIED, Progress, check_exists, connected, copy_to_file, pour
from callwheel.store.database import Database
from callwheel.store.engines import StoreError, reported
from callwheel.store.formats import FORMATS, read_format
from callwheel.store.locks import FileLock
from callwheel.store.place import Place, Postgres
from callwheel.store.records import TenureRecord
from callwheel.store.reused_ids import InFile, part_from_leavers, read_lineage
from callwheel.store.unfinished import Rows, Unfinished

site_file = Table("site_file", MetaData(), Column("content", LargeBinary, nullable=False))

Value = TypeVar("Value")


class Restored(NamedTuple):
    replaced: Path | None
    """Where the earlier store is kept."""
    unknown_callbacks: Rows
    leavers: list[TenureRecord]
    """Those who hold an id in the backup that is somebody else's in the site's file."""
    access: list[str]
    """In words: what became of the backup's users, tokens and PINs."""


def _within(place: Place, how: Callable[[Connection], Value], reading: bool = False) -> Value:
    with reported(place, "read" if reading else "written"), connected(place, reading) as connection:
        return how(connection)


def _snapshot(store: Path, draft: Path) -> None:
    with closing(sqlite3.connect(f"{store.absolute().as_uri()}?mode=ro", uri=True)) as source:
        source.execute("VACUUM INTO ?", (str(draft),))


def back_up(store: Place, copy: Path, site: bytes | None, progress: Progress) -> None:
    """`site` is the content of the site's file, if the backup is to include it."""

    def finish(connection: Connection) -> None:
        unfinished.call_off(connection)
        site_file.drop(connection, checkfirst=True)
        if site is not None:
            site_file.create(connection)
            connection.execute(site_file.insert().values(content=site))

    if copy.exists():
        raise Problem(f"{copy} exists already, and was left as it is: name a new file")
    check_exists(store)
    with reported(store, f"copied to {copy}"), sqlite_files.draft_beside(copy) as draft:
        if isinstance(store, Path):
            _snapshot(store, draft)
        else:
            copy_to_file(store, poured := draft.with_name(f"{draft.name}-poured"), progress)
            _snapshot(poured, draft)
        _within(draft, finish)
        draft.chmod(0o600)
        sqlite_files.sync(draft)
        draft.rename(copy)
        sqlite_files.sync(copy.parent)


def inspect_backup(backup: Path) -> bytes | None:
    """Refuse what is not a whole backup. Returns the content of the site's file, if the backup has it."""

    def look(connection: Connection) -> bytes | None:
        names = inspect(connection).get_table_names()
        if "alembic_version" not in names:
            raise Problem(f"{backup} is not a backup of Callwheel, so nothing was restored")
        if read_format(connection) not in FORMATS:
            raise Problem(f"{backup} is from a newer Callwheel or another program, so nothing was restored")
        if connection.exec_driver_sql("PRAGMA quick_check").scalar() != "ok":
            raise Problem(f"{backup} is damaged, so nothing was restored: try an earlier backup")
        return connection.scalar(select(site_file.c.content)) if site_file.name in names else None

    try:
        return _within(backup, look, reading=True)
    except StoreError as error:
        why = str(error).partition("cannot be read: ")[2].partition(":")[0]
        raise Problem(f"{backup} is not a whole backup that can be read ({why}), so nothing was restored") from None


def _unfinished_in(store: Place) -> Unfinished:
    def read(connection: Connection) -> Unfinished:
        # A backup that was copied into place by hand, and that no router has opened, knows nothing newer.
        if isinstance(store, Path) and connection.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal":
            return Unfinished([], {})
        return unfinished.read_unfinished(connection)

    with suppress(Problem):  # It may be lost or damaged, which is why a backup is being restored.
        check_exists(store)
        return _within(store, read, reading=True)
    return Unfinished([], {})


def _if_readable(store: Place | None, read: Callable[[Connection], Value]) -> Value | None:
    if store is not None:
        with suppress(Problem):
            check_exists(store)
            return _within(store, read, reading=True)
    return None


def _prepare(backup: Path, draft: Path, replaced: Place | None, file: InFile | None) -> Restored:
    """Make the draft a store in today's format, and leave the backup as it is."""
    work = _unfinished_in(replaced) if replaced else Unfinished([], {})
    lineage = _if_readable(replaced, read_lineage)
    audited = _within(backup, withdrawn_access.last_audited, reading=True)
    access = _if_readable(replaced, lambda connection: withdrawn_access.read_later_access(connection, audited))

    def settle(connection: Connection) -> Restored:
        site_file.drop(connection, checkfirst=True)
        unfinished.call_off(connection)
        unfinished.carry_over(connection, work)
        leavers = part_from_leavers(connection, lineage, file) if file else []
        notes = withdrawn_access.keep_withdrawn(connection, access)
        return Restored(None, unfinished.withdraw_unknown(connection), leavers, notes)

    _snapshot(backup, draft)
    with closing(Database(draft)) as database:
        return database.change(settle)


@contextmanager
def as_store(backup: Path, file: InFile | None) -> Iterator[tuple[Path, Restored]]:
    """A scratch store made from the backup, and what the admin should know of it."""
    inspect_backup(backup)
    with tempfile.TemporaryDirectory() as folder:
        with reported(backup, "copied"):
            restored = _prepare(backup, draft := Path(folder, "store.db"), None, file)
        yield draft, restored


def restore(backup: Path, store: Place, file: InFile | None, folder: Path, progress: Progress) -> Restored:
    """All or nothing. The store that it replaces is kept: beside itself, or in `folder` if it is on PostgreSQL.

    There is no `file` if the site's file is restored too.
    """
    with reported(store, "restored"):
        folder.mkdir(parents=True, exist_ok=True)
        if isinstance(store, Postgres):
            return _restore_postgres(backup, store, file, folder, progress)
        if store.exists() and store.samefile(backup):
            raise Problem(f"{backup} is the store itself: name a backup")
        store.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(store)
        try:
            if not lock.take():
                raise Problem(f"a router is running on the store {store}: stop it first")
            return _restore_file(backup, store, file)
        finally:
            lock.release()


def _restore_file(backup: Path, store: Path, file: InFile | None) -> Restored:
    with sqlite_files.draft_beside(store) as draft:
        restored = _prepare(backup, draft, store, file)
        replaced = sqlite_files.unused_name(store, "replaced") if store.exists() else None
        if replaced:
            log, *_ = sqlite_files.side_files(store)
            store.rename(replaced)
            if log.exists() and log.stat().st_size:  # After a crash, the latest records are there.
                log.rename(sqlite_files.side_files(replaced)[0])
        sqlite_files.put_in_place(draft, store)
    sqlite_files.keep_side_files(store)
    return restored._replace(replaced=replaced)


def _restore_postgres(backup: Path, store: Postgres, file: InFile | None, folder: Path, progress: Progress) -> Restored:
    def replace_rows(connection: Connection) -> None:
        for table in reversed(COPIED):
            connection.execute(table.delete())
        pour(connection, draft, progress)

    replaced = sqlite_files.unused_name(folder / "callwheel.db", "replaced")
    with closing(Database(store)) as target, sqlite_files.draft_beside(replaced) as draft:
        restored = _prepare(backup, draft, store, file)
        back_up(store, replaced, None, progress)
        target.change(replace_rows)
    return restored._replace(replaced=replaced)
