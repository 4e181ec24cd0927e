"""With no router, one agent gets one ring, however many callers look for an agent at the same instant."""

import signal
from collections import Counter

import pytest

from asterisk_conf import channel
from callwheel.lab.phones import Ring
from callwheel.lab.processes import until
from tests.sip.conftest import NUMBER, always_on_both, on_both

EVERY_KIND = {
    "a": {},
    "b": {"dial": "Local/102@agents/n", "state": "hint:102@phones"},
    "c": {"capacity": 2},
    "d": {"dial": "PJSIP/104@trunk", "confirm": False},
}
CAPACITIES = {"a": 1, "b": 1, "c": 2, "d": 1}
LINES = sum(CAPACITIES.values())


def dial_at_once(site, how_many):
    return [site.phones.dial(NUMBER, f"07700900{100 + serial}") for serial in range(how_many)]


def rings_of(site):
    return Counter(ring.agent for ring in site.phones.rings)


async def until_served(site, calls, how_many):
    await until(lambda: sum(bool(site.talk_of(call)) for call in calls) >= how_many, f"{how_many} talks", 30)


async def channels(site):
    return (await site.stage.console.ask("Status"))[1:]


async def until_looked(site, call, times=3):
    """The fallback looks for an agent for a waiting caller once a second, and then waits again."""

    async def where():
        listed = await channels(site)
        [name] = [one["Channel"] for one in listed if one["CallerIDName"] == call.id and one["Context"] == "callwheel"]
        return await site.stage.console.read("CALLWHEEL_RESUME", name)

    seen = set()

    async def looked():
        seen.add(await where())
        return len(seen) > times or call.rings

    await until(looked, "the fallback to look for an agent")


@always_on_both
async def test_freed_agents_get_one_ring_for_each_line_with_24_callers_waiting(start, monkeypatch):
    monkeypatch.setattr(channel, "GRACE", 1)
    site = await start("abcd", agents=EVERY_KIND, waiting=100)
    calls = dial_at_once(site, LINES + 24)
    await until_served(site, calls, LINES)
    await until(lambda: all(call.answered for call in calls), "the others to wait")
    await site.stage.router.stop()
    for turn in range(2, 5):
        for ring in list(site.phones.rings):
            ring.drop()
        await until_served(site, calls, turn * LINES)
        await until_looked(site, next(call for call in calls if not call.rings), times=1)
        assert rings_of(site) == {agent: turn * lines for agent, lines in CAPACITIES.items()}


@on_both
async def test_callers_who_come_at_once_and_may_not_wait_fill_every_line_and_no_more(start):
    site = await start("abcd", agents=EVERY_KIND | {"c": {"capacity": 6}}, waiting=0)
    await site.do("the router dies")
    calls = dial_at_once(site, 12)
    await until(lambda: all(site.talk_of(call) or call.result for call in calls), "every call to be decided")
    assert rings_of(site) == CAPACITIES | {"c": 6}
    assert [call.result for call in calls if not call.rings] == ["unavailable"] * 3


async def with_silent_phones(lab, _stack):
    """They ring without saying so, like a mobile app that has yet to wake up."""
    with (lab.folder / "phones/etc/extensions.conf").open("a") as file:
        file.write("\n[ringing](+)\nexten => _10[12],1,UserEvent(ring)\n same => n,Wait(86400)\n")


@on_both
@pytest.mark.parametrize("first_rung_by", ["the router", pytest.param("the fallback", marks=pytest.mark.thorough)])
async def test_a_phone_that_has_yet_to_say_that_it_rings_is_not_rung_again(start, first_rung_by):
    site = await start("ab", agents=EVERY_KIND, ring="1m", prepare=with_silent_phones)
    await site.do("a and b do not answer")
    if first_rung_by == "the fallback":
        await site.stage.router.stop()
    for caller in ("07700900001", "07700900002"):
        await site.stage.place(NUMBER, caller)
    await site.stage.router.stop()
    await until_looked(site, await site.stage.place(NUMBER, "07700900003"))
    assert rings_of(site) == {"a": 1, "b": 1}


@on_both
@pytest.mark.parametrize(
    "agent",
    ["a", pytest.param("b", marks=pytest.mark.thorough), pytest.param("d", marks=pytest.mark.thorough), "e"],
    ids=["a phone", "behind a Local channel", "a mobile", "unwatched behind a Local channel"],
)
async def test_no_caller_holds_an_agent_who_is_done_with_them(start, agent):
    unwatched = {"e": {"dial": "Local/105@agents/n"}}
    site = await start("abcde", agents=EVERY_KIND | unwatched, fallback={"agents": [agent]})
    await site.stage.router.stop()
    first = await site.stage.place(NUMBER, "07700900001")
    await until(lambda: first.answered, "the first talk")
    listed = await channels(site)
    if agent == "d":
        # A mobile cannot transfer, so the caller is moved by a switchboard.
        [caller] = [one["Channel"] for one in listed if one["Context"] == "callwheel"]
        await site.stage.console.ask("Redirect", Channel=caller, Context="phones", Exten="outside", Priority="1")
    else:
        site.line(agent).transfer("103")
    await until(lambda: first.rings[0].ended, "the caller to be moved on")
    second = await site.stage.place(NUMBER, "07700900002")
    await until(lambda: site.talk_of(second), "the agent to be rung for the next caller", 5)
    assert not first.ended


