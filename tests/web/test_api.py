"""The API, webhooks and the look-up, while SIP calls go through a real Asterisk."""

import asyncio
import hmac
import json
import re
from collections import Counter

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from callwheel.lab.processes import until
from tests.sip.conftest import NUMBER
from tests.sip.test_explaining import make_it_yesterday
from tests.sip.test_sites import command
from tests.web.conftest import events_of


class Crm:
    def __init__(self):
        self.heard, self.answers, self.failures = [], {}, 0

    async def serve(self, request):
        body = await request.read()
        at, signed = (part.partition("=")[2] for part in request.headers["Callwheel-Signature"].split(","))
        if signed != hmac.new(b"shared", at.encode() + b"." + body, "sha256").hexdigest():
            return web.Response(status=403)
        self.heard.append(said := json.loads(body))
        if request.path == "/hook":
            self.failures -= 1
            return web.Response(status=500 if self.failures >= 0 else 204)
        if said["caller"][-3:] not in self.answers:
            await asyncio.Event().wait()
        return web.Response(text=self.answers[said["caller"][-3:]])


@pytest.fixture
async def crm():
    crm = Crm()
    async with RawTestServer(crm.serve) as server:
        crm.service = lambda path, **more: {"url": str(server.make_url(path)), "secret": "shared"} | more
        yield crm


async def test_events_are_streamed_resumed_and_posted(start, port_of, crm):
    site = await start(
        "ab", top={"groups": {"team": {"agents": ["a", "b"]}, "spare": {"agents": []}}}, groups=["team", "spare"]
    )
    site.stage.rehearsal.data["webhooks"] = [crm.service("/hook", events=["call.ringing", "call.ended"])]
    await site.stage.reload()
    port = await port_of(site.stage)
    await port.add("wall", "wallboard")
    await port.add("b", "agent")
    await port.add("other", "supervisor", ["spare"])

    async def follow(user, last, done):
        async with port.request(user, "GET", "events", {"Last-Event-ID": last}) as response:
            reading = asyncio.create_task(events_of(response, events := []))
            await until(lambda: any(event["type"] == done for event in events), f"a {done}")
            reading.cancel()
        return events

    reset, beat, *_ = await follow("boss", "of-another-router", "beat")
    assert reset["type"] == "reset"
    crm.failures = 1
    await site.do("a rejects calls; 07700900123 dials; expect 07700900123 to talk to b; 07700900123 hangs up")
    await site.ended("07700900123")

    def story(events):
        return [(one["type"][5:], one["data"]["agent"]) for one in events if one["type"].startswith("call.")]

    whole = [("entered", None), ("ringing", "a"), ("missed", "a"), ("ringing", "b"), ("answered", "b"), ("ended", "b")]
    assert story(await follow("boss", beat["id"], "beat")) == whole
    assert story(await follow("b", beat["id"], "beat")) == whole[3:]
    assert story(await follow("other", beat["id"], "beat")) == []
    on_the_wall = await follow("wall", beat["id"], "beat")
    assert story(on_the_wall) == whole
    assert "7700900123" not in str(on_the_wall)

    await until(lambda: len(crm.heard) == 4, "the failed webhook to be tried again")
    assert Counter(story(crm.heard)) == {("ringing", "a"): 2, ("ringing", "b"): 1, ("ended", "b"): 1}
    assert len({event["id"] for event in crm.heard}) == 3
    assert {event["data"]["caller"] for event in crm.heard} == {"+447700900123"}
    assert 'callwheel_calls_total{flow="main",result="answered"} 1.0' in await port.get("/metrics", "wall")


async def test_a_look_up_names_an_agent_skills_or_a_priority_and_its_failure_costs_nothing(start, crm):
    site = await start("abcd", agents={"d": {"skills": {"welsh": 2}}})
    site.stage.rehearsal.data["lookup"] = crm.service("/lookup", within="1s")
    await site.stage.reload()
    crm.answers = {"001": '{"agent": "c"}', "002": '{"skills": {"Welsh": 2}}', "003": "<html>", "005": "{}"}
    crm.answers["006"] = '{"priority": 5}'
    for caller, agent in zip("1234", "cdab", strict=True):  # The fourth is never answered.
        await site.do(f"0770090000{caller} dials; expect 0770090000{caller} to talk to {agent}")
    assert "did not answer within 1s" in (await site.stage.ask("status"))["warnings"][0]
    assert not any(call.hunted for call in site.phones.calls.values())
    await site.do("07700900005 dials; 07700900006 dials; expect 2 waiting; the router restarts")
    await site.do("expect 2 waiting; 07700900001 hangs up; expect 07700900006 to talk to c")
    assert len(crm.heard) == 6


