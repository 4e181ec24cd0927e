"""Strategies, tiers, skills, priorities, agents' controls and the dialplan's hooks, each by a SIP call."""

import wave

import pytest

from callwheel.lab.processes import until
from tests.sip.conftest import NUMBER, on_both
from tests.sip.test_legs import MOBILE
from tests.sip.test_router import run

ANSWERED_ELSEWHERE = "26"


async def test_each_strategy_that_rings_one_agent(start):
    strategies = ("longest_idle", "fewest_calls", "least_talk", "random", "weighted")
    groups = {name: {"agents": ["a", "b", "c"], "strategy": name} for name in strategies}
    groups["weighted"]["agents"] = [{"agent": "a", "weight": 3}, "b"]
    site = await start(top={"groups": groups, "flows": {name: {"groups": name} for name in strategies}})
    await site.do("alice dials longest_idle; 2 short calls to longest_idle; b is busy; 1 short call to longest_idle")
    await site.do(
        "expect a, b, c, c to ring; b hangs up; 1 short call to longest_idle; expect b to ring; alice hangs up"
    )
    await site.do("the router restarts; bob dials fewest_calls; expect a to ring; bob hangs up")
    await site.do("b is OFF; 1 short call to least_talk; expect c to ring; b is ON")
    await site.do("8 short calls to weighted")
    assert sorted(ring.agent for ring in site.unaccounted) == [*"aaaaaabb"]
    await site.do("3 callers dial random")
    assert {ring.agent for ring in site.unaccounted[8:]} == {*"abc"}


@on_both
async def test_ring_all_goes_to_the_first_to_confirm_and_the_rest_miss_nothing(start):
    site = await start(agents={"c": MOBILE}, group={"strategy": "ring_all"}, sticky="1d", cooldown="1m")
    site.set_habit("ab", answer_after=None)
    site.set_habit("c", confirms=False)
    call = await site.stage.place(NUMBER, "07700900001")
    await until(lambda: len(call.rings) == 3 and site.line("c").answered, "all to ring, and the mailbox to answer")
    others = site.line("a"), site.line("c")
    assert not call.answered
    site.line("b").act("answer")
    await until(lambda: all(line.ended for line in others), "the other rings to end")
    assert others[0].cause == ANSWERED_ELSEWHERE
    await site.do("expect b to be talking; expect a to be free; expect c to be free")
    await site.do("the router restarts; expect b to be talking; expect a to be free; b hangs up")
    assert sorted(await site.outcomes(call)) == [("a", "cancelled"), ("b", "talked"), ("c", "cancelled")]
    assert site.sticky() == ["b"]


async def test_ring_all_rings_on_past_a_refusal_and_a_restart(start):
    site = await start(group={"strategy": "ring_all"}, cooldown="1m")
    await site.do("a rejects calls; b and c do not answer; alice dials; expect a to be cooldown")
    await site.do("the router dies; the router returns; expect b to be ringing; c answers; expect alice to talk to c")
    await site.do("expect b to be free; expect c to be talking")


ASKING = """
[from-trunk](+)
exten => 555,1,Set(CALLWHEEL_SKILLS=Spanish:2, billing)
 same => n,Gosub(callwheel,s,1(main))
exten => 556,1,Set(CALLWHEEL_PRIORITY=9)
 same => n,Gosub(callwheel,s,1(main))
"""


@on_both
async def test_tiers_and_skills_widen_with_the_wait(start):
    site = await start(
        agents={"b": {"skills": {"spanish": 2, "billing": 1}}},
        group={"agents": ["a", "b", {"agent": "c", "tier": 2}], "tier_after": "2s"},
        dialplan=ASKING,
        relax=[{"after": "1500ms"}],
    )
    await site.do("alice dials 555; expect alice to talk to b; bob dials 555; expect bob to talk to a")
    await site.do("carol dials; expect carol to talk to c; everyone hangs up")
    for caller, least in (("bob", 1.5), ("carol", 2)):
        record = await site.ended(caller)
        assert record["answered_at"] - record["arrived_at"] >= least


