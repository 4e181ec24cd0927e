"""The running router: its commands, log, health, store and link."""

import asyncio
import json
import signal
import stat
from contextlib import suppress

import aiohttp

from callwheel.lab.processes import until
from tests.program.command import callwheel
from tests.sip.conftest import NUMBER


async def run(site, *words):
    return await asyncio.to_thread(callwheel, *words, "-c", site.stage.file)


async def get(site, path):
    async with aiohttp.request("GET", f"http://{site.stage.layout.http}{path}") as response:
        return response.status, await response.text()


async def test_agent_and_status_commands(start):
    site = await start("ab")
    assert (await run(site, "agent", "off", "b")).stdout == "b is OFF.\n"
    await site.do("alice dials; 07700900002 dials")
    status = json.loads((await run(site, "status", "--json")).stdout)
    assert [(one["id"], one["state"]) for one in status["agents"]] == [("a", "talking"), ("b", "off")]
    assert [one["caller"] for one in status["waiting"]] == ["+447700900002"]
    assert "+447700900002" in (await run(site, "status")).stdout
    unknown = await run(site, "agent", "on", "102")
    assert (unknown.returncode, unknown.stderr) == (1, "there is no agent with the id 102; did you mean b?\n")
    assert stat.S_IMODE(site.stage.file.with_name("callwheel.yaml.sock").stat().st_mode) == 0o660
    assert (await get(site, "/status"))[0] == 401


async def test_one_summary_line_for_each_call(start):
    site = await start(ring="1s")
    await site.do("a does not answer; 07700900001 dials; expect 07700900001 to talk to b; b hangs up")
    [line] = await until(lambda: [one for one in site.stage.router_log() if one["event"] == "call"], "the summary")
    assert line.items() >= {"caller": "07700900001", "number": "+442079460000", "flow": "main", "agent": "b"}.items()
    assert (line["result"], line["rung"]) == ("answered", ["a:no_answer", "b:talked"])
    assert "b is the first free agent after the mark at a" in line["why"]


async def test_switches_marks_sticky_callers_counts_and_history_survive_a_restart(start):
    site = await start("abcd", sticky="1d")
    await site.do("alice dials; alice hangs up; bob dials; bob hangs up; expect a, b to ring; c is OFF")
    await site.do("the router restarts; expect 2 calls for team; expect c to be off")
    await site.do("carol dials; expect d to ring; bob dials; expect b to ring")
    assert (await site.ended("alice"))["agent"] == "a"


async def test_a_reload_keeps_the_line_and_a_bad_one_changes_nothing(start):
    site = await start("ab")
    await site.do("b is OFF; alice dials; bob dials; carol dials; expect a to ring")
    good = site.stage.file.read_text()
    site.stage.file.write_text(good.replace("  team:\n", "  team:\n    strategy: eqaul\n"))
    line = site.stage.file.read_text().splitlines().index("    strategy: eqaul") + 1
    refused = await run(site, "reload")
    assert refused.returncode == 1
    assert f"callwheel.yaml:{line}: groups.team.strategy: 'eqaul' is not known; did you mean equal?" in refused.stderr
    site.stage.file.write_text(good.replace("team", "crew"))
    site.stage.router.signal(signal.SIGHUP)

    async def renamed():
        return (await site.stage.ask("status"))["groups"][0]["id"] == "crew"

    await until(renamed, "the reload")
    await site.do("expect 2 waiting; a hangs up; expect bob to talk to a; b turns ON; expect carol to talk to b")


async def test_a_deleted_flow_still_serves_those_who_were_waiting(start):
    site = await start("a")
    await site.do("alice dials; bob dials; expect a to ring")
    site.stage.rehearsal.data.update(groups={}, flows={})
    await site.stage.reload()
    await site.do("carol dials; expect carol to get unknown_number; a hangs up; expect bob to talk to a")


async def test_a_second_router_on_the_same_store_or_port_is_refused(start):
    site = await start()
    same_file = await run(site, "serve")
    assert same_file.returncode == 1
    assert same_file.stderr.startswith("another router is already running on the store")
    other = site.stage.file.with_name("other.yaml")
    other.write_text(site.stage.file.read_text() + "store: other.db\n")
    same_port = await asyncio.to_thread(callwheel, "serve", "-c", other)
    assert same_port.returncode == 1
    assert f"cannot listen on {site.stage.layout.agi} (listen.agi): address already in use" in same_port.stderr
    await site.do("b is OFF; alice dials; expect alice to talk to a")


async def test_a_wrong_secret_is_named_and_never_logged(start):
    site = await start()
    secret = site.stage.layout.password("callwheel")
    good = site.stage.file.read_text()
    site.stage.file.write_text(good.replace(secret, "wrong-s3cret"))
    assert "asterisk-conf" in (await run(site, "reload")).stdout
    await site.do("alice dials; expect alice to talk to a")
    await site.stage.router.stop(signal.SIGTERM)
    site.stage.router.start()

    async def explained():
        with suppress(aiohttp.ClientError):
            status, text = await get(site, "/readyz")
            return status == 503 and "wrong secret" in text

    await until(explained, "/readyz to name the secret")
    assert await get(site, "/healthz") == (200, "ok\n")
    site.stage.file.write_text(good)
    await run(site, "reload")
    await site.stage.until_ready()
    log = site.stage.router.log.read_text()
    assert "wrong secret" in log
    assert secret not in log
    assert "s3cret" not in log


async def test_after_asterisk_restarts_the_router_is_in_step_again(start):
    site = await start("ab")
    await site.do("b is OFF; alice dials; expect alice to talk to a")
    await site.stage.pbx.stop(signal.SIGKILL)
    await site.phones.console.ask("Hangup", Channel="/PJSIP/")
    await site.stage.start_pbx()
    await site.stage.until_ready()
    assert await get(site, "/readyz") == (200, "ready\n")
    await site.do("a is plugged in; expect a to be free; expect b to be off")
    await site.phones.console.ask("PJSIPRegister", Registration="trunk")
    assert (await site.stage.place(NUMBER, "07700900002")).rings[0].agent == "a"
