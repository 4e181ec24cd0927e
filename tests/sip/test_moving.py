"""What an admin who comes from app_queue relies on: the same log, an import, and a check-up."""

import asyncio
import re

import pytest

from callwheel.lab.processes import until
from tests.program.command import callwheel
from tests.sip.test_router import run

QUEUES = """
[main]
strategy = linear
timeout = 1
retry = 1
ringinuse = no
context = keys
leavewhenempty = paused
member = PJSIP/101
member = PJSIP/102
"""
DIALPLAN = """
[from-trunk](+)
exten => 551,1,Answer(,i)
 same => n,Queue(main,,,,5)
exten => 552,1,Answer(,i)
 same => n,Gosub(callwheel,s,1(main))
[keys]
exten => 0,1,Hangup()
"""
TIMES = {
    "RINGNOANSWER": [0],
    "RINGCANCELED": [0],
    "CONNECT": [0, 1, 2],
    "COMPLETECALLER": [0, 1],
    "COMPLETEAGENT": [0, 1],
    "BLINDTRANSFER": [2, 3],
    "ATTENDEDTRANSFER": [1, 2, 3],
    "ABANDON": [2],
    "EXITWITHTIMEOUT": [2],
    "EXITEMPTY": [2],
    "EXITWITHKEY": [3],
}
"""The fields that are times or ids, and so differ from run to run."""


async def script(site, number, pause):
    """One call for each way of ending."""

    async def logged(event, times=1):
        await until(lambda: [line[3] for line in site.queue_log()[start:]].count(event) >= times, event)

    async def idle():
        for line in list(site.phones.lines.values()):
            await line.hang_up()

        async def empty():
            return not (await site.stage.console.command("core show channels concise")).strip()

        await until(empty, "the PBX to be idle")
        for agent in "ab":
            await site.stage.until_state(agent, "free")

    async def talk(count):
        call = site.phones.dial(number, "07700900001")
        await logged("CONNECT", count)
        await until(lambda: call.rings and call.rings[-1].answered, "the talk")
        return call

    start = len(site.queue_log())
    await (await talk(1)).hang_up()
    await logged("COMPLETECALLER")
    await idle()
    site.set_habit("a", answer_after=None)
    await (await talk(2)).rings[-1].hang_up()
    await logged("COMPLETEAGENT")
    await idle()
    call = site.phones.dial(number, "07700900001")
    await until(lambda: call.rings, "a ring")
    await call.hang_up()
    await logged("ABANDON")
    await idle()
    site.set_habit("a")
    (await talk(3)).rings[-1].transfer("103")
    await logged("BLINDTRANSFER")
    await idle()
    await site.transfer_attended((await talk(4)).rings[-1], "103")
    await logged("ATTENDEDTRANSFER")
    await idle()
    await site.do("a and b are busy")
    calls = []
    for count in range(3):
        calls.append(site.phones.dial(number, "07700900001"))
        await logged("ENTERQUEUE", 6 + count)
    await until(lambda: calls[2].music and calls[1].music, "the music")
    calls[1].press("0")
    await logged("EXITWITHKEY")
    await calls[2].hang_up()
    await logged("ABANDON", 2)
    await logged("EXITWITHTIMEOUT")
    site.phones.dial(number, "07700900001")
    await logged("ENTERQUEUE", 9)
    await pause()
    await logged("EXITEMPTY")
    lines = [line for line in site.queue_log()[start:] if line[3] != "PAUSE"]
    calls = list(dict.fromkeys(line[0] for line in lines))
    for uniqueid, queue, agent, event, *data in lines:
        for at in TIMES.get(event, ()):
            assert re.fullmatch(r"[0-9a-f.-]+", data[at])
            data[at] = "…"
        yield calls.index(uniqueid), queue, agent, event, data