async def test_priorities_order_the_line_and_survive_a_restart(start):
    site = await start("a", dialplan=ASKING, priority_callers={"+44 7700 900002": 5})
    await site.do("alice dials; bob dials; 07700900002 dials; dave dials 556; the router restarts")
    for caller in ("dave", "07700900002", "bob"):
        await site.do(f"a hangs up; expect {caller} to talk to a")


async def test_the_off_code_makes_an_automatic_pause_last(start):
    site = await start("a", auto_pause={"after": 1, "back_after": "1h"})
    await site.do("a rejects calls; alice dials; expect a to be off; a dials *62")
    await until(lambda: site.stage.history("SELECT * FROM switches WHERE NOT is_on AND until IS NULL"), "no end to it")


async def test_pauses_have_reasons_and_missed_rings_cause_one(start):
    site = await start(top={"reasons": {"1": "lunch"}}, auto_pause={"after": 2, "back_after": "2s"}, cooldown="0s")

    async def reasons():
        return [agent["reason"] for agent in (await site.stage.ask("status"))["agents"]]

    await run(site, "agent", "off", "b", "--reason", "training | day")
    await site.do("c dials *621; a rejects calls; alice dials; expect a to ring 2 times; expect a to be off")
    assert await reasons() == ["missed rings", "training | day", "lunch"]
    assert await site.stage.console.read("DEVICE_STATE(Custom:callwheel-a)") == "UNAVAILABLE"
    await site.do("a answers; the router restarts; expect alice to talk to a")
    assert await reasons() == ["", "training | day", "lunch"]
    await until(lambda: any(line[3] == "UNPAUSEALL" for line in site.queue_log()), "the last entry")
    assert [line[2:] for line in site.queue_log() if "PAUSE" in line[3]] == [
        ["PJSIP/102", "PAUSEALL", "training  day"],
        ["PJSIP/103", "PAUSEALL", "lunch"],
        ["PJSIP/101", "PAUSEALL", "missed rings"],
        ["PJSIP/101", "UNPAUSEALL", ""],
    ]


async def test_wrap_up_is_ended_or_extended_from_the_phone_or_the_shell(start):
    site = await start("a", agents={"a": {"wrapup": "1m"}})

    def until_when():
        return site.stage.history("SELECT until FROM rests")[0][0]

    assert (await run(site, "agent", "wrapup", "a")).stderr == "a is not in wrap-up\n"
    await site.do("alice dials; bob dials; carol dials; a hangs up")
    await site.ended("alice")
    first = until_when()
    await run(site, "agent", "wrapup", "a", "--extend", "30s")
    await site.do("a dials *49")
    await until(lambda: until_when() == pytest.approx(first + 90, abs=0.001), "both extensions")
    await site.do("a dials *64; expect bob to talk to a; a hangs up")
    await run(site, "agent", "wrapup", "a")
    await site.do("expect carol to talk to a")


@on_both
async def test_the_blf_hint_is_lit_while_the_agent_is_off(start):
    site = await start()

    async def lamp(wanted):
        reply = await site.stage.console.ask("ExtensionState", Exten="*63101", Context="phones")
        return reply[0]["StatusText"] == wanted

    await until(lambda: lamp("Idle"), "a dark lamp")
    await site.do("a is OFF")
    await until(lambda: lamp("InUse"), "the lamp to light")
    site.phones.dial("*63101", agent="a")
    await until(lambda: lamp("Idle"), "the key to switch a ON")


