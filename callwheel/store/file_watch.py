"""Notices that an open SQLite store was deleted, replaced or overwritten. SQLite itself would write on, to nowhere."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from callwheel.store import sqlite_files
from callwheel.store.sqlite_files import StoreError, identity, lock_file, side_files

HEADER = 20
"""Bytes that do not change while the store is open. They include the journal mode, in which a backup differs."""


class FileWatch:
    def __init__(self, store: Path) -> None:
        self._store = store
        self._known = self._identities()
        # Closing any descriptor of a file drops this process's SQLite locks on it, so this one stays open.
        self._file = os.open(store, os.O_RDONLY)
        self._header = os.pread(self._file, HEADER, 0)

    def _identities(self) -> dict[Path, tuple[int, int] | None]:
        return {path: identity(path) for path in (self._store, *side_files(self._store), lock_file(self._store))}

    def _is_overwritten(self) -> bool:
        return os.pread(self._file, HEADER, 0) != self._header

    def lost_file(self) -> Path | None:
        """The first of the store's files whose path no longer leads to the file that we have open."""
        if self._is_overwritten():
            raise StoreError(
                f"the store {self._store} was emptied or overwritten while the router had it open: "
                "stop the router, and run `callwheel restore BACKUP`"
            )
        return next((path for path, now in self._identities().items() if now != self._known[path]), None)

    def write_back(self, source: sqlite3.Connection, disconnect: Callable[[], None]) -> Path | None:
        """Write the store again from the open connection. Returns the new name of a file that had taken its place."""
        store, stranger = self._store, None
        with sqlite_files.draft_beside(store) as draft:
            with closing(sqlite3.connect(draft)) as target:
                source.backup(target)
            if identity(store) not in (None, self._known[store]):
                stranger = store.rename(sqlite_files.unused_name(store, "found"))
            sqlite_files.put_in_place(draft, store)
        self.close(disconnect)
        return stranger

    def close(self, disconnect: Callable[[], None]) -> None:
        """As SQLite disconnects, it copies its log into the database, unless that file has moved."""
        if self._is_overwritten() and identity(self._store) == self._known[self._store]:
            # What is there now may be a backup, which the log would damage.
            aside = self._store.rename(sqlite_files.unused_name(self._store, "found"))
            disconnect()
            for path in side_files(self._store):
                path.unlink(missing_ok=True)
            aside.rename(self._store)
        else:
            disconnect()
        os.close(self._file)
