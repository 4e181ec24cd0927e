"""`callwheel backup`: a consistent copy of the store, made beside the router and not by it."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from callwheel.problem import Problem


def back_up(store: Path, copy: Path) -> None:
    if copy.exists():
        raise Problem(f"{copy} exists already, and was left as it is: name a new file")
    if not store.exists():
        raise Problem(f"there is no store at {store} yet")
    try:
        with tempfile.TemporaryDirectory(dir=copy.parent) as folder:
            draft = Path(folder, copy.name)
            draft.touch(0o600)
            with closing(sqlite3.connect(f"{store.as_uri()}?mode=ro", uri=True)) as source:
                source.execute("VACUUM INTO ?", (str(draft),))
            with draft.open() as written:
                os.fsync(written)
            draft.rename(copy)
    except (OSError, sqlite3.Error) as error:
        raise Problem(f"{store} could not be copied to {copy}: {getattr(error, 'strerror', error)}") from None
