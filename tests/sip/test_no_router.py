"""The plain hunt, and routers that die, freeze and return."""

import asyncio
import signal
import sqlite3
from contextlib import closing

import pytest

from asterisk_conf.channel import FIRST_SEEN
from callwheel.lab.processes import until
from tests.sip.conftest import NUMBER, always_on_both, on_both
from tests.sip.test_legs import MOBILE, WAYS_TO_DIAL


async def impostor(site, serve):
    """Something else answers on the dead router's port."""
    await site.do("the router dies")
    return await asyncio.start_server(serve, *site.stage.layout.agi)


@always_on_both
@pytest.mark.parametrize("fault", ["refused", "frozen", "killed in mid-request"])
async def test_a_new_caller_is_connected_by_the_hunt(start, fault):
    site = await start()
    if fault == "refused":
        await site.do("the router dies")
    else:
        site.stage.router.signal(signal.SIGSTOP)
    call = site.phones.dial(NUMBER, "07700900001")
    if fault == "killed in mid-request":

        async def asking():
            return "!AGI!" in await site.stage.console.command("core show channels concise")

        await until(asking, "the request")
        await site.stage.router.stop()
    await until(lambda: call.answered and call.hunted, "the hunt to connect the caller")
    assert [agent for agent, _ in call.hunted] == [ring.agent for ring in call.rings] == ["a"]


@on_both
async def test_the_hunt_starts_with_each_agent_in_turn_and_skips_busy_and_off_ones(start):
    hinted = {"dial": "Local/103@agents/n", "state": "hint:103@phones"}
    site = await start("abcde", agents={"c": hinted})
    await site.do("e is unplugged; the router dies; 4 short calls to +442079460000; expect a, b, c, d to ring")
    await site.do("a dials *62; b and c are busy; 3 short calls to main; expect d to ring 3 times")


async def test_the_hunt_keeps_a_cascades_order_and_alternates_fair_groups(start):
    groups = {"groups": {"A": {"agents": ["a", "b"]}, "B": {"agents": ["c", "d"]}}}
    flows = {"flows": {"main": {"groups": ["A", "B"]}, "even": {"groups": ["A", "B"], "distribution": "fair"}}}
    site = await start("abcd", top=groups | flows)
    await site.do("the router dies; 4 short calls to even; expect a, c, b, d to ring")
    await site.do("3 callers dial main; expect a, b, c to ring")


async def test_the_hunt_asks_mobiles_to_confirm_and_knows_when_they_are_on_its_calls(start):
    site = await start("ab", agents={"a": MOBILE, "b": {"number": "07700900124"}}, waiting=0)
    await site.do("alice dials; expect alice to talk to a; the router dies")
    await site.do("2 short calls to main; expect b to ring 2 times; alice hangs up")
    await site.do("a is on voicemail; bob dials")
    await until(lambda: site.line("a").answered, "the mailbox")
    site.line("a").act("keyw2")
    await site.do("expect bob to talk to b")


@on_both
async def test_with_no_room_the_hunt_goes_round_once(start):
    site = await start("ab", waiting=0)
    await site.do("the router dies; a and b reject calls; alice dials; expect alice to get unavailable")
    await site.do("expect a, b to ring; expect nobody to ring; bob dials 02079460999; expect bob to get unknown_number")
    assert not site.call_of("alice").answered


@always_on_both
async def test_the_hunt_holds_callers_with_music_until_an_agent_is_free_or_max_wait(start):
    site = await start("a", max_wait="4s")
    await site.do("the router dies; alice dials; bob dials; expect bob to wait; a hangs up; expect bob to talk to a")
    await site.do("carol dials; expect carol to wait; expect carol to get unavailable")


async def test_a_flow_may_state_its_own_list_and_limit_and_the_lists_follow_a_reload(start):
    site = await start()
    flow = site.stage.rehearsal.data["flows"]["main"]
    flow |= {"fallback": {"agents": ["c"], "limit": "1s"}, "numbers": ["02079460005"]}
    await site.stage.reload()
    await site.do("the router dies; alice dials 02079460005; expect alice to talk to c")
    await site.do("bob dials 00442079460005; expect bob to get unavailable within 5s; expect nobody to ring")


