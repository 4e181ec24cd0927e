"""Two PBXs in one rotation, and a standby router."""

import asyncio
import json
import signal
from contextlib import AsyncExitStack
from itertools import repeat

import aiohttp
import pytest

from agi.session import HEADER_TIME
from callwheel.config.document import Document
from callwheel.lab.processes import until
from callwheel.lab.rehearsal import rehearse
from tests.cluster import Cluster
from tests.program.command import callwheel
from tests.proxy import Proxy
from tests.sip.conftest import NUMBER, Site, on_both


@pytest.fixture
async def cluster(tmp_path, version, postgres):
    """Agents a and c are on the first PBX, and b and d on the second. Calls arrive at each by turns."""
    async with AsyncExitStack() as stack:

        async def cluster(names="abcd", prepare=None, top=None, **flow):
            data = {
                "agents": {name: {"number": 101 + index} for index, name in enumerate(names)},
                "groups": {"team": {"agents": list(names)}},
                "flows": {"main": {"numbers": [NUMBER], "groups": ["team"]} | flow},
            }
            (tmp_path / "own.yaml").write_text(json.dumps(data | (top or {})))
            lab = Cluster(rehearse(Document(tmp_path / "own.yaml")), tmp_path, postgres.new_database(), version)
            if prepare:
                await prepare(lab, stack)
            return Site(await stack.enter_async_context(lab.running()))

        yield cluster
    assert not [line for log in tmp_path.glob("[xy]/log") for line in log.open() if "Traceback" in line]


async def on(router, *words):
    done = await asyncio.to_thread(callwheel, *words, "-c", router.file)
    assert done.returncode == 0, done.stderr
    return done.stdout


async def readiness(router):
    async with aiohttp.request("GET", f"http://{router.layout.http}/readyz") as response:
        return response.status, await response.text()


def talks(site):
    return [(call.pbx, site.talk_of(call).agent) for call in site.phones.calls.values() if site.talk_of(call)]


@on_both
async def test_calls_that_alternate_between_two_pbxs_go_round_one_ring(cluster):
    site = await cluster("abc")
    lab = site.stage
    await site.do(f"6 short calls to {NUMBER}")
    assert talks(site) == list(zip(["lab", "second"] * 3, "abcabc", strict=True))

    await site.do("b is busy; alice dials; expect alice to talk to a; bob dials; expect bob to talk to c")
    site.phones.dial("*62", agent="b")
    for console in lab.consoles.values():

        async def mirrored(console=console):
            return await console.read("DEVICE_STATE(Custom:callwheel-b)") == "UNAVAILABLE"

        await until(mirrored, "both PBXs to show the switch")
    assert not any(call.hunted for call in site.phones.calls.values())


async def test_losing_one_pbx_removes_only_its_agents_and_calls(cluster):
    site = await cluster()
    lab = site.stage
    site.phones.entrances = iter(["second", "lab", "lab", "lab", "lab"])
    await site.do("b is off; alice dials; expect alice to talk to a; bob dials; expect bob to talk to c; d is busy")
    await site.do("carol dials; expect carol to wait")
    await lab.second.stop()
    await lab.until_state("d", "unreachable")
    assert (await readiness(lab.router))[0] == 200
    site.line("a").drop()
    await until(lambda: site.talk_of(site.call_of("carol")), "the dead PBX's call to let go of its agent")
    assert (site.talk_of(site.call_of("carol")).agent, site.call_of("bob").ended) == ("a", False)
    assert not site.call_of("carol").hunted


async def test_a_phone_that_may_register_to_either_is_rung_where_it_is(cluster):
    async def unpinned(lab, _stack):
        lab.adjust = lambda _, data: data | {"agents": lab.rehearsal.data["agents"]}
        lab.write_site()

    site = await cluster("ab", unpinned)
    site.phones.entrances = iter(["second", "lab", "lab", "second"])
    await site.do(f"4 short calls to {NUMBER}")
    assert talks(site) == [("second", "a"), ("lab", "b"), ("lab", "a"), ("second", "b")]


async def test_a_standby_refuses_calls_relays_commands_and_takes_over_with_everything(cluster):
    site = await cluster(sticky="1d")
    lab = site.stage
    assert await readiness(lab.standby) == (503, f"standby: {lab.layout.agi} leads\n")
    reader, writer = await asyncio.open_connection(*lab.standby.layout.agi)
    assert await asyncio.wait_for(reader.read(), HEADER_TIME - 1) == b""
    writer.close()

    await on(lab.standby, "agent", "off", "d")
    for wrapup in ("1s", "0"):
        version = (await lab.ask("read_entries", part="agents"))["version"]
        await lab.ask("edit", part="agents", name="d", version=version, changes={"name": "Edited", "wrapup": wrapup})
    await until(
        lambda: "name: Edited" in (text := lab.standby.file.read_text()) and "1s" not in text, "the edits to follow"
    )
    lab.standby.file.write_text(lab.standby.file.read_text().replace("sticky: 1d", "sticky: 2d"))
    assert "differs from the leader's" in await on(lab.standby, "reload")

    async def says_it_differs():
        return "differs" in (await readiness(lab.standby))[1]

    await until(says_it_differs, "the standby to say so")
    assert '"same_file": false' in lab.standby.log.read_text()

    await site.do("alice dials; bob dials; carol dials; expect carol to talk to c; dave dials; erin dials; fred dials")
    await until(lambda: len(lab.history("SELECT * FROM sticky")) == 3, "the talks to be stored")
    before = await lab.ask("status")
    await lab.replace_leader()
    after = await lab.ask("status")
    assert after["epoch"] == before["epoch"] + 1
    assert [one["call"] for one in after["waiting"]] == [one["call"] for one in before["waiting"]]
    assert after["flows"][0]["groups"] == before["flows"][0]["groups"]
    assert [one["state"] for one in after["agents"]] == ["talking"] * 3 + ["off"]
    await site.do("bob hangs up; expect dave to talk to b")

    lab.standby.start()
    await lab.until_standing_by()
    await lab.replace_leader(signal.SIGTERM)
    await site.do("alice hangs up; expect erin to talk to a; carol hangs up; expect fred to talk to c")
    await site.do("everyone hangs up; bob dials; expect bob to talk to b")


