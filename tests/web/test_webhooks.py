"""Webhooks whose receiver is slow or away, while the router restarts."""

import asyncio
import json
import signal
from collections import Counter

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from callwheel.lab.processes import until
from tests.program.test_store_mishaps import SITE
from tests.web.conftest import Port


class Receiver:
    def __init__(self):
        self.tried, self.taken, self.status, self.seconds = [], [], 204, 0

    async def serve(self, request):
        self.tried.append(event := json.loads(await request.read()))
        status = self.status
        await asyncio.sleep(self.seconds)
        if status == 204:
            self.taken.append(event)
        return web.Response(status=status)


@pytest.fixture
async def receiver():
    receiver = Receiver()
    async with RawTestServer(receiver.serve) as server:
        receiver.hook = {"url": str(server.make_url("/hook?key=in-the-address")), "secret": "shared"}
        yield receiver


async def router_for(alone, receiver):
    site = await alone(f"{SITE}webhooks: [{json.dumps(receiver.hook | {'events': ['agent.switched']})}]\n")
    return site, Port(site.file, site.layout.http, None)


@pytest.mark.parametrize("stop_with", [signal.SIGTERM, signal.SIGKILL])
async def test_a_pending_event_is_delivered_by_the_next_router(alone, receiver, tmp_path, stop_with):
    site, port = await router_for(alone, receiver)
    receiver.status = 503
    await port.ask("switch", agent="a", on=False)
    await until(lambda: receiver.tried, "the first attempt")
    await site.router.stop(stop_with)
    assert not any(b"in-the-address" in path.read_bytes() for path in tmp_path.glob("callwheel.db*"))
    receiver.status = 204
    await site.start()
    await until(lambda: receiver.taken, "the event")
    assert receiver.taken == receiver.tried[:1]


async def test_a_slow_receiver_gets_each_event_once_even_across_a_restart(alone, receiver):
    site, port = await router_for(alone, receiver)
    receiver.seconds = 2
    for number in range(90):
        await port.ask("switch", agent="a", on=number % 2 == 1)
    await until(lambda: len(receiver.tried) > 60, "posts that have waited long for their turn", 30)
    await site.router.stop(signal.SIGTERM)
    receiver.seconds = 0
    await site.start()
    await port.ask("switch", agent="a", on=False)
    await until(lambda: len({event["id"] for event in receiver.taken}) == 91, "every event")
    assert set(Counter(event["id"] for event in receiver.tried).values()) == {1}


async def test_an_erased_caller_is_taken_out_of_pending_events(start, receiver, tmp_path):
    site = await start()
    site.stage.rehearsal.data["webhooks"] = [receiver.hook | {"events": ["call.ended"]}]
    await site.stage.reload()
    receiver.status = 503
    await site.do("07700900123 dials; 07700900123 hangs up")
    await until(lambda: receiver.tried, "the first attempt")
    await site.stage.ask("erase", erased="07700900123")
    assert "7700900123" not in str([tuple(row) for row in site.stage.history("SELECT * FROM deliveries")])
    receiver.status = 204
    await until(lambda: receiver.taken, "the event", 45)
    assert (receiver.tried[0]["data"]["caller"], receiver.taken[0]["data"]["caller"]) == ("+447700900123", "")
