"""Every call reaches the history once, with its true result and times, however long the router was away."""

import asyncio
import signal
import sqlite3
import time
from contextlib import closing
from urllib.parse import quote

import pytest

from asterisk_conf import journal
from callwheel.lab.processes import until
from tests.program.command import callwheel
from tests.sip.conftest import NUMBER, always_on_both, on_both
from tests.sip.test_dialplan import OWN_CONTEXT, disguised
from tests.sip.test_legs import MOBILE, optimised_away
from tests.sip.test_while_waiting import CALLBACK, CUSTOMER, ask_for_a_callback, outcome, stands_in

CLOSE = 0.7
"""Seconds by which the PBX's time for something may differ from a phone's, on a loaded machine."""


def by_the_wall(moment):
    """The phones keep monotonic time."""
    return pytest.approx(moment + time.time() - time.monotonic(), abs=CLOSE)


async def notes(site):
    return (await site.stage.console.command(f"database show {journal.FAMILY}")).count(f"/{journal.FAMILY}/")


async def emptied(site):
    async def empty():
        return not await notes(site)

    await until(empty, "the journal to be emptied")


async def logged(site, record, last):
    def events():
        return [line[3] for line in site.queue_log() if line[0] == record["uniqueid"]]

    await until(lambda: last in events(), f"{last} in queue_log")
    return events()


@always_on_both
async def test_calls_that_the_fallback_handled_reach_the_history_queue_log_and_unreached_list(start):
    site = await start("ab", sticky="1d")
    await site.do("the router dies; a rejects calls; alice dials; expect alice to talk to b")
    talk = site.line("b")
    await site.do("a is busy; bob dials; expect bob to wait; bob hangs up; wait 1500ms; b hangs up")
    await site.do("carol dials 02079460999; expect carol to get unknown_number; wait 1500ms; the router returns")

    alice, bob = await site.ended("alice"), await site.ended("bob")
    assert (alice["result"], alice["agent"], alice["flow"], alice["group"]) == ("answered", "b", "main", "team")
    assert (alice["number"], alice["caller"]) == ("+442079460000", site.call_of("alice").caller)
    assert alice["arrived_at"] == by_the_wall(site.call_of("alice").began_at)
    assert (alice["answered_at"], alice["ended_at"]) == (by_the_wall(talk.answered_at), by_the_wall(talk.ended_at))
    assert await site.outcomes("alice") == [("a", "refused"), ("b", "talked")]
    assert (bob["result"], bob["ended_at"]) == ("abandoned", by_the_wall(site.call_of("bob").ended_at))
    carol = await site.ended("carol")
    assert (carol["result"], carol["reason"]) == ("unknown_number", "no flow has the number +442079460999")
    assert site.sticky() == ["b"]
    assert [row["id"] for row in (await site.stage.ask("report_unreached"))["rows"]] == [bob["id"]]
    assert await logged(site, alice, "COMPLETEAGENT") == ["ENTERQUEUE", "RINGNOANSWER", "CONNECT", "COMPLETEAGENT"]
    assert await logged(site, bob, "ABANDON") == ["ENTERQUEUE", "ABANDON"]
    await emptied(site)

    await site.do("the router restarts")
    assert len(site.stage.history("SELECT 1 FROM calls")) == 3
    assert [tuple(row) for row in site.stage.history("SELECT calls FROM tallies WHERE agent = 'b'")] == [(1,)]


