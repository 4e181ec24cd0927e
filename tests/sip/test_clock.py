"""Steps of the router's wall clock, during real calls. Asterisk's is left alone, unless a test says otherwise."""

import signal
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from callwheel.lab.processes import until
from tests.faketime import FakeClock
from tests.sip.test_while_waiting import CALLBACK, CUSTOMER, ask_for_a_callback, stands_in

HOUR, YEAR = 3600, 365 * 86400


@pytest.fixture
def clock(tmp_path):
    return FakeClock(tmp_path)


async def set_clock(site, clock, offset):
    """Returns once the router has followed."""
    clock.set(offset)

    async def has_followed():
        return abs((await site.stage.ask("board"))["now"] - clock.now()) < 60

    await until(has_followed, "the router to follow the clock")


def as_if_on_another_machine(site):
    """While the router is stopped. It can then learn nothing from the monotonic clock."""
    with closing(sqlite3.connect(site.stage.folder / "callwheel.db")) as store, store:
        if store.execute("SELECT 1 FROM sqlite_master WHERE name = 'clock'").fetchone():
            store.execute("UPDATE clock SET boot = 'another'")


async def test_ten_minutes_forward_on_a_machine_with_both_the_router_and_asterisk_sends_nobody_away(start, clock):
    async def both(lab, _stack):
        clock.control(lab.router)
        clock.control(lab.pbx)

    site = await start("a", prepare=both)
    began = time.monotonic()
    await site.do("alice dials; bob dials; carol dials")
    await set_clock(site, clock, 600)
    await site.do("wait 2s; expect 2 waiting; a hangs up; expect bob to talk to a")
    await site.do("a hangs up; expect carol to talk to a")
    bob = await site.ended("bob")
    assert 0 < bob["answered_at"] - bob["arrived_at"] < time.monotonic() - began


async def test_ten_minutes_forward_sends_nobody_away_and_stretches_no_wait_or_talk(start, clock):
    site = await start("a", prepare=clock.prepare)
    began = time.monotonic()
    await site.do("alice dials; bob dials; carol dials")
    await set_clock(site, clock, 600)
    await site.do("dave dials; expect 3 waiting; a hangs up; expect bob to talk to a")
    await set_clock(site, clock, -HOUR)
    await site.do("a hangs up; expect carol to talk to a; a hangs up; expect dave to talk to a; everyone hangs up")
    calls = [await site.ended(caller) for caller in ("alice", "bob", "carol", "dave")]
    in_all = time.monotonic() - began
    for call in calls:
        assert call["arrived_at"] <= call["answered_at"] <= call["ended_at"] <= call["arrived_at"] + in_all
    await until(lambda: sum(line[3].startswith("COMPLETE") for line in site.queue_log()) == 4, "queue_log")
    assert [line[3] for line in site.queue_log()].count("CONNECT") == 4
    lengths = [int(value) for line in site.queue_log() if line[3].startswith("COMPLETE") for value in line[4:6]]
    assert 0 <= min(lengths) <= max(lengths) <= in_all


@pytest.mark.parametrize("same_machine", [True, False])
@pytest.mark.parametrize("offset", [600, pytest.param(-600, marks=pytest.mark.thorough)])
async def test_a_step_while_the_router_is_stopped_keeps_the_callers_and_their_order(start, clock, offset, same_machine):
    site = await start("a", prepare=clock.prepare)
    await site.do("a is busy; alice dials; bob dials")
    await site.stage.router.stop(signal.SIGTERM)
    if not same_machine:
        as_if_on_another_machine(site)
    clock.set(offset)
    await site.do("the router returns; carol dials; expect 3 waiting")
    for caller in ("alice", "bob", "carol"):
        await site.do(f"a hangs up; expect {caller} to talk to a")


@pytest.mark.parametrize("corrected", ["running", "stopped", pytest.param("elsewhere", marks=pytest.mark.thorough)])
async def test_an_hour_fast_corrected_and_a_restart_holds_nobody_in_wrap_up(start, clock, corrected):
    site = await start("a", agents={"a": {"wrapup": "2s"}}, prepare=clock.prepare)
    await set_clock(site, clock, HOUR)
    await site.do("alice dials; expect alice to talk to a; a hangs up")
    await site.ended("alice")
    if corrected == "running":
        clock.set(0)
        await site.stage.place("999", "someone")  # Any call makes the router look at the clock.
    await site.stage.router.stop(signal.SIGTERM)
    if corrected == "elsewhere":
        as_if_on_another_machine(site)
    clock.set(0)
    await site.do("the router returns; bob dials; expect bob to talk to a")