OWN_H_EXTENSION = """
[from-trunk](+)
exten => h,1,Set(GLOBAL(GROUPS_AT_THE_END)=[${GROUP_LIST()}])
"""


async def test_a_caller_who_hangs_up_gives_up_their_reservation_before_your_own_h_extension_runs(start):
    site = await start("a", dialplan=OWN_H_EXTENSION)
    await site.do("the router dies; alice dials; expect alice to talk to a; alice hangs up")
    assert await until(lambda: site.stage.console.read("GROUPS_AT_THE_END"), "the h extension") == "[]"


@on_both
async def test_an_unwatched_agent_stays_busy_when_their_local_channel_is_optimised_away(start):
    site = await start("a", agents={"a": {"dial": "Local/101@agents"}})
    await site.do("alice dials; expect alice to talk to a")
    for line in (site.line("a"), site.call_of("alice")):
        line.act("speak")

    async def optimised():
        return not any(one["Channel"].startswith("Local/") for one in await channels(site))

    await until(optimised, "the Local channel to go")
    await site.stage.router.stop()
    await until_looked(site, await site.stage.place(NUMBER, "07700900002"), times=1)
    assert rings_of(site) == {"a": 1}


async def test_an_agent_is_busy_if_any_of_their_devices_is(start):
    async def two_more_devices(lab, _stack):
        lab.rehearsal.data["agents"]["a"]["state"] = "PJSIP/101&Custom:meeting&hint:102@phones"
        lab.write_site()

    site = await start("ab", prepare=two_more_devices, fallback={"agents": ["a"]}, waiting=0)
    await site.stage.router.stop()

    async def is_rung():
        call = await site.stage.place(NUMBER, "07700900001")
        return call.result != "unavailable"

    async def hint_is(state):
        return await site.stage.console.read("EXTENSION_STATE(102@phones)") == state

    own_call = await site.stage.make_busy("b")
    await until(lambda: hint_is("INUSE"), "the hint to be busy")
    assert not await is_rung()
    await own_call.hang_up()
    await until(lambda: hint_is("NOT_INUSE"), "the hint to be idle")
    await site.stage.console.ask("Setvar", Variable="DEVICE_STATE(Custom:meeting)", Value="BUSY")
    assert not await is_rung()
    await site.stage.console.ask("Setvar", Variable="DEVICE_STATE(Custom:meeting)", Value="NOT_INUSE")
    assert await is_rung()


@on_both
async def test_a_ring_that_the_router_chose_reserves_a_line_as_the_fallback_would(start):
    site = await start("a", agents={"a": {"capacity": 2}})
    await site.do("alice dials; bob dials")
    callers = [one["Channel"] for one in await channels(site) if one["Context"] == "callwheel"]
    held = [(await site.stage.console.read(f"GROUP({channel.RESERVATIONS})", name)).split("~") for name in callers]
    assert sorted((agent, line) for agent, line, _ in held) == [("a", "0"), ("a", "1")]
    now = int(await site.stage.console.read("EPOCH"))
    assert all(abs(now - int(second)) < 30 for *_, second in held)


@on_both
async def test_nobody_is_rung_twice_at_once_while_routers_die_and_return(start, monkeypatch):
    monkeypatch.setattr(channel, "GRACE", 0)
    site = await start("abcd", agents=EVERY_KIND, waiting=100)
    surplus = []

    def look(line):
        if isinstance(line, Ring) and not line.answered and not line.ended:
            in_use = [one for one in site.phones.lines_of(line.agent) if not one.is_hanging_up]
            surplus.extend(in_use[CAPACITIES[line.agent] :])

    site.phones.on_change = look
    site.set_habit("abcd", answer_after=0.1, talk=0.4)
    calls = dial_at_once(site, 20)
    for stop in (signal.SIGKILL, signal.SIGTERM):
        calls += dial_at_once(site, LINES)
        await site.stage.router.stop(stop)
        calls += dial_at_once(site, LINES)
        await until_served(site, calls, min(len(calls), len(site.phones.rings) + LINES))
        await site.stage.start_router()
    await until_served(site, calls, len(calls))
    assert [ring.agent for ring in surplus] == []
    assert {bool(call.hunted) for call in calls} == {True, False}
