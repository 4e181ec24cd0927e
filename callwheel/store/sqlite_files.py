"""The files of a SQLite store: the database, SQLite's `-wal` and `-shm` files, and the router's `.lock` file."""

import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

from callwheel.problem import Unavailable

SMALLEST = 512
"""Bytes in SQLite's smallest database. It takes a file of one byte or none for a new database."""


class StoreError(Unavailable):
    pass


def lock_file(store: Path) -> Path:
    return Path(f"{store}.lock")


def side_files(store: Path) -> list[Path]:
    return [Path(f"{store}-wal"), Path(f"{store}-shm")]


def identity(path: Path) -> tuple[int, int] | None:
    """It differs once the path names another file. None if there is no file."""
    try:
        found = path.stat()
    except FileNotFoundError:
        return None
    return found.st_dev, found.st_ino


def refuse_if_emptied(store: Path) -> None:
    if store.is_file() and store.stat().st_size < SMALLEST:
        raise StoreError(
            f"the store {store} is an empty file, so its data is lost: run `callwheel restore BACKUP`, "
            "or delete the file to start with a new store"
        )


def give_to_router(path: Path, store: Path) -> None:
    """Whoever made the file, it gets the owner, group and mode of the store's lock, which the router can open."""
    model = lock_file(store).stat()
    for owner in ((-1, model.st_gid), (model.st_uid, -1)):
        with suppress(PermissionError):
            os.chown(path, *owner)
    path.chmod(model.st_mode)


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """A name in a private folder on the same disk, so that the finished file can take its place in one step."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".callwheel-") as folder:
        yield Path(folder, path.name)


def sync(path: Path) -> None:
    file = os.open(path, os.O_RDONLY)
    try:
        os.fsync(file)
    finally:
        os.close(file)


def put_in_place(draft: Path, store: Path) -> None:
    """The old side files go first: SQLite would apply them to the new database, and damage it."""
    sync(draft)
    give_to_router(draft, store)
    for path in side_files(store):
        path.unlink(missing_ok=True)
    draft.replace(store)
    sync(store.parent)


def create(store: Path) -> None:
    """With SQLite's header in it from the start, so that an empty file always means lost data."""
    with draft_beside(store) as draft:
        with closing(sqlite3.connect(draft)) as database:
            database.execute("VACUUM")
        put_in_place(draft, store)


def unused_name(path: Path, label: str) -> Path:
    """Such as callwheel.db.replaced-20270104-093000."""
    stem = f"{path}.{label}-{time.strftime('%Y%m%d-%H%M%S')}"
    names = (Path(f"{stem}-{serial}" if serial > 1 else stem) for serial in count(1))
    return next(name for name in names if not name.exists())


def keep_side_files(store: Path) -> None:
    """SQLite deletes them as it closes, and a user who may not write in the folder cannot open the store without."""
    for path in side_files(store):
        with suppress(OSError):
            path.touch(exist_ok=False)
            give_to_router(path, store)
