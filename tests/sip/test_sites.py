"""Desks, mobiles, partners, hours, destinations, transfers and supervisors."""

import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from callwheel.config.hours import DAYS
from callwheel.lab.install import find
from callwheel.lab.lab import Lab
from callwheel.lab.processes import until
from callwheel.lab.scenario import read
from callwheel.problem import Problem
from tests.program.command import callwheel
from tests.sip.conftest import NUMBER, on_both

SITES = sorted((Path(__file__).parents[2] / "examples/sites").glob("*/scenario.yaml"))
SECOND = "02079460001"
MOBILE = {"number": "07700900123", "dial": "PJSIP/07700900123@trunk", "confirm": False}
ALWAYS = {"weekly": {"mon-sun": "00:00-24:00"}}


def command(site, *words, **options):
    done = callwheel(*words, "-c", str(site.stage.file), cwd=site.stage.folder, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def two_teams(first=None, second=None):
    return {
        "groups": {"team": {"agents": ["a"]}, "experts": {"agents": ["b"]}},
        "flows": {
            "main": {"numbers": [NUMBER], "groups": ["team"]} | (first or {}),
            "second": {"numbers": [SECOND], "groups": ["experts"]} | (second or {}),
        },
    }


async def answer_prompts(call, heard, *answers):
    for prompt, keys in answers:
        await until(lambda prompt=prompt: heard()[-1:] == [prompt], prompt)
        call.press(keys)


@pytest.mark.parametrize("path", SITES, ids=lambda path: path.parent.name)
async def test_an_example_site_plays_its_scenario(path, tmp_path):
    scenario = read(path, path.with_name("callwheel.yaml"))
    async with Lab(scenario.rehearsal, find("22"), tmp_path).running() as lab:
        await scenario.play(lab)
        await until(lambda: lab.history("SELECT id FROM calls"), "the calls' records")


@on_both
async def test_a_desk_is_taken_with_a_pin_and_the_hunt_knows_who_sits_there(start):
    hot = {name: {"hotdesk": True} for name in "ab"}
    site = await start("ab", agents=hot, top={"desks": ["201", "202"], "logout": {"unreachable": "1s"}}, sticky="1d")
    played = await site.listen()
    command(site, "agent", "pin", "a", input="4321\n")
    assert site.stage.history("SELECT hash FROM pins")[0]["hash"].startswith("$argon2")
    call = site.phones.dial("*66", agent="desk 201")
    await answer_prompts(call, lambda: played("201"), ("agent-user", "101#"), ("agent-pass", "4321#"))
    await until(lambda: "agent-loginok" in played("201"), "the confirmation")
    await call.hang_up()
    site.phones.seat({"201": "a"})
    await site.do("expect a to be free; expect b to be logged_out; alice dials; expect alice to talk to a")
    for agent, desk in (("b", "201"), ("a", "202")):
        with pytest.raises(Problem, match="a is on a call"):
            await site.stage.ask("login", agent=agent, desk=desk)
    await site.do("alice hangs up")
    assert "a is logged out." in command(site, "agent", "login", "b", "201")
    site.phones.seat({"201": "b"})
    await site.do("a logs in at 202; alice dials; expect alice to talk to a; alice hangs up")
    await site.do("b dials *67; expect b to be logged_out; the router dies; bob dials; expect bob to talk to a")
    await site.do("bob hangs up; the router returns; expect a to be free")
    await site.phones.console.ask("PJSIPUnregister", Registration="202")
    await site.do("expect a to be logged_out")
    await site.stage.ask("flush")
    latest = (await site.stage.ask("list_audit"))["rows"][0]
    assert (latest["who"], latest["source"]) == ("the router", "automatic logout")
    assert latest["what"] == "The desk of a goes from 202 to none, because the phone is unreachable."


async def test_a_mobile_dials_in_with_a_pin_and_sees_the_caller_id_that_the_flow_chose(start):
    top = {"dial_in": [SECOND], "new_agents": "off"}
    site = await start("a", agents={"a": MOBILE}, top=top)
    site.stage.rehearsal.data["flows"]["main"]["mobile_caller_id"] = "02079460999"
    await site.stage.reload()
    played = await site.listen()
    await site.stage.ask("set_pin", agent="a", pin="4321")
    await site.do("expect a to be off")
    call = site.phones.dial(SECOND, MOBILE["number"])
    await answer_prompts(call, played, ("agent-pass", "1111#"))
    await until(lambda: "privacy-incorrect" in played(), "the refusal")
    await answer_prompts(call, played, ("agent-pass", "4321#"), ("agent-loggedoff", "1"))
    await site.stage.until_state("a", "free")
    await call.hang_up()
    site.phones.dial(NUMBER, "07700900456")
    assert (await until(lambda: site.phones.rings, "the mobile to ring"))[0].shown[1] == "02079460999"


async def test_a_partners_congestion_cools_all_its_lines(start):
    partner = {"number": "02079460500", "dial": "PJSIP/02079460500@trunk", "capacity": 3}
    site = await start("ab", agents={"a": partner}, group={"strategy": "in_order"}, cooldown="1m")
    site.phones.habits["a"].reject = 503
    await site.do("alice dials; expect alice to talk to b; expect a to be cooldown; bob dials; expect bob to wait")
    assert [ring.agent for ring in site.phones.rings] == ["a", "b"]


@on_both
async def test_closing_keeps_out_new_callers_alone_and_the_hunt_keeps_the_hours(start):
    far_off = DAYS[(datetime.now(UTC).weekday() + 3) % 7]
    schedules = {"day": ALWAYS | {"digit": "1"}, "rare": {"weekly": {far_off: "09:00-10:00"}}}
    site = await start("ab", top=two_teams({"hours": "day"}, {"hours": "rare"}) | {"schedules": schedules})
    await site.do("alice dials; bob dials; b dials *581; carol dials; expect carol to get closed")
    await site.do("alice hangs up; expect bob to talk to a; bob hangs up")
    await site.do("the router restarts; dave dials; expect dave to get closed")
    command(site, "hours", "auto", "day")
    site.stage.rehearsal.data["groups"]["experts"]["hours"] = "rare"
    site.stage.rehearsal.data["flows"]["third"] = {"groups": ["experts"]}
    await site.stage.reload()
    await site.do(f"erin dials {SECOND}; expect erin to get closed; the router dies")
    await site.do("heidi dials third; expect heidi to get closed")
    await site.do(f"frank dials {SECOND}; expect frank to get closed; grace dials; expect grace to talk to a")


async def with_voicemail(lab, _stack):
    mailboxes = "[general]\nformat = gsm\n[default]\n100 => 1234,Sales\n"
    lab.add_to_pbx({"voicemail.conf": mailboxes, "modules.conf": "load = res_adsi.so\nload = app_voicemail.so\n"})


async def test_each_kind_of_destination(start):
    dialplan = """
[survey]
exten => s,1,UserEvent(lab,Result:survey_${CALLWHEEL_AGENT})
 same => n,Hangup()
"""
    first = {"waiting": 0, "then": {"full": {"flow": "second"}}}
    site = await start("ab", top=two_teams(first, {"waiting": 0}), dialplan=dialplan, prepare=with_voicemail)
    flows = site.stage.rehearsal.data["flows"]
    flows["main"]["then"]["answered"] = {"goto": "survey,s,1"}
    flows["second"]["then"] = {"otherwise": {"message": "vm-sorry"}}
    await site.stage.reload()
    played = await site.listen()
    await site.do("alice dials; bob dials; expect bob to talk to b")
    hopped = await until(lambda: site.stage.history("SELECT number FROM calls WHERE flow = 'second'"), "bob's record")
    assert hopped[0]["number"] == "+442079460000"
    carol = site.phones.dial(NUMBER, "07700900456")
    await until(lambda: carol.ended, "carol to be sent away")
    assert played() == ["vm-sorry"]
    await site.do("a hangs up")
    assert await until(lambda: site.call_of("alice").result, "the survey") == "survey_a"

    flows["main"]["then"] = {"full": {"mailbox": "100@default"}}
    flows["second"]["then"] = {"full": {"goto": f"from-trunk,{SECOND},1"}}
    await site.stage.reload()
    await site.do(f"a turns OFF; dave dials {SECOND}; expect dave to get full")
    leaving = site.phones.dial(NUMBER, "07700900457")
    await until(lambda: "vm-theperson" in played(), "the mailbox's greeting")
    await leaving.hang_up()

    flows["main"]["then"] = {"otherwise": {"flow": "second"}}
    await site.stage.reload()
    await site.do("bob hangs up; the router dies; erin dials; expect erin to talk to b")


@on_both
async def test_a_transfer_to_another_flow_is_a_linked_call_that_keeps_its_turn(start):
    site = await start("ab", top=two_teams())
    await site.do(f"alice dials; a transfers to {SECOND}; expect alice to talk to b; expect a to be free")
    query = "SELECT flow, linkedid FROM calls ORDER BY arrived_at"
    first, second = await until(lambda: (rows := site.stage.history(query))[1:] and rows, "both records")
    assert (first["flow"], second["flow"], first["linkedid"]) == ("main", "second", second["linkedid"])

    await site.do("bob dials; expect bob to talk to a")
    await site.transfer_attended(site.line("a"), SECOND)
    await site.stage.until_state("a", "free")
    carol = await site.stage.place(SECOND, "07700900456")
    await site.do("expect 2 waiting within 5s")
    await site.call_of("alice").hang_up()
    await until(lambda: site.phones.rings[-1].agent == "b" and len(site.phones.rings) == 4, "b to ring again")
    assert (site.phones.rings[-1].call, carol.rings) == (site.call_of("bob"), [])


async def test_an_agent_leaves_one_group_and_stays_in_the_other(start):
    top = two_teams({"waiting": 0}, {"waiting": 0})
    top["groups"] = {"team": {"agents": ["a"], "digit": "1"}, "experts": {"agents": ["a"]}}
    site = await start("a", top=top)
    await site.do("a dials *501; the router restarts; alice dials; expect alice to get full")
    await site.do(f"bob dials {SECOND}; expect bob to talk to a; bob hangs up; a dials *511")
    command(site, "agent", "off", "a", "--group", "experts")
    await site.do(f"the router dies; carol dials {SECOND}; dave dials; expect dave to talk to a")
    assert site.call_of("carol").rings == []


@on_both
async def test_only_a_supervisor_of_the_group_may_listen_whisper_and_barge(start):
    site = await start("abc", top={"groups": {"team": {"agents": ["a"], "supervisors": ["b"]}}})
    played = await site.listen()
    await site.do("alice dials; expect alice to talk to a")
    site.phones.dial("*591101", agent="c")
    await until(lambda: played("103") == ["pbx-invalid"], "the refusal")
    for digit, options in (("1", "qEu"), ("2", "qEuw"), ("3", "qEuB")):
        call = site.phones.dial(f"*59{digit}101", agent="b")
        log = site.stage.folder / "pbx/log/heard"
        await until(lambda log=log, digit=digit: log.read_text().count("Spying on channel PJSIP/101") == int(digit), "")
        assert f",{options}" in log.read_text()
        await call.hang_up()
    rows = site.stage.history(
        "SELECT who, details ->> 'agent', details ->> 'mode' FROM audit WHERE action = 'supervise' ORDER BY at"
    )
    assert [tuple(row) for row in rows] == [("b", "a", mode) for mode in ("listen", "whisper", "barge")]


async def test_an_outgoing_call_sticks_in_every_flow_of_the_pool_and_ranges_have_labels(start):
    sticky = {"groups": ["team"], "sticky": "1d", "sticky_pool": "shop"}
    flows = {
        "main": sticky | {"numbers": [{"number": "02079460100..02079460199", "label": "Spring"}]},
        "second": sticky | {"numbers": ["02079460150"], "sticky_outgoing": True},
    }
    dialplan = "[phones](+)\nexten => _9X.,1,Dial(PJSIP/${EXTEN:1}@trunk)\n"
    site = await start(top={"flows": flows}, dialplan=dialplan)
    call = site.phones.dial("907700900456", agent="c")
    await until(site.sticky, "the pair")
    await call.hang_up()
    await site.do("expect c to be free; 07700900456 dials 02079460123; expect 07700900456 to talk to c")
    assert site.line("c").shown[0].startswith("Spring")
    await site.do("07700900456 hangs up")
    assert (await site.ended("07700900456"))["label"] == "Spring"
    command(site, "sticky", "set", "main", "07700 900456", "b")
    assert "+447700900456  b" in command(site, "sticky", "list")
    await site.do("07700900456 dials 02079460150; expect 07700900456 to talk to b; 07700900456 hangs up")
    assert (await site.ended("07700900456"))["flow"] == "second"
    command(site, "sticky", "forget", "07700900456")
    assert site.sticky() == []
    await site.do("the router dies; alice dials 02079460199")
    await until(lambda: site.talk_of(site.call_of("alice")), "the hunt to know the range")


FREEPBX_LIKE = """
[ext-local]
exten => 101,hint,PJSIP/101&Custom:DND101
exten => 102,hint,PJSIP/102&Custom:DND102

[from-trunk](+)
exten => 02079460777,1,Set(__FROM_DID=02079460000)
 same => n,Gosub(callwheel-freepbx,s,1())
 same => n,UserEvent(lab,Result:${CALLWHEEL_RESULT})
 same => n,Hangup()
"""


async def test_a_dialplan_with_freepbxs_traits(start):
    site = await start("ab", dialplan=FREEPBX_LIKE, waiting=0)
    text = re.sub(r" +dial: .*\n", "", site.stage.file.read_text())
    site.stage.file.write_text(text.replace("    secret:", "    state: hint:{number}@ext-local\n    secret:"))
    await site.stage.ask("reload")
    await site.stage.console.ask("Setvar", Variable="DEVICE_STATE(Custom:DND101)", Value="BUSY")
    await site.stage.until_state("a", "busy")
    call = await site.stage.place("02079460777", "07700900456")
    await until(lambda: site.talk_of(call), "a talk")
    refused = await site.stage.place("02079460777", "07700900457")
    assert (site.talk_of(call).agent, refused.result) == ("b", "full")
