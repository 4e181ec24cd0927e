"""What the subroutine promises the admin's dialplan, and the caller."""

from urllib.parse import quote

import pytest

from callwheel.lab.processes import until
from tests.sip.conftest import NUMBER, always_on_both, on_both

OWN_CONTEXT = """
[from-trunk](+)
exten => 555,1,Goto(own,s,1)
[own]
exten => s,1,Set(AGIEXITONHANGUP=no)
 same => n,Set(DIALSTATUS=mine)
 same => n,Set(TIMEOUT(absolute)=%s)
 same => n,Gosub(callwheel,s,1(main))
 same => n,UserEvent(lab,Result:${CALLWHEEL_RESULT} ${AGIEXITONHANGUP} ${DIALSTATUS} $[FLOOR(${TIMEOUT(absolute)}/100)])
 same => n,Wait(60)
exten => T,1,UserEvent(lab,Result:own T)
 same => n,Wait(60)
exten => h,1,UserEvent(lab,Result:own h ${AGIEXITONHANGUP})
"""


@on_both
async def test_a_caller_is_answered_only_by_an_agent_or_to_wait(start):
    site = await start("a", waiting=1)
    await site.do("a does not answer; alice dials; bob dials; carol dials; expect carol to get full")
    await until(lambda: site.call_of("bob").answered and site.call_of("bob").music, "bob to hear music")
    assert [site.call_of(name).answered for name in ("alice", "carol")] == [False, False]
    assert [site.call_of(name).music for name in ("alice", "bob")] == [False, True]


@always_on_both
async def test_each_result_reaches_the_dialplan(start):
    site = await start("a", ring="1s", max_wait="1500ms", cooldown="0s", unstaffed_wait="0s")
    await site.do("alice dials 02079460999; expect alice to get unknown_number")
    await site.do("a does not answer; bob dials; expect bob to get timeout; expect a to ring 2 times")
    await site.do("a is OFF; carol dials; expect carol to get unstaffed")
    site.stage.rehearsal.data["flows"]["main"]["waiting"] = 0
    await site.stage.reload()
    await site.do("a is ON; dave dials; expect dave to get no_answer")
    assert await site.outcomes("dave") == [("a", "no_answer")]


async def test_every_spelling_of_a_number_is_one_number_and_one_caller(start):
    site = await start(sticky="1d")
    for caller, number in (("07700900123", NUMBER), ("+447700900123", "+442079460000"), ("00447700900123", "main")):
        await site.do(f"{caller} dials {number}; expect {caller} to talk to a; {caller} hangs up")
    assert await until(site.sticky, "the pair") == ["a"]


@always_on_both
async def test_the_caller_is_hung_up_after_the_talk_and_the_callers_h_runs(start):
    site = await start(dialplan=OWN_CONTEXT % 0)
    await site.do("alice dials 555; expect alice to talk to a; a hangs up")
    call = site.call_of("alice")
    await until(lambda: call.ended and call.result, "the call to end")
    assert call.result == "own h no"


@on_both
async def test_the_callers_h_runs_when_a_waiting_caller_hangs_up(start):
    site = await start("a", dialplan=OWN_CONTEXT % 0)
    await site.do("a is busy; alice dials 555; alice hangs up")
    assert await until(lambda: site.call_of("alice").result, "h to run") == "own h no"
    assert (await site.ended("alice"))["result"] == "abandoned"


@on_both
@pytest.mark.parametrize(("limit", "hundreds_left"), [(0, 0), (550, 5)])
async def test_the_admins_variables_and_timeout_are_left_as_found(start, limit, hundreds_left):
    site = await start("a", dialplan=OWN_CONTEXT % limit, max_wait="1s")
    await site.do("a rejects calls")
    call = await site.stage.place("555", "07700900001")
    assert await until(lambda: call.result, "the subroutine to return") == f"timeout no mine {hundreds_left}"
    await until(lambda: not call.music, "the music to stop")


@pytest.mark.parametrize("setting", ["a is busy", "a does not answer", "a answers"])
async def test_the_admins_timeout_reaches_their_own_context(start, setting):
    site = await start("a", dialplan=OWN_CONTEXT % 3)
    await site.do(setting)
    call = await site.stage.place("555", "07700900001")
    assert await until(lambda: call.result, "the timeout") == "own T"
    assert len(call.rings) == (setting != "a is busy")
    assert (await site.ended(call))["result"] == ("answered" if setting == "a answers" else "timeout")


@always_on_both
async def test_a_caller_waits_on_for_longer_than_the_watchdog(start):
    site = await start("a", max_wait="3s")
    await site.do("a is busy; alice dials; expect alice to get timeout")
    record = await site.ended("alice")
    assert record["ended_at"] - record["arrived_at"] >= 3
    assert record["reason"] == "the call is past its max_wait of 3s"