@on_both
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
async def test_a_talk_and_a_wait_that_end_in_an_outage_keep_their_true_lengths(start, stop):
    site = await start("a", agents={"a": {"wrapup": "1500ms"}})
    await site.do("alice dials; expect alice to talk to a; bob dials; expect bob to wait")
    talk = site.line("a")
    await until(lambda: len(site.stage.history("SELECT 1 FROM calls")) == 2, "the calls to be on record")
    await site.stage.router.stop(stop)
    await site.do("bob hangs up; alice hangs up; wait 2s; the router returns")

    alice, bob = await site.ended("alice"), await site.ended("bob")
    assert (alice["result"], alice["ended_at"]) == ("answered", by_the_wall(talk.ended_at))
    assert (bob["result"], bob["ended_at"]) == ("abandoned", by_the_wall(site.call_of("bob").ended_at))
    assert await site.stage.states("a") == {"a": "free"}, "the wrap-up ran out during the outage"
    [(calls, talked)] = site.stage.history("SELECT calls, talk FROM tallies")
    assert (calls, talked) == (1, pytest.approx(talk.ended_at - talk.answered_at, abs=CLOSE))
    [row] = (await site.stage.ask("report_agents"))["rows"]
    assert row["talking"] == pytest.approx(talked, abs=1)
    assert await logged(site, alice, "COMPLETECALLER") == ["ENTERQUEUE", "CONNECT", "COMPLETECALLER"]


@on_both
@pytest.mark.parametrize("strategy", ["in_order", "ring_all"])
async def test_a_ring_that_is_answered_and_ends_in_an_outage_is_a_talk(start, strategy):
    site = await start("ab", group={"strategy": strategy})
    await site.do("a and b do not answer; alice dials; expect a to be ringing; the router dies")
    talk = site.line("a")
    talk.act("answer")
    await site.do("expect alice to talk to a; wait 1s; a hangs up; wait 1s; the router returns")
    alice = await site.ended("alice")
    assert (alice["result"], alice["agent"]) == ("answered", "a")
    assert (alice["answered_at"], alice["ended_at"]) == (by_the_wall(talk.answered_at), by_the_wall(talk.ended_at))
    assert sorted(await site.outcomes("alice")) == [("a", "talked"), *[("b", "cancelled")] * (strategy == "ring_all")]


@on_both
async def test_a_talk_that_outlasts_the_outage_has_its_true_beginning(start):
    site = await start("ab")
    await site.do("the router dies; a rejects calls; alice dials; expect alice to talk to b")
    talk = site.line("b")
    await site.do("wait 1500ms; the router returns; expect b to be talking; b hangs up")
    alice = await site.ended("alice")
    [row] = [row for row in (await site.stage.ask("report_agents"))["rows"] if row["agent"] == "b"]
    assert row["talking"] == pytest.approx(talk.ended_at - talk.answered_at, abs=1)
    assert alice["arrived_at"] == by_the_wall(site.call_of("alice").began_at)
    assert (alice["answered_at"], alice["group"]) == (by_the_wall(talk.answered_at), "team")
    assert await site.outcomes("alice") == [("a", "refused"), ("b", "talked")]
    assert sorted(await logged(site, alice, "COMPLETEAGENT")) == [
        *("COMPLETEAGENT", "CONNECT", "ENTERQUEUE", "RINGNOANSWER")
    ]


@on_both
async def test_the_end_of_a_call_that_died_with_asterisk_is_unknown_and_in_no_average(start):
    site = await start("ab")
    await site.do("alice dials; wait 1s; alice hangs up; bob dials; expect bob to talk to b; the router dies")
    await site.do("carol dials; expect carol to talk to a; dave dials; expect dave to wait")
    database = site.stage.folder / "pbx/db/astdb.sqlite3"

    def saved():
        with closing(sqlite3.connect(database)) as astdb:
            return len(astdb.execute("SELECT 1 FROM astdb WHERE key LIKE '%-wait'").fetchall()) == 2

    await until(saved, "Asterisk to save its database")
    await site.stage.pbx.stop()
    await site.stage.start_pbx()
    await site.stage.start_router()

    alice, *others = [await site.ended(name) for name in ("alice", "bob", "carol", "dave")]
    assert [(one["result"], one["agent"], one["ended_at"]) for one in others] == [
        *(("answered", "b", None), ("answered", "a", None), ("lost", None, None))
    ]
    listed = {row["id"]: row for row in (await site.stage.ask("list_calls"))["rows"]}
    assert (listed[others[0]["id"]]["talk"], listed[others[2]["id"]]["wait"]) == (None, None)
    total = (await site.stage.ask("report_calls"))["total"]
    assert (total["offered"], total["answered"]) == (4, 3)
    assert total["average_talk"] == round(alice["ended_at"] - alice["answered_at"], 1)
    for record in others:
        assert "not known" in str(await site.stage.ask("why_call", call=record["id"]))
    await site.stage.restart_router()
    assert (await site.stage.ask("report_calls"))["total"] == total


