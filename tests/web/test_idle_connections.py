"""Clients that connect and then say nothing, or too little."""

import asyncio
import resource
import socket
import ssl
import subprocess
from contextlib import ExitStack

import aiohttp
import pytest
from aiohttp import web

from callwheel.lab.processes import until
from tests.program.test_store_mishaps import SITE
from tests.web.conftest import Port, events_of

STALLS = [
    b"",
    b"GET /healthz HTT",
    b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n",
    b"POST /login HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: 100\r\n\r\n{",
]


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_idle_connections_leave_room_for_commands_pages_and_open_streams(alone, tmp_path, monkeypatch, scheme):
    text, stalls, trust = SITE, STALLS, True
    if scheme == "https":
        making = "req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=x -addext subjectAltName=DNS:x"
        subprocess.run(["openssl", *making.split()], cwd=tmp_path, check=True, capture_output=True)
        text, stalls = SITE.replace('"HTTP"}', '"HTTP", tls: {cert: cert, key: key}}'), [b""]
        trust = ssl.create_default_context(cafile=tmp_path / "cert")
        trust.check_hostname = False
    monkeypatch.setattr(
        "callwheel.lab.processes.allow_many_files", lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))
    )
    site = await alone(text)
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=trust)) as session, asyncio.timeout(60):
        port, events = Port(site.file, site.layout.http, session), []
        port.url = f"{scheme}://{site.layout.http}"
        await port.add("boss", "admin")
        async with port.request("boss", "GET", "events") as stream:
            reading = asyncio.create_task(events_of(stream, events))
            with ExitStack() as idlers:
                for number in range(300):
                    idler = idlers.enter_context(socket.create_connection(site.layout.http, 10))
                    idler.sendall(stalls[number % len(stalls)])
                assert await port.status("boss", "GET", "status") == 200
                await port.ask("switch", agent="a", on=False)
                await until(lambda: any(event["type"] == "agent.switched" for event in events), "the stream to go on")
            reading.cancel()


async def test_an_idle_connection_is_closed_and_a_slow_answer_is_not():
    from callwheel.web.connections import serving

    all_closed = asyncio.Event()

    async def answer(request):
        await request.read()
        if request.path == "/slow":
            await all_closed.wait()
        return web.Response(text="done")

    async def send(text):
        reader, writer = await asyncio.open_connection(*server.getsockname())
        writer.write(text)
        heard = await reader.read()
        writer.close()
        return heard

    app = web.Application()
    app.router.add_route("*", "/{path}", answer)
    with socket.create_server(("127.0.0.1", 0)) as server:
        async with serving(app, server, idle_time=1), asyncio.timeout(30):
            slow = asyncio.create_task(send(b"POST /slow HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\n{}"))
            await asyncio.gather(*map(send, STALLS))
            all_closed.set()
            assert (await slow).endswith(b"done")
