"""A whole router with no PBX, whose wall clock is stepped."""

import asyncio
import time
from contextlib import asynccontextmanager, closing
from unittest.mock import AsyncMock, Mock

import pytest

from ami_bridge.session import Session
from callwheel.assembly import Assembly
from callwheel.clock import Clock
from callwheel.config import load
from callwheel.routing.term import Term
from callwheel.store.database import Database
from callwheel.store.holders import AGENT
from callwheel.store.records import UserRecord
from engine.claims import OfferId, Origin
from engine.commands import CallRecord, OfferRecord, OverrideRecord
from engine.events import Decided

YEAR = 365 * 86400
SITE = """
pbx: {main: {secret: a-secret-of-some-length}}
agents: {a: {number: 101}}
groups: {team: {agents: [a]}}
schedules: {day: {weekly: {mon: 09:00-17:00}}}
flows: {main: {groups: team}}
"""


@pytest.fixture
def set_clock(monkeypatch):
    true_time = time.time
    return lambda offset: monkeypatch.setattr(time, "time", lambda: true_time() + offset)


@pytest.fixture
def running(tmp_path, store):
    (path := tmp_path / "site.yaml").write_text(SITE)

    @asynccontextmanager
    async def running():
        with closing(Database(store)) as database:
            parts = Assembly(path, load(path), database, database.read(), Term(), None)
            yield parts
            await parts.close()

    return running


@pytest.mark.parametrize("by", [YEAR, -YEAR])
async def test_sessions_lockouts_and_overrides_keep_the_time_that_they_have_left(running, set_clock, by):
    def time_left(parts):
        [session] = parts.accounts.tokens.values()
        ends = session.expires_at, parts.pins.of("a").locked_until, parts.floor.overrides["day"].until
        assert parts.now() == pytest.approx(time.time(), abs=1)
        return [end - parts.now() for end in ends]

    expected = pytest.approx([7200, 900, 3600], abs=120)
    async with running() as parts:
        await parts.accounts.save(user := UserRecord("boss", "", "admin", "", None), None)
        secret = await parts.accounts.issue(user, "", 7200, is_session=True)
        await parts.pins.set("a", "4321")
        for _ in range(5):
            await parts.pins.check("a", "0000")
            parts.accounts.attempts.begin("boss", "192.0.2.1")
        parts.router.tell(Decided(OverrideRecord("day", True, parts.now(), parts.now() + 3600)))
        set_clock(by)
        parts.router.check_clock()
        assert time_left(parts) == expected
        assert parts.accounts.attempts.begin("boss", "192.0.2.1") == pytest.approx(900, abs=120)
    for offset in (by, 3 * by, 0):
        set_clock(offset)
        async with running() as parts:
            assert time_left(parts) == expected
            assert parts.accounts.holder(secret)


async def test_an_id_that_changed_hands_under_a_fast_clock_is_the_new_persons_once_that_is_corrected(
    running, set_clock
):
    async with running() as parts:
        set_clock(YEAR)
        parts.router.check_clock()
        leaver = parts.tenures.put(parts.tenures.latest(AGENT, "a")._replace(until=parts.now()))
        parts.tenures.hand_over(leaver, parts.now(), to=None)
        set_clock(0)
        parts.router.check_clock()
        assert parts.holders.label(AGENT, "a", parts.now()) == "a"
    async with running() as parts:
        assert [parts.holders.label(AGENT, "a", parts.now() - ago) for ago in (0, 600)] == ["a", "a~1"]


async def test_a_step_waits_for_a_change_that_is_being_committed(running, set_clock):
    async with running() as parts:
        await parts.accounts.save(user := UserRecord("boss", "", "admin", "", None), None)
        issuing = asyncio.create_task(parts.accounts.issue(user, "", 7200, is_session=True))
        await asyncio.sleep(0)
        set_clock(YEAR)
        parts.router.check_clock()
        secret = await issuing
        parts.router.check_clock()
        assert parts.now() == pytest.approx(time.time(), abs=1)
        assert parts.accounts.holder(secret)


async def test_a_call_that_waits_for_the_journal_moves_with_the_clock(running, set_clock):
    async with running() as parts:
        held = parts.router.provisional
        held.holds_back(CallRecord("1", Origin("main"), "main", None, parts.now(), provisional=True))
        held.holds_back(OfferRecord(offer := OfferId("1", 1, "a"), None, parts.now(), (), provisional=True))
        set_clock(YEAR)
        parts.router.check_clock()
        call = held.calls["1"]
        assert [call.record.arrived_at, call.offers[offer].offered_at] == pytest.approx([time.time()] * 2, abs=120)


async def test_a_list_of_channels_is_dated_by_the_clock_as_it_is_when_the_list_is_used(monkeypatch):
    """Or after a step back, every call that is newer than the list would be taken for lost."""
    monkeypatch.setattr("ami_bridge.session.IN_FLIGHT", 0)
    clock, survey = Clock(), Mock()
    session = Session(Mock(), Mock(now=clock))
    session.fence = Mock()
    session._survey = AsyncMock(side_effect=lambda: clock.step(-YEAR) or survey)
    await session.reconcile()
    assert survey.conclude.call_args.args[0] <= clock()