async def test_a_pbx_that_no_router_has_reached_hunts_by_the_included_file(start):
    site = await start()
    await site.do("the router dies")
    await site.stage.console.command("database deltree callwheel")
    await site.do("a dials *62; alice dials; expect alice to talk to b")


async def test_a_router_that_closes_without_a_word_does_not_get_the_last_agent_dialled_again(start):
    site = await start(ring="2s")
    await site.do("a does not answer; alice dials")
    async with await impostor(site, lambda _reader, writer: writer.close()):
        await site.do("expect a, b to ring; expect alice to talk to b")


async def test_the_hunt_tries_the_router_between_rings_and_the_router_learns_its_legs(start):
    site = await start(ring="1m")
    await site.do("the router dies; a does not answer; alice dials; the router returns; expect a to be ringing")
    site.line("a").drop("17")
    await site.do("expect alice to talk to b; expect a to be cooldown; alice hangs up")
    assert len(site.call_of("alice").hunted) == 1
    assert await site.outcomes("alice") == [("a", "refused"), ("b", "talked")]


async def test_feature_codes_used_meanwhile_are_taken_up(start):
    site = await start()
    await site.do("b is OFF; the router dies; a dials *62; b dials *61; the router returns")
    await site.do("expect a to be off; expect b to be free; the router restarts; expect a to be off")


async def test_asterisks_first_second_is_not_taken_for_the_time_before_a_restart(start):
    site = await start()
    first_seen = float(await site.stage.console.read(FIRST_SEEN))
    await site.do("the router dies; a dials *62")
    with closing(sqlite3.connect(site.stage.folder / "callwheel.db")) as store, store:
        store.execute("UPDATE confirmations SET is_on = 1, unsettled_since = ?", [first_seen - 50])
    await site.stage.console.ask("Setvar", Variable=FIRST_SEEN, Value=str(first_seen - 51))
    await site.do("the router returns; expect a to be off")


@on_both
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
async def test_a_restart_drops_no_talking_ringing_or_waiting_call_and_keeps_the_order(start, stop):
    site = await start("ab", agents={"a": MOBILE | {"number": 1, "confirm": False}}, ring="1m")
    waiting = ["carol", "dave", "erin", "frank"]
    await site.do("b does not answer; alice dials; bob dials; " + "; ".join(f"{name} dials" for name in waiting))
    await site.stage.router.stop(stop)
    await site.do("b answers; expect bob to talk to b; bob hangs up")
    assert all(site.is_waiting(site.call_of(name)) for name in waiting)
    await site.do("the router returns; expect a to be talking")
    for name in waiting:
        await site.do(f"expect {name} to talk to b; b hangs up")
    assert not site.call_of("alice").ended
    await site.do("alice hangs up; expect a to be free")
    assert (await site.ended("alice"))["result"] == "answered"


@WAYS_TO_DIAL
async def test_a_returning_router_follows_a_talk_to_its_end(start, dial):
    site = await start(agents={"a": {"dial": dial, "wrapup": "1m"}})
    await site.do("alice dials; expect alice to talk to a")
    site.line("a").act("speak")
    await site.do("the router dies; the router returns; expect a to be talking")
    site.line("a").transfer("103")
    await site.stage.until_state("a", "wrapup")


async def test_a_thawed_router_learns_what_the_hunt_did_meanwhile(start):
    site = await start("a")
    await site.do("a is busy; alice dials")
    site.stage.router.signal(signal.SIGSTOP)
    await site.line("a").hang_up()
    hunted = await site.stage.place(NUMBER, "07700900002")
    site.stage.router.signal(signal.SIGCONT)
    await site.stage.until_state("a", "talking")
    await site.stage.until_ready()
    await site.do("expect a to ring; expect alice to wait; expect nobody to ring")
    await hunted.hang_up()
    await site.do("expect alice to talk to a")


async def test_callers_who_were_waiting_are_hunted_once_the_router_has_stayed_away(start):
    site = await start("a")
    await site.do("a is busy; alice dials; the router dies; a hangs up; bob dials; expect bob to talk to a")
    await site.do("bob hangs up; expect alice to wait; expect alice to talk to a within 45s")
    await until(lambda: site.call_of("alice").hunted, "the hunt to say so")