@on_both
async def test_each_way_of_dialling_an_agent_gives_the_true_talk_in_an_outage(start):
    ways = {"a": {"dial": "Local/101@agents"}, "b": {"dial": "Local/102@agents/n"}, "c": MOBILE}
    site = await start(agents=ways)
    await site.do("the router dies")
    talks = {}
    for caller, agent in (("alice", "a"), ("bob", "b"), ("carol", "c")):
        await site.do(f"{caller} dials; expect {caller} to talk to {agent}")
        await until(lambda caller=caller: site.call_of(caller).answered, "the talk")
        await optimised_away(site, ways[agent]["dial"])
        talks[caller] = site.line(agent)
    await site.do("wait 1500ms; a hangs up; bob hangs up; c hangs up; wait 1500ms; the router returns")
    for caller, talk in talks.items():
        record = await site.ended(caller)
        assert (record["agent"], record["ended_at"]) == (talk.agent, by_the_wall(talk.ended_at))


@on_both
async def test_each_way_in_which_a_call_ends_unanswered_is_recorded_in_an_outage(start):
    site = await start("a", dialplan=OWN_CONTEXT % 1, max_wait="1s")
    flows = site.stage.rehearsal.data["flows"]
    flows["first"] = {"groups": ["team"], "waiting": 0, "then": {"unavailable": {"flow": "main"}}}
    await site.stage.reload()
    await site.do("the router dies; a does not answer; alice dials; alice hangs up; bob dials 555")
    await until(lambda: site.call_of("bob").result, "the admin's own timeout")
    await site.call_of("bob").hang_up()
    await site.do("a is busy; carol dials first; expect carol to get unavailable; the router returns")
    assert [(await site.ended(name))["result"] for name in ("alice", "bob")] == ["abandoned", "timeout"]
    assert await site.outcomes("alice") == await site.outcomes("bob") == [("a", "cancelled")]
    query = "SELECT flow, result FROM calls WHERE caller_name = ? ORDER BY arrived_at"
    hops = [tuple(row) for row in site.stage.history(query, site.call_of("carol").id)]
    assert hops == [("first", "unavailable"), ("main", "unavailable")]


@on_both
async def test_a_callers_text_stays_text_and_a_withheld_number_stays_withheld_in_an_outage(start):
    name = 'Zoë, "x"\t|~(${SHELL(id)}\n\n) rnt'
    site = await start("a", sticky="1d", dialplan=disguised("name", f"${{URIDECODE({quote(name, safe='')})}}"))
    await site.do("the router dies")
    for number, withheld in (("555", False), (NUMBER, True)):
        call = site.phones.dial(number, "07700900001" if withheld else "07700900002", withheld=withheld)
        await until(lambda call=call: call.answered and site.phones.lines_of("a"), "the talk")
        await call.hang_up()
        await until(lambda: not site.phones.lines_of("a"), "a's phone to hang up")
    await site.do("the router returns")
    assert (await site.ended(call))["identity"] is None
    [(stored, identity)] = site.stage.history("SELECT caller_name, identity FROM calls WHERE number = '555'")
    assert ("".join(stored.split()), identity) == ("".join(name.split()), "+447700900002")
    assert len(site.sticky()) == 1


