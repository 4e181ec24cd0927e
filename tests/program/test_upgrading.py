"""A store that the released commit wrote keeps everything. A new migration should need no change here."""

import json
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import Boolean, Column, Double, MetaData, Table, Text

from callwheel.cli.offline import Offline
from callwheel.history.reading import disconnect, read
from callwheel.problem import Problem
from callwheel.store import summing
from callwheel.store.database import Database
from callwheel.store.engines import engine_of
from callwheel.store.formats import FORMATS
from callwheel.store.place import Postgres
from tests.program.command import callwheel
from tests.released import stores

BOOKKEEPING = {"alembic_version", "leader", "errands"}
SUMS = {"summed", "call_hours", "ring_hours", "state_hours"}
"""A migration may empty these, since the router makes them again. The reports show whether they are right."""
ACCOUNTS = "list_users", "list_tokens"
"""These take the store's lock and migrate it, as every command for users and tokens does."""


class Released:
    def __init__(self, folder, store):
        self.store, self.file = store, folder / "callwheel.yaml"
        self.facts = stores.load(store)
        self.use(store)

    def use(self, store):
        rest = {"pbx": {"lab": {"secret": "unused"}}, "store": str(store) if isinstance(store, Path) else store.url}
        self.file.write_text(json.dumps(self.facts["site"] | rest))

    def ask(self, operation, arguments):
        offline = Offline(self.file)
        offline.now = lambda: self.facts["asked_at"]
        try:
            return offline.ask(operation, arguments)
        finally:
            disconnect(offline.site.store)

    def check_answers(self, without=()):
        for operation, arguments, then in self.facts["answers"]:
            if operation not in without:
                assert_still_says(self.ask(operation, arguments), then, f"{operation} {arguments}")

    def run(self, *words):
        done = callwheel(*words, cwd=self.file.parent)
        assert done.returncode == 0, done.stderr
        return done.stdout


@pytest.fixture
def released(tmp_path, store):
    return Released(tmp_path, store)


def assert_still_says(now, then, where):
    """An answer may gain fields, and `why` may reword the sentences that it makes up as it is asked."""
    if isinstance(then, dict):
        for key in then.keys() - ({"text", "details", "summary"} if where.startswith("why") else set()):
            assert_still_says(now[key], then[key], f"{where} {key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_still_says(*pair, f"{where} {index}")
    else:
        assert now == (pytest.approx(then, abs=0.002) if isinstance(then, float) else then), where


def rows_of(store):
    engine, found = engine_of(store, reading=True), MetaData()
    with engine.connect() as connection:
        found.reflect(connection)
        rows = {
            name: [dict(row) for row in connection.execute(table.select()).mappings()]
            for name, table in found.tables.items()
        }
    engine.dispose()
    return rows


def assert_keeps(store, before, but):
    """Every old row is there, with the same value in each of its old columns."""
    after = rows_of(store)
    for name in before.keys() - but:
        assert before[name], f"the released store has no row in {name}"
        kept = [{column: row[column] for column in before[name][0]} for row in after[name]]
        assert sorted(kept, key=repr) == sorted(before[name], key=repr), name


def test_migrating_keeps_every_row_and_every_answer(released):
    before = rows_of(released.store)
    with closing(Database(released.store)) as database:
        contents = database.read()
    assert rows_of(released.store)["alembic_version"] == [{"version_num": FORMATS[-1]}]
    assert_keeps(released.store, before, but=BOOKKEEPING | SUMS)
    assert [call.origin.caller for call in contents.saved.calls] == ["07700900001"]
    released.check_answers()

    with closing(Database(released.store)) as database:
        while database.change(summing.sum_an_hour, released.facts["asked_at"] // 3600 * 3600):
            pass
    released.check_answers()


def test_the_history_is_read_without_migrating_the_store(released):
    before = rows_of(released.store)
    released.check_answers(without=ACCOUNTS)
    assert "+447700900004" in released.run("calls")
    assert "Call " in released.run("why", "07700900002")
    assert rows_of(released.store) == before


def test_a_backup_made_before_the_upgrade_is_one_that_the_released_version_can_use(released, tmp_path):
    before = rows_of(released.store)
    released.run("backup", "backup.db")
    assert rows_of(released.store) == before
    assert rows_of(tmp_path / "backup.db").keys() - {"site_file"} == before.keys()
    for callback in before["callbacks"]:  # A backup holds none as pending.
        del callback["outcome"], callback["ended_at"]
    assert_keeps(tmp_path / "backup.db", before, but={"leader", "errands"})
    released.use(tmp_path / "backup.db")
    released.check_answers()


def test_a_copy_to_the_other_database_is_migrated_and_its_source_is_not(released, tmp_path, postgres):
    before = rows_of(released.store)
    copy = Postgres(postgres.new_database()) if isinstance(released.store, Path) else tmp_path / "copy.db"
    released.run("store", "copy", getattr(copy, "url", copy))
    assert rows_of(released.store)["alembic_version"] == before["alembic_version"]
    assert_keeps(copy, before, but=BOOKKEEPING | SUMS)
    released.use(copy)
    released.check_answers()


def test_a_table_or_column_that_only_a_later_format_has_reads_as_empty(released, monkeypatch):
    later = MetaData()
    extra = Column("needed", Double, nullable=False), Column("flag", Boolean, nullable=False), Column("maybe", Text)
    wider = Table("logins", later, Column("agent", Text), *extra)
    new = Table("newer", later, Column("name", Text, nullable=False))
    monkeypatch.setattr("callwheel.store.tables.metadata", later)

    def question(connection):
        return [connection.execute(table.select()).all() for table in (wider, new)]

    for _ in range(2):  # The same connection is used again.
        assert read(released.store, question) == [[("hot", 0, False, None)], []]
    disconnect(released.store)


def test_the_history_of_a_newer_store_is_refused_and_not_misread(released):
    with engine_of(released.store).begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = 'later'")
    with pytest.raises(Problem, match="newer Callwheel"):
        released.ask("list_calls", {})
