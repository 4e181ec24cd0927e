"""Announcements, keys and callbacks."""

import signal

import pytest

from callwheel.lab.processes import until
from tests.sip.conftest import NUMBER, always_on_both, on_both

CUSTOMER = "02079460123"
CALLBACK = {"route": "PJSIP/{number}@real-trunk", "retry": "1s", "ring": "2s", "attempts": 2}


async def test_a_caller_hears_the_greeting_their_position_and_messages_in_their_language(start, tmp_path):
    site = await start(
        "a", greeting="beep", announce={"every": "1h"}, messages=["digits/7", "digits/8"], messages_every="4s"
    )
    played = await site.listen()
    await site.do("alice dials; bob dials; wait 200ms; a hangs up; expect bob to talk to a; carol dials")
    await until(lambda: "queue-youarenext" in played(), "carol's position")
    await site.call_of("carol").hang_up()
    site.stage.rehearsal.data["flows"]["main"]["messages_every"] = "5s"
    await site.stage.reload()
    assert played()[0] == "beep"
    before = len(played())
    await site.do("dave dials")
    await until(lambda: "digits/8" in played()[before:], "both messages", 30)
    assert played()[before:] == [
        *("beep", "queue-youarenext", "queue-holdtime", "digits/1", "queue-minute"),
        *("digits/7", "digits/8"),
    ]


async def test_positions_are_said_by_the_rules_of_the_channels_language(start):
    german = "[from-trunk](+)\nexten => 555,1,Set(CHANNEL(language)=de)\n same => n,Gosub(callwheel,s,1(main))\n"
    site = await start("a", announce={}, dialplan=german)
    played = await site.listen()
    await site.do("a is busy; alice dials; bob dials 555")
    await until(lambda: "queue-callswaiting" in played(), "bob's position")
    assert [sound for sound in played() if sound != "queue-youarenext"] == [
        "queue-thereare",
        "digits/2",
        "queue-callswaiting",
    ]
    assert "(language 'de')" in (site.stage.folder / "pbx/log/heard").read_text()


@always_on_both
async def test_a_long_announcement_delays_no_free_agent(start):
    site = await start("a", greeting="demo-instruct")
    played = await site.listen()
    await site.do("a is busy; alice dials")
    await until(played, "the greeting, which lasts over a minute")
    await site.do("a hangs up; expect alice to talk to a")
    assert not site.call_of("alice").hunted


async def test_the_watchdog_is_renewed_during_a_long_announcement(start):
    site = await start("a", greeting="demo-instruct", max_wait="13s")
    played = await site.listen()
    await site.do("a is busy; alice dials; expect alice to get timeout within 30s")
    assert played() == ["demo-instruct"]
    assert (site.stage.folder / "pbx/log/heard").read_text().count("AGI(") == 1


@pytest.mark.parametrize(
    ("music", "heard"), [("jazz", "Started music on hold, class 'jazz'"), ("ringing", "(Ringing)")]
)
async def test_a_music_class_or_the_ring_back_tone(start, music, heard):
    async def with_jazz(lab, _stack):
        lab.add_to_pbx({"musiconhold.conf": "[jazz]\nmode = files\ndirectory = moh\n"})

    site = await start("a", music=music, prepare=with_jazz)
    await site.listen()
    await site.do("a is busy; alice dials")
    await until(lambda: heard in (site.stage.folder / "pbx/log/heard").read_text(), heard)
    await site.do("a hangs up; expect alice to talk to a")
    assert "class 'default'" not in (site.stage.folder / "pbx/log/heard").read_text()


@always_on_both
async def test_an_exit_key_returns_with_the_digit_and_other_keys_do_nothing(start):
    keyed = """
[from-trunk](+)
exten => 555,1,Gosub(callwheel,s,1(main))
 same => n,UserEvent(lab,Result:${CALLWHEEL_RESULT} ${CALLWHEEL_KEY})
"""
    site = await start("a", exit_keys=["0", "#"], greeting="demo-instruct", dialplan=keyed)
    await site.do("a is busy; alice dials 555; alice presses 5#")
    assert await until(lambda: site.call_of("alice").result, "the exit") == "key #"


async def ask_for_a_callback(site, played, caller=CUSTOMER, keys="1"):
    before = len(played())
    await site.do(f"{caller} dials; {caller} presses 1")
    await until(lambda: played()[before:], "the prompt")
    call = site.call_of(caller)
    call.press(keys)
    await until(lambda: call.ended, "the goodbye", 30)
    return played()[before:]