async def test_a_supervisor_moves_callers_overrides_hours_and_listens_in(start, port_of):
    top = {
        "schedules": {"office": {"weekly": {"mon-sun": "00:00-24:00"}}},
        "groups": {"team": {"agents": ["a"]}, "experts": {"agents": ["b"]}},
        "flows": {
            "main": {"numbers": [NUMBER], "groups": ["team"]},
            "second": {"groups": ["experts"], "hours": "office"},
        },
    }
    site = await start("abc", top=top)
    port = await port_of(site.stage)
    await port.add("lead", "supervisor", ["team", "experts"], "c")
    await site.listen()
    await site.do("alice dials; expect alice to talk to a; bob dials; carol dials; dave dials; erin dials")
    await site.do("expect 4 waiting")
    _bob, carol, dave, erin = (f"waiting/{one['call']}/move" for one in await port.get("waiting", "lead"))

    await port.call("lead", "PUT", "overrides/office", {"is_open": False, "lasting": "1h"})
    assert "second is closed" in (await port.call("lead", "POST", carol, {"flow": "second"}, 409))["error"]
    await port.call("lead", "PUT", "overrides/office", {"is_open": None})
    await port.call("lead", "POST", carol, {"flow": "second"})
    await site.do("expect carol to talk to b")
    await port.call("lead", "POST", erin, {"agent": "b"}, 409)
    assert "takes no calls of main" in (await port.call("lead", "POST", erin, {"agent": "c"}, 409))["error"]
    await site.do("erin hangs up")
    await port.add("expert", "supervisor", ["experts"])
    await site.ended("erin")
    assert (await port.get("waiting", "expert"), (await port.get("calls", "expert"))["rows"]) == ([], [])
    assert len((await port.get("calls", "lead"))["rows"]) == 1
    await port.call("expert", "POST", dave, {}, 404)
    await port.call("lead", "POST", dave, {})
    await site.do("alice hangs up; expect dave to talk to a")
    await port.call("lead", "POST", dave, {}, 404)

    await port.call("lead", "POST", "agents/b/listen", {"mode": "whisper"})
    log = site.stage.folder / "pbx/log/heard"
    await until(lambda: "Spying on channel PJSIP/102" in log.read_text(), "the supervisor's phone to join")
    assert site.line("c").answered
    assert ",qEuw" in log.read_text()


async def test_reports_have_what_the_phones_saw_and_a_caller_can_be_erased(start, port_of):
    site = await start("abc", cooldown="0", waiting=2)
    port = await port_of(site.stage)
    await site.do("b rejects calls; 7 short calls to 02079460000; b is off; alice dials; bob dials")
    await site.do("07700900001 dials; 07700900002 dials; expect 2 waiting; carol dials; expect carol to get full")
    await site.do("07700900001 hangs up; 07700900002 hangs up; everyone hangs up; 07700900002 dials")
    await until(lambda: site.talk_of(site.call_of("07700900002")), "the second try to be answered")
    await site.do("everyone hangs up")
    for call in site.phones.calls.values():
        await site.ended(call)

    calls, rings = list(site.phones.calls.values()), site.phones.rings
    talks = [ring for ring in rings if ring.answered]
    seen = {
        "offered": len(calls),
        "answered": len(talks),
        "abandoned": sum(not call.result and not site.talk_of(call) for call in calls),
        "other": sum(bool(call.result) for call in calls),
        "missed_rings": len(rings) - len(talks),
    }
    assert all(seen.values())
    for by in ("flow", "number", "group", "hour", "day"):
        report = await port.get(f"reports/calls?by={by}&since=1h")
        assert {figure: sum(row[figure] for row in report["rows"]) for figure in seen} == seen
        assert {figure: report["total"][figure] for figure in seen} == seen
    talked = sum(ring.ended_at - ring.answered_at for ring in talks) / len(talks)
    assert report["total"]["average_talk"] == pytest.approx(talked, abs=0.5)
    agents = json.loads(command(site, "report", "--by", "agent", "--since", "1h", "--json"))["rows"]
    assert {row["agent"]: row["offered"] for row in agents} == Counter(ring.agent for ring in rings)
    assert {row["agent"]: row["answered"] for row in agents if row["answered"]} == Counter(one.agent for one in talks)
    assert [row["caller"] for row in (await port.get("reports/unreached?since=1h"))["rows"]] == ["+447700900001"]
    assert re.search(r"^b +- +off ", command(site, "top"), re.MULTILINE)

    first = await port.get("calls?limit=5")
    rest = await port.get(f"calls?after={first['next']}")
    assert [row["caller_name"] for row in first["rows"] + rest["rows"]] == [call.id for call in reversed(calls)]
    assert (await port.get("calls?format=csv&caller=07700900002")).count(",'+447700900002,") == 2

    assert "from 2 calls" in command(site, "erase", "07700 900002", "--yes")
    assert (await port.get("reports/calls?by=day&since=1h"))["total"] == report["total"]
    assert not any(b"7700900002" in path.read_bytes() for path in site.stage.folder.glob("callwheel.db*"))


async def test_explanations_show_a_supervisor_their_own_groups_alone(start, port_of):
    groups = {"team": {"agents": ["a"]}, "spare": {"agents": ["b"]}}
    site = await start("ab", top={"groups": groups}, groups=["team", "spare"])
    port = await port_of(site.stage)
    await port.add("lead", "supervisor", ["spare"])
    assert [(await port.get("next/main", user))["order"] for user in ("boss", "lead")] == [["a", "b"], ["b"]]
    await site.do("alice dials; bob dials; expect bob to talk to b; everyone hangs up")
    ours, theirs = await site.ended("bob"), await site.ended("alice")
    told = [str(await port.get(f"why/{ours['id']}", user)) for user in ("boss", "lead")]
    assert ["team had nobody free" in story for story in told] == [True, False]
    assert await port.status("lead", "GET", f"why/{theirs['id']}") == 404

    make_it_yesterday(site)
    tried = await port.call("lead", "POST", "file/groups/spare/preview", {"changes": {"strategy": "random"}})
    seen = [(one["total"], [*one["groups"]], [*one["agents"]]) for one in tried["yesterday"]["outcomes"]]
    assert seen == [({}, ["spare"], ["b"])] * 2