HOOKS = """
[from-trunk](+)
exten => 555,1,Goto(own,s,1)
[own]
exten => s,1,Gosub(callwheel,s,1(main))
exten => h,1,Set(WHO=${CALLWHEEL_AGENT} ${CALLWHEEL_GROUP})
 same => n,Set(CDR(userfield)=${CALLWHEEL_RESULT} ${WHO} ${CALLWHEEL_WAIT} ${CALLWHEEL_ID})
 same => n,UserEvent(lab,Result:${CDR(userfield)})
[connected]
exten => s,1,Set(GLOBAL(SEEN)=${CALLWHEEL_AGENT} ${CALLWHEEL_GROUP} ${CALLWHEEL_WAIT} ${CALLWHEEL_ID})
 same => n,Return()
"""


@pytest.mark.parametrize(("version", "how"), [("22", "equal"), ("16", "equal"), ("22", "ring_all"), ("22", "hunt")])
async def test_prefix_whisper_recording_options_subroutine_and_variables(start, how):
    async def with_cdrs(lab, _stack):
        cdrs = {
            "modules.conf": "load = cdr_csv.so\n",
            "cdr.conf": "[general]\nenable = yes\n[csv]\nloguserfield = yes\n",
        }
        lab.add_to_pbx(cdrs)
        (lab.folder / "pbx/log/cdr-csv").mkdir()

    prefix = "Sé, ${X} (1^2): "
    site = await start(
        "ab",
        group={"strategy": "equal" if how == "hunt" else how},
        dialplan=HOOKS,
        prepare=with_cdrs,
        prefix=prefix,
        whisper="beep",
        record="wav",
        dial_options="tS(900)",
    )
    site.stage.rehearsal.data["flows"]["main"]["on_connect"] = "connected"
    await site.stage.reload()
    played = await site.listen()
    site.set_habit("b", answer_after=None)
    if how == "hunt":
        await site.do("the router dies")
    call = await site.stage.place("555", "07700900001")
    await until(lambda: call.answered, "the talk")
    assert site.line("a").shown[0] == prefix + call.id
    assert "tS(900)" in await site.stage.console.command("core show channels concise")
    assert played("trunk") == []
    assert "Playing 'beep" in (site.stage.folder / "pbx/log/heard").read_text()
    call.act("speak")
    [recording] = (site.stage.folder / "pbx/spool/monitor").iterdir()
    await until(lambda: recording.stat().st_size > 30_000, "two seconds of audio")
    await call.hang_up()
    result, *told = (await until(lambda: call.result, "h to run")).split()
    assert (result, told[:2], told[2] in "0123") == ("answered", ["a", "team"], True)
    assert told[3:] == ([] if how == "hunt" else [(await site.ended(call))["id"]])
    seen = (await site.stage.console.read("SEEN")).split()
    assert seen[:2] + seen[3:] == told[:2] + told[3:]
    cdrs = site.stage.folder / "pbx/log/cdr-csv/Master.csv"
    await until(lambda: cdrs.exists() and call.result in cdrs.read_text(), "the CDR")

    def loud():
        with wave.open(str(recording)) as audio:
            return max(memoryview(audio.readframes(10**6)).cast("h"), default=0) > 500

    await until(loud, "the recording to hold audio")


async def test_an_agent_who_hangs_up_during_the_whisper_loses_no_call(start):
    site = await start("ab", whisper="queue-thankyou")
    call = await site.stage.place(NUMBER, "07700900001")
    await until(lambda: call.rings[0].answered, "a to answer")
    call.rings[0].drop()
    await site.stage.until_state("b", "talking")
    await until(lambda: call.answered, "the talk")


async def test_skills_from_the_dialplan_keep_every_letter_and_their_level(start):
    dialplan = ASKING.replace("Spanish:2, billing", "french:2,tax&excel o365")
    others = {"tax": 1, "excel": 1, "o365": 1}
    agents = {"a": {"skills": others | {"french": 1}}, "b": {"skills": others | {"french": 2}}}
    site = await start("ab", agents=agents, dialplan=dialplan)
    await site.do("alice dials 555; expect alice to talk to b within 5s")