@on_both
async def test_a_callback_that_talks_through_an_outage_is_one_talk(start):
    site = await start("a", callback=CALLBACK)
    played = await site.listen()
    await site.do("alice dials")
    await ask_for_a_callback(site, played)
    await stands_in(site)
    site.set_habit("a", answer_after=None)
    await site.line("a").hang_up()
    await until(lambda: site.phones.lines_of("a"), "the callback to ring")
    await site.stage.router.stop()
    talk = site.line("a")
    talk.act("answer")
    await until(lambda: any(line.answered for line in site.phones.lines_of(CUSTOMER)), "the customer to answer")
    await site.do("wait 1s; a hangs up; wait 1s; the router returns")
    assert await outcome(site) == ("reached", 1)
    query = "SELECT agent, ended_at FROM calls WHERE callback AND result IS NOT NULL"
    [record] = await until(lambda: site.stage.history(query), "the callback's record")
    assert tuple(record) == ("a", by_the_wall(talk.ended_at))
    listed = await asyncio.to_thread(callwheel, "calls", "-c", site.stage.file)
    assert listed.stdout.count("(calling back)") == listed.stdout.count("answered (calling back)") == 1


async def test_notes_stay_until_the_store_has_committed_their_call(start):
    site = await start("a")
    await site.do("the router dies; alice dials; expect alice to talk to a; alice hangs up")
    with closing(sqlite3.connect(site.stage.folder / "callwheel.db")) as store:
        store.execute("CREATE TRIGGER full BEFORE INSERT ON calls BEGIN SELECT RAISE(ABORT, 'disk full'); END")
        await site.do("the router returns")
        await until(lambda: "disk full" in site.stage.router.log.read_text(), "the write to fail")
        await site.do("the router dies")
        assert await notes(site) == 4
        store.execute("DROP TRIGGER full")
    await site.do("the router returns")
    assert (await site.ended("alice"))["agent"] == "a"
    await emptied(site)


async def test_the_journal_is_read_while_status_warns_that_the_store_was_lost(start):
    site = await start("a")
    await site.do("the router dies; alice dials; expect alice to talk to a; alice hangs up")
    for suffix in ("", "-wal", "-shm"):
        (site.stage.folder / f"callwheel.db{suffix}").unlink(missing_ok=True)
    await site.do("the router returns")
    assert (await site.stage.ask("status"))["warnings"]
    assert (await site.ended("alice"))["agent"] == "a"
    await emptied(site)


async def test_a_long_journal_is_read_in_pages_and_one_past_its_limit_gives_a_warning(start):
    site = await start("a")
    await site.do("the router dies; alice dials; expect alice to talk to a")
    began = time.time() - 9000
    for number in range(900):
        entered = f"{began + 10 * number:.6f}"
        note = f"{began + 10 * number + 4},abandoned~~0,@1.{number}~{entered}~0~main@~~||0|,,main,,0,1.{number},1,7,Zoë"
        await site.stage.console.ask("DBPut", Family=journal.FAMILY, Key=f"{entered}.{number}-end", Val=note)
    await site.stage.console.ask("DBPut", Family=journal.FAMILY, Key="1.1-end", Val="cut sh")
    await site.stage.console.command(f"database put {journal.SIZE.replace('/', ' ')} {journal.MOST_NOTES}")
    past_the_limit = await site.stage.place(NUMBER, "07700900002")
    await past_the_limit.hang_up()
    assert await notes(site) == 903
    await site.do("the router returns")

    async def warned():
        return "reached its limit" in str((await site.stage.ask("status"))["warnings"])

    await until(warned, "the warning", 30)
    query = "SELECT count(*), round(sum(ended_at - arrived_at)) FROM calls WHERE caller_name = 'Zoë'"
    assert tuple(site.stage.history(query)[0]) == (900, 3600)
    assert await notes(site) == 2, "those of the call that is still talking"
    await site.do("the router dies; alice hangs up; the router returns")
    assert (await site.ended("alice"))["ended_at"] == by_the_wall(site.call_of("alice").ended_at)