@on_both
async def test_every_contact_of_an_endpoint_rings(start):
    async def second_contact(lab, _stack):
        contact = f"sip:102@{lab.layout.phones.host}:{lab.layout.phones.sip}"
        lab.add_to_pbx({"pjsip.conf": f"[101](+type=aor)\ncontact = {contact}\n"})

    site = await start("ab", prepare=second_contact)
    site.set_habit("a", answer_after=None)
    site.set_habit("b", answer_after=None)
    call = await site.stage.place(NUMBER, "07700900001")
    await until(lambda: len(call.rings) == 2, "both contacts to ring")
    site.line("a").drop("17")
    await until(lambda: not site.phones.lines_of("a"), "the first contact to refuse")
    site.line("b").act("answer")
    await site.stage.until_state("a", "talking")
    await call.hang_up()
    assert await site.outcomes(call) == [("a", "talked")]


@on_both
async def test_an_endpoint_with_no_contact_falls_through(start):
    site = await start()
    await site.do("a is unplugged")
    site.stage.rehearsal.data["agents"]["a"]["state"] = "Custom:never-set"
    await site.stage.reload()
    await site.do("expect a to be free; alice dials; expect alice to talk to b; alice hangs up")
    assert await site.outcomes("alice") == [("a", "unreachable"), ("b", "talked")]


def disguised(item, value):
    """Dialling 555 changes a part of the caller id first."""
    return f"""
[from-trunk](+)
exten => 555,1,Set(CALLERID({item})={value})
 same => n,Gosub(callwheel,s,1(main))
"""


@on_both
@pytest.mark.parametrize(
    ("name", "stored"),
    [
        (b'x, "y": a\\b ${SHELL(id)}', 'x, "y": a\\b ${SHELL(id)}'),
        ("Zoë 株式会社".encode(), "Zoë 株式会社"),
        (b"Zo\xeb \xe6\xa0", "Zo\ufffd \ufffd"),
    ],
    ids=["markup", "utf-8", "latin-1 and cut short"],
)
async def test_a_callers_name_stays_text(start, name, stored):
    site = await start(dialplan=disguised("name", f"${{URIDECODE({quote(name, safe='')})}}"))
    call = site.phones.dial("555", "07700900001")
    await site.stage.until_state("a", "talking")
    await call.hang_up()
    query = "SELECT caller_name FROM calls WHERE result = 'answered'"
    assert (await until(lambda: site.stage.history(query), "the record"))[0][0] == stored


async def test_a_caller_with_no_number_is_never_sticky(start):
    site = await start("ab", sticky="1d", dialplan=disguised("num", "${AS}"))
    for caller in ("", "unknown", "anonymous", "Restricted", "0000000000", "07700900001"):
        await site.stage.console.ask("Setvar", Variable="AS", Value=caller)
        for agent in "ab":
            call = await site.stage.place("555", "07700900001", withheld=caller == "07700900001")
            await site.stage.until_state(agent, "talking")
            await call.hang_up()
            await site.ended(call)
    assert site.sticky() == []


async def test_a_timeout_that_is_set_during_the_talk_is_not_taken_for_the_watchdog(start):
    site = await start(dialplan=OWN_CONTEXT % 0)
    await site.do("alice dials 555; expect alice to talk to a")
    channel = (await until(lambda: site.stage.history("SELECT uniqueid FROM calls"), "the record"))[0][0]
    await site.stage.console.ask("AbsoluteTimeout", Channel=channel, Timeout="0.1")
    assert await until(lambda: site.call_of("alice").result, "the timeout") == "own T"
    assert await site.outcomes("alice") == [("a", "talked")]


async def test_a_caller_sent_on_to_another_flow_starts_a_new_call(start):
    onward = "[from-trunk](+)\nexten => 555,1,Gosub(callwheel,s,1(first))\n same => n,Gosub(callwheel,s,1(main))\n"
    site = await start("a", dialplan=onward)
    site.stage.rehearsal.data["flows"]["first"] = {"groups": ["team"], "waiting": 0, "cooldown": "1s"}
    await site.stage.reload()
    await site.do("a rejects calls; alice dials 555; a answers; expect alice to talk to a; alice hangs up")
    query = "SELECT flow, result, linkedid FROM calls WHERE result IS NOT NULL ORDER BY arrived_at"
    await until(lambda: len(site.stage.history(query)) == 2, "both records")
    first, second = map(tuple, site.stage.history(query))
    assert (first, second) == (("first", "no_answer", first[2]), ("main", "answered", first[2]))
