"""Who counts as free, and how agents are switched."""

import pytest

from callwheel.lab.processes import until
from tests.sip.conftest import NUMBER, always_on_both, on_both

HINTED = {"a": {"dial": "Local/101@agents/n", "state": "hint:101@phones"}}


async def set_state(site, device, state):
    await site.stage.console.ask("Setvar", Variable=f"DEVICE_STATE({device})", Value=state)


async def mirrored(site, agent):
    return await site.stage.console.read(f"DEVICE_STATE(Custom:callwheel-{agent})")


@always_on_both
@pytest.mark.parametrize("agents", [{}, HINTED], ids=["device", "hint"])
async def test_an_agent_who_is_busy_ringing_or_unregistered_gets_no_offer(start, agents):
    site = await start("ab", agents=agents, waiting=0)
    await site.do("b is OFF; a is busy; alice dials; expect alice to get full; a hangs up; expect a to be free")
    site.set_habit("a", answer_after=None)
    colleague = site.phones.dial("101", agent="b")
    await site.stage.until_state("a", "busy")
    assert (await site.stage.place(NUMBER, "07700900002")).result == "full"
    await colleague.hang_up()
    await site.do("expect a to ring; a is unplugged; carol dials; expect carol to get full")
    await site.do("a is plugged in; dave dials; expect a to ring")


@pytest.mark.parametrize("state", ["BUSY", "ONHOLD"])
async def test_do_not_disturb_and_hold_are_seen_through_the_hint(start, state):
    site = await start(agents=HINTED)
    await set_state(site, "Custom:dnd-101", state)
    await site.stage.until_state("a", "busy")
    assert (await site.stage.place(NUMBER, "07700900001")).rings[0].agent == "b"


@on_both
@pytest.mark.parametrize("context", ["phones", "patterned"])
async def test_a_hint_keeps_updating_after_a_dialplan_reload(start, context):
    site = await start(agents=HINTED, dialplan="[patterned]\nexten => _1XX,hint,PJSIP/${EXTEN}\n")
    site.stage.rehearsal.data["agents"]["a"]["state"] = f"hint:101@{context}"
    await site.stage.reload()
    await site.stage.console.command("dialplan reload")
    site.phones.dial("outside", agent="a")
    await site.stage.until_state("a", "busy", seconds=4)
    await site.line("a").hang_up()
    await site.stage.until_state("a", "free", seconds=4)


async def test_a_misspelt_device_is_named_in_the_log(start):
    site = await start()
    site.stage.rehearsal.data["agents"]["a"]["state"] = "PJSIP/1O1"
    await site.stage.reload()
    assert await site.stage.states("a") == {"a": "unreachable"}
    await until(lambda: any(line.get("device") == "PJSIP/1O1" for line in site.stage.router_log()), "the warning")


@always_on_both
async def test_feature_codes_switch_the_agent_and_say_so(start):
    site = await start()
    for code, state, sound in (
        ("*62", "off", "agent-loggedoff"),
        ("*63", "free", "agent-loginok"),
        ("*63", "off", "agent-loggedoff"),
        ("*61", "free", "agent-loginok"),
    ):
        call = site.phones.dial(code, agent="b")

        async def playing(sound=sound):
            return f"Playback!{sound}!" in await site.stage.console.command("core show channels concise")

        await until(playing, sound)
        await until(lambda call=call: call.answered, "the code to be answered")
        await call.hang_up()
        await site.stage.until_state("b", state)
    assert "does not exist" not in site.stage.pbx.log.read_text()


async def test_feature_codes_can_be_changed_and_go_by_endpoint_not_caller_id(start):
    site = await start(top={"codes": {"off": "*20"}})
    site.phones.dial("*20", "101", agent="b")
    await site.stage.until_state("b", "off")
    assert await site.stage.states("a") == {"a": "free"}


async def test_feature_codes_follow_a_reload_and_turn_strangers_away(start):
    site = await start()
    await site.do("a is deleted")
    data = site.stage.rehearsal.data
    data["agents"]["z"] = data["agents"].pop("b")
    data["groups"]["team"]["agents"] = ["z", "c"]
    await site.stage.reload()
    stranger = site.phones.dial("*62", agent="a")
    await until(lambda: stranger.answered, "the stranger to be told")
    site.phones.dial("*62", agent="b")
    await site.stage.until_state("z", "off")
    assert await mirrored(site, "a") == "NOT_INUSE"


@on_both
async def test_the_switch_is_mirrored_both_ways(start):
    site = await start()
    for on in (False, True, False, True, False):
        await site.stage.ask("switch", agent="a", on=on)
    await set_state(site, "Custom:callwheel-b", "UNAVAILABLE")
    await site.stage.until_state("b", "off")
    assert (await mirrored(site, "a"), await site.stage.states("a")) == ("UNAVAILABLE", {"a": "off"})
    await site.do("alice dials; expect c to ring; bob dials; expect bob to wait")
    await set_state(site, "Custom:callwheel-a", "NOT_INUSE")
    await site.do("expect bob to talk to a")


async def test_a_state_that_is_neither_on_nor_off_is_put_right(start):
    site = await start()
    await site.do("a is OFF")
    await set_state(site, "Custom:callwheel-a", "INUSE")

    async def restored():
        return await mirrored(site, "a") == "UNAVAILABLE"

    await until(restored, "the router to restore the switch")
    assert await site.stage.states("a") == {"a": "off"}
