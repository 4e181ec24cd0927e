import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import create_engine

from callwheel.lab.processes import until
from callwheel.store import tables
from callwheel.store.database import Database, StoreError
from callwheel.store.rows import ConfirmationRecord
from callwheel.store.store import Store
from engine.claims import OfferId, Origin
from engine.commands import (
    CallRecord,
    CountRecord,
    MarkRecord,
    OfferRecord,
    RestRecord,
    StickyExpired,
    StickyRecord,
    SwitchRecord,
)
from engine.reasons import Rule, because
from engine.words import Rest, Result


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.db"


def test_the_migrations_make_the_tables_that_the_code_expects(path):
    Database(path).close()
    with create_engine(f"sqlite:///{path}").connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


async def test_what_is_kept_comes_back(path):
    origin = Origin("+442079460000", None, "pbx", "", "x'); DROP TABLE calls; --", "1.1", "1.0")
    memory = [MarkRecord("f", "g", "0101", "a"), CountRecord("f", "g", 3600, 2), StickyRecord("f", "555", "a", 7.5)]
    call, rest = CallRecord("open", origin, "f", "g", 1.5, 1), RestRecord("a", Rest.WRAPUP, 9)
    offer = OfferRecord(OfferId("open", 2, "a"), "g", 2.5, because(Rule.ON_RECORD, "why"), 3.5)
    with closing(Database(path)) as database:
        store = Store(database)
        for record in (SwitchRecord("a", True), SwitchRecord("b", False), StickyRecord("f", "556", "a", 1)):
            store.keep(record)
        await store.commit()
        for record in (*memory, call, offer, rest, StickyExpired("f", "556"), SwitchRecord("b", True)):
            store.keep(record)
        store.keep(call._replace(id="ended", ended_at=4, result=Result.FULL))
        await store.commit(SwitchRecord("a", False), ConfirmationRecord("pbx", "a", None))
    with closing(Database(path)) as database:
        saved, confirmations, *_ = database.read()
    assert (saved.decisions, saved.memory, saved.rests, saved.calls, saved.offers) == (
        [SwitchRecord("a", False)],
        memory,
        [rest],
        [call],
        [offer],
    )
    assert confirmations == [("pbx", "a", None, None)]


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('9999')", "newer Callwheel"),
        ("CREATE TABLE astdb (key, value)", "some other program's database"),
    ],
)
def test_a_store_that_is_not_ours_to_open_is_left_untouched(path, script, said):
    with closing(sqlite3.connect(path)) as other:
        other.executescript(script)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=said):
        Database(path)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_named(path):
    path.write_text("agents: {}\n" * 100)
    with pytest.raises(StoreError, match="cannot be opened: file is not a database"):
        Database(path)


async def test_the_buffer_is_bounded_and_drops_only_the_oldest_history(path, monkeypatch):
    monkeypatch.setattr("callwheel.store.store.MAX_UNWRITTEN", 10)
    monkeypatch.setattr("callwheel.store.database.LOCK_WAIT", 0)
    with closing(Database(path)) as database, closing(sqlite3.connect(path, isolation_level=None)) as intruder:
        store = Store(database)
        intruder.execute("BEGIN IMMEDIATE")
        store.keep(SwitchRecord("a", False))
        for number in range(25):
            store.keep(CallRecord(f"{number:02}", Origin("1"), "f", None, number))
        with pytest.raises(StoreError):
            await store.commit(SwitchRecord("refused", False))
        assert store.trouble.endswith("database is locked; 15 records of calls were dropped")
        intruder.execute("ROLLBACK")
        await store.flush()
        saved = database.read().saved
    assert (saved.decisions, sorted(call.arrived_at for call in saved.calls), store.trouble) == (
        [SwitchRecord("a", False)],
        [*range(15, 25)],
        None,
    )


async def test_a_slow_disk_holds_up_nobody_who_keeps_a_record(path):
    writing, may_finish = threading.Event(), threading.Event()
    with closing(Database(path)) as database:
        write = database.write
        database.write = lambda records: (writing.set(), may_finish.wait(30), write(records))
        store = Store(database)
        store.keep(SwitchRecord("a", True))
        flushing = asyncio.create_task(store.flush())
        await until(writing.is_set, "the write to begin")
        store.keep(SwitchRecord("a", False))
        assert not flushing.done()
        may_finish.set()
        await flushing
        await store.flush()
        assert database.read()[0].decisions == [SwitchRecord("a", False)]
