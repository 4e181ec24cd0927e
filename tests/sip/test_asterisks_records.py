"""What Asterisk itself records of a call: CDRs and recordings. Queue() on the same script is the judge."""

import wave
from contextlib import suppress

import pytest

from callwheel.lab import transfers
from callwheel.lab.cdrs import read_cdrs
from callwheel.lab.processes import until
from tests.sip.conftest import NUMBER, always_on_both, on_both
from tests.sip.test_while_waiting import CALLBACK, CUSTOMER, ask_for_a_callback, outcome

BESIDE_QUEUE = """
[from-trunk](+)
exten => 555,1,Gosub(callwheel,s,1(main))
exten => 556,1,Queue(main)
exten => h,1,Set(CDR(userfield)=${CALLWHEEL_AGENT} ${CALLWHEEL_WAIT})
[connected]
exten => s,1,Set(MASTER_CHANNEL(CDR(userfield))=${CALLWHEEL_AGENT} ${CALLWHEEL_WAIT})
 same => n,Return()
"""
BEHIND_AN_IVR = f"""
[from-trunk](+)
exten => {NUMBER},1,Goto(ivr,s,1)
[ivr]
exten => s,1,Gosub(callwheel,s,1(main))
"""
IN_A_MACRO = """
[from-trunk](+)
exten => 555,1,Macro(line,main,second)
[macro-line]
exten => s,1,Gosub(callwheel,s,1(${ARG1}))
[elsewhere]
exten => s,1,UserEvent(lab,Result:sent on)
"""


def with_files(**files):
    async def prepare(lab, _stack):
        lab.add_to_pbx({f"{name}.conf": text for name, text in files.items()})

    return prepare


async def cdrs_so_far(site):
    """Asterisk writes CDRs in order, so all earlier ones are there once that of a last call is."""

    async def quiet():
        return not (await site.stage.console.command("core show channels concise")).strip()

    await until(quiet, "every channel to hang up")
    last = site.phones.dial("outside", agent="a")
    await until(lambda: last.answered, "the last call")
    await last.hang_up()
    folder = site.stage.folder / "pbx"
    await until(lambda: any(cdr.dst == "outside" for cdr in read_cdrs(folder)), "the last CDR")
    return [cdr for cdr in read_cdrs(folder) if cdr.dst != "outside"]


@on_both
@pytest.mark.parametrize(("strategy", "queues"), [("in_order", "linear"), ("ring_all", "ringall")])
async def test_each_talk_has_one_answered_cdr_as_with_queue(start, strategy, queues):
    queue = f"[main]\nstrategy = {queues}\nmember => PJSIP/101\nmember => PJSIP/102\n"
    prepare = with_files(queues=queue, cdr="[general]\nunanswered = yes\n")
    site = await start("ab", group={"strategy": strategy}, dialplan=BESIDE_QUEUE, prepare=prepare)
    if strategy == "ring_all":  # What `h` sets lands on the row of the last phone dialled, with Queue() too.
        site.stage.rehearsal.data["flows"]["main"]["on_connect"] = "connected"
        await site.stage.reload()
    site.set_habit("b", answer_after=None)
    for first_to_hang_up in ("agent", "caller"):
        for number in ("555", "556"):
            call = await site.stage.place(number, "07700900001")
            await site.stage.until_state("a", "talking", "busy")
            await until(lambda call=call: call.answered, "the talk")
            await (site.line("a") if first_to_hang_up == "agent" else call).hang_up()
            await site.do("expect a to be free; expect b to be free")
    cdrs = await cdrs_so_far(site)
    ours, theirs = (
        sorted((cdr.src, cdr.disposition) for cdr in cdrs if cdr.dst == number) for number in ("555", "556")
    )
    assert ours == theirs
    assert {cdr.dst for cdr in cdrs} == {"555", "556"}, "housekeeping calls and Local legs write none"
    answered = [cdr for cdr in cdrs if cdr.dst == "555" and cdr.disposition == "ANSWERED"]
    assert [(cdr.userfield.split()[0], bool(cdr.dstchannel)) for cdr in answered] == [("a", True)] * 2


async def test_a_ring_all_talk_that_ends_leaves_no_error_in_asterisks_log(start):
    site = await start("ab", group={"strategy": "ring_all"})
    await site.do("b does not answer")
    for first_to_hang_up in ("a", "alice"):
        await site.do(f"alice dials; expect alice to talk to a; {first_to_hang_up} hangs up; expect a to be free")
    await cdrs_so_far(site)
    assert "name must be provided" not in (site.stage.folder / "pbx/log/console").read_text()


