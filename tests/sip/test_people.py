"""Leavers and the audit trail, with real calls."""

import asyncio
import json
import sqlite3
from contextlib import closing
from copy import deepcopy

import pytest

from callwheel.lab.processes import until
from tests.program.command import callwheel
from tests.sip.test_cluster import cluster, on
from tests.web.conftest import port_of

__all__ = ["cluster", "port_of"]


async def trail(site, action, count):
    query = "SELECT who, details FROM audit WHERE action = ? ORDER BY at"
    await until(lambda: len(site.stage.history(query, action)) >= count, "the audit trail")
    return [(who, json.loads(details)["what"]) for who, details in site.stage.history(query, action)]


async def test_a_new_hire_takes_calls_on_the_phone_of_a_leaver_who_was_off_and_in_mid_call(start, port_of):
    site = await start("ab", sticky="1d", agents={"a": {"name": "Leaver"}}, top={"reasons": {"1": "lunch"}})
    stage, port = site.stage, await port_of(site.stage)
    await port.add("leaver", "agent", agent="a")
    await site.do("07700900001 dials; expect 07700900001 to talk to a")
    await port.call("leaver", "POST", "agents/a/switch", {"on": False, "reason": "notice"})
    staffed = deepcopy(stage.rehearsal.data)
    await site.do("a is deleted")
    assert await port.status("leaver", "GET", "agents/a") == 401

    staffed["agents"]["a"]["name"] = "Hire"
    stage.rehearsal.data.update(staffed)
    await stage.reload()
    await port.add("hire", "agent", agent="a")
    assert (await port.get("agents/a", "hire"))["callers"] == []
    await site.do("07700900001 hangs up; expect a to be free; b is busy")
    assert await stage.console.read("DEVICE_STATE(Custom:callwheel-a)") != "UNAVAILABLE"
    await site.do("07700900002 dials; expect 07700900002 to talk to a; 07700900002 hangs up")
    await site.ended("07700900002")
    calls = (await port.get("calls"))["rows"]
    assert [(call["agent"], call["agent_name"]) for call in calls] == [("a", "Hire"), ("a~1", "Leaver")]
    assert [pair["caller"] for pair in (await port.get("sticky"))["rows"]] == ["+447700900002"]

    for code, state in (("*621", "off"), ("*61", "free"), ("*63", "off")):
        call = site.phones.dial(code, agent="a")
        await until(lambda call=call: call.answered, "the code to be answered")
        await call.hang_up()
        await stage.until_state("a", state)
    assert (await trail(site, "switch", 4))[1:] == [
        ("a", "a goes from ON to OFF (lunch)."),
        ("a", "a goes from OFF (lunch) to ON."),
        ("a", "a goes from ON to OFF."),
    ]
    done = await asyncio.to_thread(callwheel, "agent", "restore", "a", "-c", stage.file)
    assert "The agent a (Leaver) is restored." in done.stdout, done.stderr
    assert (await port.get("agents/a", "leaver"))["reason"] == "notice"


async def test_nobody_listens_in_while_the_audit_trail_cannot_be_written(start, port_of):
    site = await start("ab", top={"groups": {"team": {"agents": ["a"], "supervisors": ["b"]}}})
    port, played = await port_of(site.stage), await site.listen()
    await port.add("lead", "supervisor", ["team"], agent="b")
    await site.do("alice dials; expect alice to talk to a")
    await site.stage.ask("flush")
    with closing(sqlite3.connect(site.stage.folder / "callwheel.db", isolation_level=None)) as other_program:
        other_program.execute("BEGIN IMMEDIATE")
        refusal = await port.call("lead", "POST", "agents/a/listen", {}, expecting=503)
        assert "listening in was refused" in refusal["error"]
        site.phones.dial("*591101", agent="b")
        await until(lambda: played("102") == ["pbx-invalid"], "the refusal")
    assert "Spying" not in (site.stage.folder / "pbx/log/heard").read_text()
    await site.do("expect b to be free")
    await port.call("lead", "POST", "agents/a/listen", {"mode": "whisper"})
    [(who, what)] = await trail(site, "listen", 1)
    assert (who, what.partition(",")[0]) == ("lead", "lead whispers to a")
    assert await trail(site, "supervise", 0) == []


@pytest.mark.thorough
async def test_a_standby_with_an_older_file_suspends_a_newer_agent_and_deletes_nothing(cluster):
    def without_b(data):
        return data | {"agents": {"a": data["agents"]["a"]}, "groups": {"team": {"agents": ["a"]}}}

    async def older_standby(lab, _stack):
        lab.adjust = lambda router, data: without_b(data) if router is lab.routers[1] else data
        lab.write_site()

    site = await cluster("ab", older_standby, sticky="1d")
    lab = site.stage
    await lab.ask("add_user", name="b", role="agent", groups=[], agent="b", password=None)
    await site.do("a is busy; +447700900001 dials; expect +447700900001 to talk to b; +447700900001 hangs up")
    await lab.ask("switch", agent="b", on=False, reason="lunch")
    await lab.replace_leader()
    assert [user["suspended"] for user in await lab.ask("list_users")] == [True]
    assert (await lab.ask("list_sticky"))["rows"] == []

    await on(lab.router, "agent", "restore", "b")
    assert [user["suspended"] for user in await lab.ask("list_users")] == [False]
    assert (await lab.ask("get_agent", agent="b"))["reason"] == "lunch"
    assert [pair["agent"] for pair in (await lab.ask("list_sticky"))["rows"]] == ["b"]
    await site.do("b turns ON; bob dials; expect bob to talk to b")