async def test_a_talk_that_ends_while_the_router_is_stopped_and_its_clock_is_stepped_keeps_its_length(start, clock):
    site = await start("a", prepare=clock.prepare)
    began = time.monotonic()
    await site.do("alice dials; expect alice to talk to a")
    await site.stage.router.stop(signal.SIGTERM)
    await site.call_of("alice").hang_up()
    clock.set(HOUR)
    await site.stage.start_router()
    call = await site.ended("alice")
    assert call["result"] == "answered"
    assert 0 <= call["ended_at"] - call["answered_at"] <= time.monotonic() - began


async def test_opening_hours_follow_the_clock_both_ways(start, clock):
    hour = datetime.now(UTC).hour
    around_now = f"{(hour - 2) % 24:02}:00-{(hour + 3) % 24:02}:00"
    top = {"timezone": "UTC", "schedules": {"day": {"weekly": {"mon-sun": around_now}}}}
    site = await start("a", hours="day", top=top, prepare=clock.prepare)
    await site.do("a is busy; alice dials")
    clock.set(9 * HOUR)
    await site.do("bob dials; expect bob to get closed")
    clock.set(0)
    await site.do("carol dials; expect 2 waiting; a hangs up; expect alice to talk to a")
    query = "SELECT id FROM calls WHERE result = 'closed' AND arrived_at BETWEEN ? AND ?"
    await until(lambda: site.stage.history(query, site.stage.began, clock.now()), "bob's call to get its true time")


@pytest.mark.parametrize("same_machine", [True, False])
async def test_a_clock_that_is_a_year_fast_deletes_only_history_that_was_due(start, clock, same_machine):
    site = await start(top={"retention": "90d"}, prepare=clock.prepare)
    await site.do("alice dials; alice hangs up")
    await site.ended("alice")
    await set_clock(site, clock, YEAR)
    await site.stage.router.stop(signal.SIGTERM)
    with closing(sqlite3.connect(site.stage.folder / "callwheel.db")) as store, store:
        store.executescript("""
            CREATE TEMP TABLE old AS SELECT * FROM calls LIMIT 1;
            UPDATE old SET id = 'old', agent = 'old', arrived_at = arrived_at - 1e7, ended_at = ended_at - 1e7;
            INSERT INTO calls SELECT * FROM old;
        """)
    if not same_machine:
        as_if_on_another_machine(site)
        clock.set(2 * YEAR)
    await site.do("the router returns")  # It prunes as it starts.

    def kept():
        return [row["agent"] for row in site.stage.history("SELECT agent FROM calls")]

    await until(lambda: "old" not in kept(), "the old call to go")
    assert kept() == ["a"]


async def test_a_callback_and_a_sticky_pair_outlast_a_year_forward_and_a_restart(start, clock):
    site = await start("a", callback=CALLBACK, sticky="1d", prepare=clock.prepare)
    played = await site.listen()
    await site.do("07700900002 dials")
    await ask_for_a_callback(site, played)
    await set_clock(site, clock, YEAR)
    await site.stage.restart_router(signal.SIGTERM)
    await stands_in(site)
    assert site.sticky() == ["a"]
    await site.line("a").hang_up()
    await until(lambda: site.phones.lines_of(CUSTOMER), "the customer's phone to ring")


async def test_a_jump_to_the_time_for_logging_out_empties_no_desk(start, clock):
    closing_time = (time.time() // HOUR + 5) * HOUR
    at = f"{datetime.fromtimestamp(closing_time, UTC):%H:%M}"
    top = {"timezone": "UTC", "desks": ["201", "202"], "logout": {"at": [at], "unreachable": "1s"}}
    hot = {name: {"hotdesk": True} for name in "ab"}
    site = await start("ab", agents=hot, top=top, prepare=clock.prepare)
    await site.do("a logs in at 201; b logs in at 202")
    await set_clock(site, clock, closing_time - time.time())
    await site.phones.console.ask("PJSIPUnregister", Registration="202")
    await site.do("expect b to be logged_out; expect a to be free")