@on_both
async def test_the_cdr_of_a_caller_who_waited_has_their_wait(start):
    site = await start("a", dialplan=BESIDE_QUEUE)
    await site.do("a is busy; alice dials 555; wait 1100ms; a hangs up; expect alice to talk to a; a hangs up")
    record = await site.ended("alice")
    folder = site.stage.folder / "pbx"
    [cdr] = await until(lambda: [cdr for cdr in read_cdrs(folder) if cdr.dst == "555"], "the CDR")
    agent, wait = cdr.userfield.split()
    assert (cdr.disposition, agent) == ("ANSWERED", "a")
    assert 1 <= int(wait) <= record["answered_at"] - record["arrived_at"] + 0.5


@on_both
async def test_behind_an_ivr_the_dialled_number_is_kept_and_a_callback_has_one_cdr(start):
    site = await start("a", callback=CALLBACK, dialplan=BEHIND_AN_IVR)
    played = await site.listen()
    await site.do("alice dials")
    await ask_for_a_callback(site, played)
    assert (await site.ended(CUSTOMER))["number"] == "+442079460000"
    await site.line("a").hang_up()
    await until(lambda: any(line.answered for line in site.phones.lines_of(CUSTOMER)), "the customer to answer")
    assert site.line(CUSTOMER).shown[1] == "+442079460000"
    await site.line("a").hang_up()
    assert await outcome(site) == ("reached", 1)
    cdrs = [cdr for cdr in await cdrs_so_far(site) if cdr.channel.startswith("Local/")]
    assert [(cdr.src, cdr.dst, cdr.disposition) for cdr in cdrs] == [("+442079460000", "+442079460123", "ANSWERED")]


@pytest.mark.parametrize("version", ["16"])
async def test_a_gosub_in_a_macro_with_two_arguments_is_no_callback(start):
    prepare = with_files(modules="load = app_macro.so\n")
    site = await start("a", dialplan=IN_A_MACRO, prepare=prepare, waiting=0)
    site.stage.rehearsal.data["flows"]["main"]["then"] = {"full": {"goto": "elsewhere,s,1"}}
    await site.stage.reload()
    await site.do("alice dials 555; expect alice to talk to a; bob dials 555")
    assert await until(lambda: site.call_of("bob").result, "the destination") == "sent on"
    await site.do("alice hangs up; the router dies; carol dials 555; expect carol to talk to a")


def recordings(site):
    return sorted((site.stage.folder / "pbx/spool").glob("monitor/*"))


@always_on_both
async def test_a_recording_follows_the_caller_through_a_transfer_and_can_be_muted(start):
    site = await start("ab", record="wav")
    await site.do("alice dials; expect alice to talk to a")
    call = site.call_of("alice")
    call.act("speak")
    channel = (await transfers.channel_at(site.stage.console, call))["Channel"]
    for state in "10":
        await site.stage.console.ask("MixMonitorMute", Channel=channel, Direction="both", State=state)
    await transfers.blind(site.line("a"), NUMBER)
    await site.stage.until_state("b", "talking")
    [recording] = recordings(site)
    at_transfer = recording.stat().st_size
    await until(lambda: recording.stat().st_size > at_transfer + 30_000, "two more seconds of audio")
    await call.hang_up()

    def loud():
        with suppress(wave.Error), wave.open(str(recording)) as audio:
            return max(memoryview(audio.readframes(10**6)).cast("h"), default=0) > 500

    await until(loud, "the recording to hold audio")


@on_both
@pytest.mark.parametrize("kind", ["wav", pytest.param("wav49", marks=pytest.mark.thorough)])
async def test_a_call_with_no_talk_leaves_no_recording(start, kind):
    site = await start("a", record=kind, waiting=0, prepare=with_files(modules="load = format_wav_gsm.so\n"))
    await site.do("a does not answer; alice dials")
    await until(lambda: recordings(site), "Asterisk to make the file")
    await site.do("alice hangs up; expect a to be free; a rejects calls; bob dials")
    assert await until(lambda: site.call_of("bob").result, "bob's result") == "no_answer"
    await until(lambda: not recordings(site), "the empty files to go")