@on_both
async def test_a_frozen_leader_is_fenced_its_callers_are_taken_and_it_wakes_as_a_standby(cluster):
    site = await cluster("ab")
    lab = site.stage
    await site.do("alice dials; bob dials; expect bob to talk to b; carol dials; dave dials; expect 2 waiting")
    frozen = lab.router
    frozen.signal(signal.SIGSTOP)
    await lab.until_taken_over(0)
    # Their watchdogs alone would not have brought them back yet.
    assert [one["caller_name"] for one in (await lab.ask("status"))["waiting"]] == ["call0000003", "call0000004"]
    frozen.signal(signal.SIGCONT)
    await lab.until_standing_by()
    await site.do("bob hangs up; expect carol to talk to b; expect dave to wait")
    assert (frozen.said("no longer leading"), len(site.phones.rings)) == (1, 3)


async def test_a_leader_that_has_lost_the_store_and_a_pbx_leaves_shared_agents_to_the_hunt(cluster, postgres):
    async def shared(lab, _stack):
        lab.adjust = lambda _, data: data | {"agents": lab.rehearsal.data["agents"]}
        lab.write_site()

    site = await cluster("a", shared)
    lab = site.stage
    site.phones.entrances = repeat("lab")
    await lab.second.stop()
    await site.do(f"1 short call to {NUMBER}")
    postgres.stop()
    try:

        async def doubts():
            return "another router may be" in (await readiness(lab.router))[1]

        await until(doubts, "the leader to doubt itself")
        call = await lab.place(NUMBER, "07700900001")
        await until(lambda: call.hunted and site.talk_of(call), "the hunt to take the call")
    finally:
        postgres.start()
    assert [bool(call.hunted) for call in site.phones.calls.values()] == [False, True]


async def test_the_dialplan_ignores_an_answer_of_an_older_epoch(cluster):
    site = await cluster("ab")
    lab = site.stage
    await site.do("alice dials; bob dials; expect bob to talk to b; carol dials; expect carol to wait")
    await lab.standby.stop()
    # Unannounced, as if this router had missed the news.
    await lab.console.ask("DBPut", Family="callwheel", Key="leader", Val=f"7~{lab.layout.agi}")
    await site.call_of("alice").hang_up()
    await until(lambda: site.call_of("carol").rings, "the router to lead again, above that epoch", 30)
    assert lab.router.said("leading") == 2
    assert (await lab.ask("status"))["epoch"] == 8


def first_router_through(proxy, postgres):
    async def prepare(lab, stack):
        await stack.enter_async_context(proxy)
        own = {"store": lab.layout.store.replace(str(postgres.address), proxy.address)}
        lab.adjust = lambda router, data: data | own if router is lab.routers[0] else data
        lab.write_site()

    return prepare


async def test_the_calls_that_a_leader_routed_while_cut_off_from_the_store_reach_the_history(cluster, postgres):
    proxy = Proxy.to(postgres.address)
    site = await cluster("ab", first_router_through(proxy, postgres))
    lab = site.stage
    lab.standby.signal(signal.SIGSTOP)
    proxy.cut()
    await site.do(f"4 short calls to {NUMBER}")
    assert not any(call.hunted for call in site.phones.calls.values())
    lab.standby.signal(signal.SIGCONT)
    await lab.until_taken_over(0)
    proxy.mend()
    records = [await site.ended(call) for call in site.phones.calls.values()]
    assert [(one["result"], one["agent"]) for one in records] == [("answered", name) for name in "abab"]
    first_pbxs = sum(one["pbx"] == "lab" for one in records)
    await until(lambda: sum("COMPLETE" in line[3] for line in site.queue_log()) == first_pbxs, "queue_log")
    assert sum(line[3] == "ENTERQUEUE" for line in site.queue_log()) == first_pbxs


async def test_the_leader_routes_while_postgresql_is_down_and_yields_when_it_alone_is_cut_off(cluster, postgres):
    proxy = Proxy.to(postgres.address)
    site = await cluster("ab", first_router_through(proxy, postgres))
    lab = site.stage
    postgres.stop()
    try:
        await site.do(f"3 short calls to {NUMBER}")
        assert (
            "cannot be written"
            in (await asyncio.to_thread(callwheel, "agent", "off", "a", "-c", lab.router.file)).stderr
        )
    finally:
        postgres.start()
    await until(lambda: len(lab.history("SELECT * FROM calls WHERE result = 'answered'")) == 3, "the records")
    await lab.until_standing_by()
    assert (lab.standby.said("leading"), (await lab.ask("status"))["epoch"]) == (0, 1)

    site.phones.entrances = repeat("second")
    await site.do("alice dials; bob dials; expect bob to talk to a; carol dials; expect carol to wait")
    proxy.cut()
    await lab.until_taken_over(0)
    await until(lambda: lab.standby.said("no longer leading"), "the old leader to hear of the new one from a PBX")
    await site.do("alice hangs up; expect carol to talk to b")
    assert not any(call.hunted for call in site.phones.calls.values())
