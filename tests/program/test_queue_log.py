"""Which entries queue_log gets, and how they wait in the store. tests/sip/test_queue_log.py has them written."""

from contextlib import closing
from unittest.mock import Mock

import pytest

from callwheel.news.backlog import Backlog
from callwheel.news.queue_log import QueueLog
from callwheel.routing.router import Router
from callwheel.routing.term import Term
from callwheel.store.database import Database
from callwheel.store.records import QueueLogEntry
from callwheel.store.store import Store
from engine.claims import OfferId, Origin
from engine.commands import CallRecord, Entered, OfferRecord, SwitchRecord
from engine.restoring import Saved
from engine.words import Outcome, Result
from tests.program.test_simulation import write

CALL = CallRecord("1", Origin("main", caller="07700900001", uniqueid="1.1"), "main", "team", 100, first_position=1)
RING = OfferRecord(OfferId("1", 1, "a0"), "team", 103, ())
TALK = RING._replace(answered_at=105, leg="1.2")


@pytest.fixture
def database(store):
    with closing(Database(store)) as database:
        yield database


def saved(database):
    return [entry.data for entry, _ in database.read().queue_log]


def backlog_of(database, store, *data):
    backlog = Backlog("pbx", store, database.read().queue_log)
    for one in data:
        backlog.add(QueueLogEntry(data=one), "", cause=None)
    return backlog


@pytest.fixture
async def log(tmp_path):
    """The entries are left in the store, since no PBX is there."""
    with closing(Database(tmp_path / "store.db")) as database:
        store = Store(database)
        router = Router(write(tmp_path / "site.yaml", 1), Saved(), store.keep)
        queue_log = QueueLog(router, Mock(term=Term()), store, [])

        async def log(*news):
            for item in news:
                store.keep(item)
                queue_log.note(item)
            await store.flush()
            return [f"{entry.event} {entry.data}" for entry, _ in database.read().queue_log]

        log.follow = queue_log.follow
        yield log


async def test_a_length_that_cannot_be_known_is_an_empty_field(log):
    ended = CALL._replace(result=Result.ANSWERED, agent="a0", answered_at=105)
    talk = CALL, Entered(CALL), TALK, TALK._replace(outcome=Outcome.TALKED), ended
    assert await log(*talk) == ["ENTERQUEUE 1", "CONNECT 5|1.2|2", "COMPLETECALLER 5||1"]
    wait = CALL, RING._replace(outcome=Outcome.NO_ANSWER), CALL._replace(result=Result.LOST)
    assert (await log(*wait))[3:] == ["RINGNOANSWER ", "ABANDON |1|"]


async def test_a_missed_ring_may_come_after_its_call_has_ended(log):
    missed = RING._replace(outcome=Outcome.NO_ANSWER, ended_at=104)
    assert await log(missed) == []
    ended = CALL._replace(result=Result.ABANDONED, ended_at=110, last_position=1)
    assert await log(CALL, ended, missed) == ["ABANDON 1|1|10", "RINGNOANSWER 1000"]


async def test_turning_queue_log_off_drops_what_waits(log):
    assert await log(SwitchRecord("a0", False, "lunch")) == ["PAUSEALL lunch"]
    log.follow(False)
    assert await log() == []


async def test_an_entry_is_committed_with_its_cause_even_when_the_records_take_several_commits(database, monkeypatch):
    monkeypatch.setattr("callwheel.store.store.BATCH", 2)
    store = Store(database)
    backlog = backlog_of(database, store)
    for name in "01234":
        store.keep(call := CALL._replace(id=name))
        backlog.add(QueueLogEntry(call=name, data=name), "", call)
    for expected in ("01", "0123", "01234"):
        await store.commit()
        assert saved(database) == sorted(call.id for call in database.read().saved.calls) == list(expected)
    assert {caller for _, caller in database.read().queue_log} == {"07700900001"}


async def test_the_backlog_is_bounded_in_the_store_too(database, monkeypatch):
    monkeypatch.setattr("callwheel.news.backlog.MAX_ENTRIES", 3)
    store = Store(database)
    backlog = backlog_of(database, store, *"abc")
    await store.flush()
    for data in "defg":
        backlog.add(QueueLogEntry(data=data), "", cause=None)
    await store.flush()
    assert (saved(database), len(backlog), backlog.dropped) == (list("efg"), 3, 4)


async def test_a_bookmark_counts_only_for_the_entries_that_it_was_made_for(database):
    store = Store(database)
    first = backlog_of(database, store, *"abc")
    await store.flush()
    bookmark = first.bookmark_at(database.read().queue_log[1][0])

    second = backlog_of(database, Store(database), "d")  # Its store never commits anything.
    for foreign in ("", "0badcafe:99", "some text"):
        second.skip_to(foreign)
    assert len(second) == 4
    second.skip_to(bookmark)
    assert second.first.entry.data == "c"
    second.remove_through(second.first.entry.serial)

    third = backlog_of(database, Store(database), "e")
    third.skip_to(second.bookmark_at(second.first.entry))
    assert (len(third), third.first.entry.data) == (1, "e")
