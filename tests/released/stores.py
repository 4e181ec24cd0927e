"""Puts a store that the released commit made into a new database. See make_stores.py."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg

HERE = Path(__file__).parent


def load(store):
    """Returns its site and secrets, and what the released program answered at the time `asked_at`."""
    name = "sqlite" if isinstance(store, Path) else "postgres"
    dump = (HERE / f"{name}.sql").read_text()
    if isinstance(store, Path):
        with closing(sqlite3.connect(store)) as database:
            database.executescript(f"{dump}PRAGMA journal_mode = WAL;")
    else:
        with psycopg.connect(store.url) as database:
            database.execute(dump)
    return json.loads((HERE / f"{name}.json").read_text())
