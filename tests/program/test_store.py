import asyncio
import re
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from callwheel.lab.processes import until
from callwheel.store import tables
from callwheel.store.copying import COPIED
from callwheel.store.database import Database
from callwheel.store.engines import StoreError, engine_of
from callwheel.store.locks import AdvisoryLock
from callwheel.store.place import Postgres
from callwheel.store.records import ConfirmationRecord
from callwheel.store.store import Store
from callwheel.store.unfinished import OUTBOXES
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
from tests.program.command import callwheel


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.db"


def test_the_migrations_make_the_tables_that_the_code_expects(store):
    Database(store).close()
    with engine_of(store).connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


async def test_what_is_kept_comes_back(store):
    path = store
    origin = Origin("+442079460000", None, "pbx", "", "x'); DROP TABLE calls; --", "1.1", "1.0")
    memory = [MarkRecord("f", "g", "0101", "a"), CountRecord("f", "g", 3600, 2), StickyRecord("f", "555", "a", 7.5)]
    call, rest = CallRecord("open", origin, "f", "g", 1.5, 1), RestRecord("a", Rest.WRAPUP, 9)
    offer = OfferRecord(OfferId("open", 2, "a"), "g", 2.5, because(Rule.ON_RECORD, "why", "101|a|"), 3.5)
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


async def test_the_buffer_is_bounded_and_drops_only_the_oldest_history(store, monkeypatch):
    path, lock = store, "DELETE FROM summed" if isinstance(store, Path) else "LOCK switches"
    monkeypatch.setattr("callwheel.store.store.MAX_UNWRITTEN", 10)
    monkeypatch.setattr("callwheel.store.engines.LOCK_WAIT", 0.01)
    with closing(Database(path)) as database, engine_of(path).connect() as intruder:
        store = Store(database)
        intruder.exec_driver_sql(lock)
        store.keep(SwitchRecord("a", False))
        for number in range(25):
            store.keep(CallRecord(f"{number:02}", Origin("1"), "f", None, number))
        with pytest.raises(StoreError):
            await store.commit(SwitchRecord("refused", False))
        assert re.search("lock.*; 15 records of calls were dropped$", store.trouble)
        intruder.rollback()
        await store.flush()
        saved = database.read().saved
    assert (saved.decisions, sorted(call.arrived_at for call in saved.calls), store.trouble) == (
        [SwitchRecord("a", False)],
        [*range(15, 25)],
        None,
    )


async def test_a_slow_disk_holds_up_nobody_who_keeps_a_record(store):
    path = store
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


def test_a_store_is_one_routers_alone(store):
    with closing(Database(store)), pytest.raises(StoreError, match="another router") as refusal:
        Database(store)
    assert "hidden" not in str(refusal.value)


def test_an_earlier_leader_cannot_write_or_hold_up_the_next_from_mid_write(postgres):
    store = Postgres(postgres.new_database())
    with closing(Database(store, AdvisoryLock(store))) as old:

        def freeze(_connection):
            Database(store, AdvisoryLock(store)).close()

        with pytest.raises(StoreError):
            old.change(freeze)
        with pytest.raises(StoreError, match="another router leads now"):
            old.write([SwitchRecord("a", False)])


def test_a_site_moves_to_postgresql_and_back_whole(tmp_path, postgres):
    url = postgres.new_database()
    callwheel("init", cwd=tmp_path)
    samples = {"TEXT": "é ' %s", "DOUBLE": 1234567890.123456, "INTEGER": 7, "BOOLEAN": True}
    rows = {table: {column.name: samples[str(column.type)] for column in table.c} for table in COPIED}
    with closing(Database(tmp_path / "callwheel.db")) as database:
        database.change(lambda connection: [connection.execute(table.insert(), row) for table, row in rows.items()])
    assert f"Copied {len(rows)} rows" in callwheel("store", "copy", url, cwd=tmp_path).stdout
    assert "in use already" in callwheel("store", "copy", url, cwd=tmp_path).stderr
    with (tmp_path / "callwheel.yaml").open("a") as file:
        file.write(f"store: {url}\n")
    assert "hidden" not in callwheel("backup", "back.db", cwd=tmp_path).stdout
    with engine_of(tmp_path / "back.db").connect() as connection:
        backed_up = {table: [*map(dict, connection.execute(table.select()).mappings())] for table in COPIED}
    assert backed_up == {table: [] if table in OUTBOXES else [row] for table, row in rows.items()}