async def stands_in(site):
    async def waiting():
        return any(call["callback"] for call in (await site.stage.ask("status"))["waiting"])

    await until(waiting, "the callback to wait")


async def outcome(site):
    query = "SELECT outcome, attempts FROM callbacks WHERE outcome IS NOT NULL"
    return tuple((await until(lambda: site.stage.history(query), "the callback to end", 30))[0])


@on_both
async def test_a_callback_keeps_its_turn_and_rings_the_agent_first(start):
    site = await start("a", callback=CALLBACK, sticky="1d")
    played = await site.listen()
    await site.do("alice dials")
    heard = await ask_for_a_callback(site, played)
    assert (heard[0], heard[-2:]) == ("vm-num-i-have", ["auth-thankyou", "vm-goodbye"])
    assert (await site.ended(CUSTOMER))["result"] == "callback"
    younger = await site.stage.place(NUMBER, "07700900002")
    await stands_in(site)
    await site.stage.restart_router(signal.SIGKILL)
    await site.line("a").hang_up()
    await until(lambda: site.phones.lines_of(CUSTOMER), "the customer's phone to ring")
    assert [ring.agent for ring in site.phones.rings] == ["a", "a", CUSTOMER]
    assert (site.line("a").shown[1], site.line(CUSTOMER).shown[1]) == ("+442079460123", "+442079460000")
    await until(lambda: site.line(CUSTOMER).answered, "the customer to answer")
    await site.stage.router.stop()
    await site.line(CUSTOMER).hang_up()
    await site.stage.start_router()
    assert await outcome(site) == ("reached", 1)
    await until(lambda: younger.rings, "the younger caller's turn")
    assert [ring.agent for ring in site.phones.rings].count(CUSTOMER) == 1


async def test_a_key_during_a_ring_counts_and_a_reload_withdraws_the_request(start):
    site = await start("a", callback=CALLBACK, ring="1s", cooldown="1h", priority_callers={CUSTOMER: 7})
    played = await site.listen()
    await site.do("a does not answer; a is OFF")
    call = await site.stage.place(NUMBER, CUSTOMER)
    await site.do("a turns ON; expect a to ring")
    call.press("1")
    await until(lambda: "vm-num-i-have" in played(), "the dialogue")
    call.press("1")
    await stands_in(site)
    assert [row["priority"] for row in site.stage.history("SELECT priority FROM callbacks")] == [7]
    del site.stage.rehearsal.data["flows"]["main"]["callback"]
    await site.stage.reload()
    assert await outcome(site) == ("withdrawn", 0)


async def test_a_callback_survives_asterisks_restart_and_its_retries_are_bounded(start):
    site = await start("a", callback=CALLBACK)
    played = await site.listen()
    await site.do("a is OFF")
    await ask_for_a_callback(site, played)
    await stands_in(site)
    await site.stage.pbx.stop()
    await site.stage.start_pbx()
    await site.phones.console.ask("PJSIPRegister", Registration="*all")
    await site.stage.connect()
    site.phones.habits[CUSTOMER].reject = 486
    await site.stage.ask("switch", agent="a", on=True)
    assert await outcome(site) == ("unanswered", 2)
    assert [ring.agent for ring in site.phones.rings] == ["a", CUSTOMER, "a", CUSTOMER]


async def test_only_the_callers_own_ordinary_national_number_is_called_back_and_not_too_often(start):
    site = await start("a", callback=CALLBACK | {"per_flow": 1})
    played = await site.listen()
    await site.do("a is busy")

    async def refused(caller):
        before = played().count("privacy-incorrect")
        await site.do(f"{caller} dials; {caller} presses 1")
        await until(lambda: played().count("privacy-incorrect") > before, f"{caller} to be refused")

    for caller in ("anonymous", "09098790123", "+12025550123", "101"):
        await refused(caller)
    await site.do("expect 4 waiting")
    await ask_for_a_callback(site, played)
    call = await site.stage.place(NUMBER, "02079460124")
    call.press("1")
    await until(lambda: played().count("privacy-incorrect") == 5, "the cap to hold")
    assert [row[0] for row in site.stage.history("SELECT caller FROM callbacks")] == ["+442079460123"]


async def test_a_flow_may_allow_typed_and_foreign_numbers(start):
    site = await start("a", callback=CALLBACK | {"typed": True, "allow": ["+1202555"]})
    played = await site.listen()
    await site.do("a is busy")
    await ask_for_a_callback(site, played, "anonymous", "0012025550123#1")
    await site.line("a").hang_up()
    await until(lambda: site.phones.lines_of("0012025550123"), "the typed number to ring")
