"""How rings and talks end, and what the router makes of it."""

from itertools import pairwise

import pytest

from callwheel.lab.processes import until
from tests.sip.conftest import NUMBER, always_on_both, on_both

MOBILE = {"number": "07700900123", "dial": "PJSIP/07700900123@trunk"}
WAYS_TO_DIAL = pytest.mark.parametrize("dial", ["PJSIP/101", "Local/101@agents", "Local/101@agents/n"])


@on_both
@pytest.mark.parametrize("refusal", [486, 480, 603, 302])
async def test_a_refused_ring_falls_through_and_cools_down(start, refusal):
    site = await start(cooldown="1m")
    site.set_habit("a", **({"answer_after": None} if refusal == 302 else {"reject": refusal}))
    call = await site.stage.place(NUMBER, "07700900001")
    if refusal == 302:
        call.rings[0].transfer("103")
    await site.do("expect a, b to ring; expect a to be cooldown; expect b to be talking; expect nobody to ring")


async def test_a_lone_agents_retries_are_spaced_by_the_cool_down(start):
    site = await start("a", cooldown="500ms")
    await site.do("a rejects calls; alice dials; expect a to ring 3 times; alice hangs up")
    await site.ended("alice")
    offers = site.stage.history("SELECT * FROM offers ORDER BY ring")
    assert all(later["offered_at"] - earlier["ended_at"] >= 0.5 for earlier, later in pairwise(offers))


@always_on_both
async def test_a_ring_that_the_caller_ends_is_not_missed(start):
    site = await start(cooldown="1m")
    await site.do("a does not answer; alice dials; alice hangs up; expect a to be free")
    assert (await site.ended("alice"))["result"] == "abandoned"
    assert await site.outcomes("alice") == [("a", "cancelled")]


@on_both
async def test_an_agent_who_cannot_be_watched_is_held_by_the_leg_alone(start):
    site = await start("a", agents={"a": MOBILE | {"confirm": False}})
    await site.do("alice dials; bob dials; expect bob to wait; alice hangs up; expect bob to talk to a")


@always_on_both
async def test_a_mobile_confirms_with_a_key(start):
    site = await start("a", agents={"a": MOBILE}, sticky="1d")
    await site.do("alice dials; expect alice to talk to a; alice hangs up")
    assert (await site.outcomes("alice"), site.sticky()) == ([("a", "talked")], ["a"])


@pytest.mark.parametrize("then", ["nothing", "another key", "a hang-up"])
async def test_a_mobile_that_answers_without_the_key_has_not_talked(start, then):
    site = await start("ab", agents={"a": MOBILE, "b": {"number": "07700900124"}}, sticky="1d")
    await site.do("a is on voicemail; alice dials")
    line = site.line("a")
    await until(lambda: line.answered, "the mailbox to answer")
    assert not site.call_of("alice").answered
    if then == "another key":
        line.act("keyw2")
    elif then == "a hang-up":
        line.drop()
    await site.do("expect alice to talk to b; alice hangs up")
    assert (await site.outcomes("alice"), site.sticky()) == ([("a", "refused"), ("b", "talked")], ["b"])


@on_both
async def test_a_caller_who_leaves_between_answer_and_bridge_has_not_talked(start):
    site = await start("ab", agents={"a": MOBILE, "b": {"number": "07700900124"}}, sticky="1d", cooldown="1m")
    await site.do("a is on voicemail; alice dials")
    line = site.line("a")
    await until(lambda: line.answered, "the mobile to answer")
    await site.call_of("alice").hang_up()
    line.act("keyw1")
    await site.do("expect a to be free; expect a to ring; expect nobody to ring")
    assert ((await site.ended("alice"))["result"], site.sticky()) == ("abandoned", [])


async def optimised_away(site, dial):
    async def gone():
        return ";1" not in await site.stage.console.command("core show channels concise")

    if dial == "Local/101@agents":
        site.line("a").act("speak")
        await until(gone, "the Local channel to be optimised away")


async def freed_while_c_talks_on(site):
    await site.stage.until_state("a", "wrapup")
    await site.stage.until_state("c", "busy")
    await site.stage.until_state("a", "free")
    assert not site.call_of("alice").ended
    assert await site.outcomes("alice") == [("a", "talked")]


@on_both
@WAYS_TO_DIAL
async def test_a_blind_transfer_frees_the_agent(start, dial):
    site = await start(agents={"a": {"dial": dial, "wrapup": "1s"}})
    await site.do("alice dials; expect alice to talk to a")
    await optimised_away(site, dial)
    await site.do("expect a to be talking")
    site.line("a").transfer("103")
    await freed_while_c_talks_on(site)


@WAYS_TO_DIAL
async def test_an_attended_transfer_frees_the_agent(start, dial):
    site = await start(agents={"a": {"dial": dial, "wrapup": "1s"}})
    await site.do("alice dials; expect alice to talk to a")
    await optimised_away(site, dial)
    await site.transfer_attended(site.line("a"), "103")
    await freed_while_c_talks_on(site)


async def test_the_end_of_a_transferred_call_leaves_the_agent_on_their_newer_one(start):
    site = await start("ac", agents={"a": {"dial": "Local/101@agents/n"}})
    await site.do("alice dials; expect alice to talk to a")
    site.line("a").transfer("102")
    await site.stage.until_state("c", "busy")
    await site.stage.until_state("a", "free")
    await site.stage.place(NUMBER, "07700900002")
    await site.stage.until_state("a", "talking")
    await site.call_of("alice").hang_up()
    await site.stage.until_state("c", "free")
    assert await site.stage.states("a") == {"a": "talking"}


@on_both
@WAYS_TO_DIAL
async def test_a_pickup_frees_the_agent_without_credit(start, dial):
    site = await start(agents={"a": {"dial": dial, "wrapup": "1m"}}, sticky="1d", cooldown="1m")
    await site.do("a does not answer; alice dials")
    site.phones.dial("pickup-101", agent="c")
    await until(lambda: site.call_of("alice").answered, "c to pick up")
    await site.stage.until_state("a", "free")
    await site.call_of("alice").hang_up()
    record = await site.ended("alice")
    assert (record["result"], record["agent"], site.sticky()) == ("answered", None, [])
    assert await site.outcomes("alice") in ([("a", "picked_up")], [("a", "cancelled")])


async def test_an_agent_whose_device_never_changes_is_free_when_the_leg_ends(start):
    site = await start("a")
    site.stage.rehearsal.data["agents"]["a"]["state"] = "Custom:never-set"
    await site.stage.reload()
    await site.do("alice dials; bob dials; expect bob to wait; a hangs up; expect bob to talk to a")