async def test_one_script_of_calls_gives_the_same_queue_log(start):
    async def with_a_queue(lab, _stack):
        lab.add_to_pbx({"queues.conf": QUEUES})

    site = await start(
        group={"agents": ["a", "b"], "strategy": "in_order"},
        dialplan=DIALPLAN,
        prepare=with_a_queue,
        ring="1s",
        cooldown="1s",
        max_wait="5s",
        exit_keys="0",
        unstaffed_wait="0s",
    )

    async def pause_members():
        for member in ("PJSIP/101", "PJSIP/102"):
            await site.stage.console.ask("QueuePause", Interface=member, Paused="true", Reason="lunch")

    async def switch_agents():
        for agent in "ab":
            await site.stage.ask("switch", agent=agent, on=False, reason="lunch")

    theirs = [line async for line in script(site, "551", pause_members)]
    for agent in "ab":
        await site.line(agent).hang_up()
        await site.stage.until_state(agent, "free")
    ours = [line async for line in script(site, "552", switch_agents)]
    assert ours == theirs
    assert {line[3] for line in ours} == {*TIMES, "ENTERQUEUE", "PAUSEALL"}


async def test_without_app_queue_it_is_said_once_and_calls_go_on(start):
    async def without(lab, _stack):
        modules = lab.folder / "pbx/etc/modules.conf"
        modules.write_text(modules.read_text().replace("load = app_queue.so", ""))

    site = await start(prepare=without)
    await site.do("3 short calls to main; expect a, b, c to ring")
    await until(lambda: site.stage.router.log.read_text().count('"event": "call"') == 3, "the calls' summaries")
    await until(lambda: "queue_log is not being written" in site.stage.router.log.read_text(), "the warning")
    assert "app_queue.so is not loaded" in (await run(site, "doctor")).stdout
    assert site.stage.router.log.read_text().count("queue_log is not being written") == 1


async def test_an_imported_queue_routes_calls(tmp_path):
    (tmp_path / "queues.conf").write_text(QUEUES.replace("PJSIP/101", "PJSIP/101,5,Desk one"))
    (tmp_path / "callwheel.yaml").write_text(callwheel("import-queues", "queues.conf", cwd=tmp_path).stdout)
    steps = ["102 does not answer", "alice dials main", "expect 102, then 101 to ring"]
    (tmp_path / "story.yaml").write_text(f"steps: {steps}")
    done = await asyncio.to_thread(callwheel, "lab", "--scenario", "story.yaml", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")


def faults(done):
    assert done.returncode == (1 if "FAILED" in done.stdout else 0), done.stderr
    return re.findall(r"FAILED +(.*)", done.stdout)


@pytest.mark.parametrize("version", ["22", "16"])
async def test_the_doctor_passes_a_sound_pbx_and_names_each_fault_with_its_fix(start):
    site = await start(announce={}, callback={"route": "PJSIP/{number}@trunk"}, record="wav")
    assert faults(await run(site, "doctor")) == []
    assert not site.phones.rings

    data = site.stage.rehearsal.data
    data["agents"]["a"]["dial"], data["agents"]["b"]["dial"] = "PJSIP/1O1", "Local/102@nowhere"
    data["agents"]["c"]["dial"] = "PJSIP/07700900123@no-trunk"
    data["flows"]["main"] |= {"greeting": "custom/missing", "on_connect": "nowhere"}
    data["codes"] = {"on": "*11"}
    site.stage.write_site()
    await site.stage.router.stop()
    found = faults(await run(site, "doctor"))
    starts = [
        "dialplan: the included one is out of date: run",
        "dialplan: the on_connect of main leads nowhere",
        "router: it is not running",
        "devices: Asterisk has no PJSIP/1O1",
        "devices: b's Local/102@nowhere cannot be dialled",
        "devices: c's PJSIP/07700900123@no-trunk cannot be dialled: pjsip.conf has no endpoint",
        "sounds: custom/missing cannot be played",
    ]
    assert [fault[: len(start)] for fault, start in zip(found, starts, strict=True)] == starts

    included = site.stage.folder / "pbx/etc/callwheel_manager.conf"
    sound = included.read_text()
    for old, new, named in (
        ("|DialEnd", "", "events: Asterisk sends no DialEnd"),
        (",originate", "", "rights: the AMI user may not write originate"),
        ("secret = ", "secret = x", "login: Asterisk refused"),
    ):
        included.write_text(sound.replace(old, new))
        await site.stage.console.command("manager reload")
        assert any(fault.startswith(named) for fault in faults(await run(site, "doctor")))
