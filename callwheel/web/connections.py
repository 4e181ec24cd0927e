"""Accepts HTTP connections, and keeps idle ones from using up the descriptors that calls and commands need.

A connection is idle unless a whole request of its is being answered. So one that stalls in its TLS handshake, its
headers or its body is idle too. aiohttp has a time limit for only some of these, and no limit on their number.
"""

import asyncio
import resource
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from ssl import SSLContext
from typing import Any, cast

from aiohttp import web
from aiohttp.typedefs import Handler

IDLE_TIME = 20.0
MOST_OPEN = 4000
SHARE_OF_DESCRIPTORS = 0.25
BACKLOG = 1024
PAUSE_AFTER_ERROR = 0.1


class Connection(asyncio.Protocol):
    """Stands between the transport and aiohttp's protocol, to learn when the connection ends."""

    def __init__(self, client: socket.socket, http: asyncio.Protocol, on_lost: Callable[["Connection"], None]) -> None:
        self._client, self._http, self._on_lost = client, http, on_lost
        self._transport: asyncio.Transport | None = None
        self._unsent = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._http.connection_made(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._on_lost(self)
        if self._transport:
            self._http.connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._http.data_received(data)

    def pause_writing(self) -> None:
        self._http.pause_writing()

    def resume_writing(self) -> None:
        self._http.resume_writing()

    def is_still_reading(self) -> bool:
        """Whether the client has taken more of a long answer since this was last asked."""
        before, self._unsent = self._unsent, self._transport.get_write_buffer_size() if self._transport else 0
        return self._unsent not in (0, before)

    def abort(self) -> None:
        if self._transport:
            self._transport.abort()
        else:
            with suppress(OSError):
                self._client.shutdown(socket.SHUT_RDWR)


class Connections:
    def __init__(self, tls: SSLContext | None, idle_time: float) -> None:
        self._tls, self._idle_time = tls, idle_time
        self._most = min(MOST_OPEN, int(resource.getrlimit(resource.RLIMIT_NOFILE)[0] * SHARE_OF_DESCRIPTORS))
        self._loop = asyncio.get_running_loop()
        self._open: set[Connection] = set()
        self._idle: dict[Connection, asyncio.TimerHandle] = {}
        """The one that has been idle longest comes first."""
        self._handshakes: set[asyncio.Task[None]] = set()

    async def accept_from(self, server: socket.socket, new_protocol: Callable[[], asyncio.Protocol]) -> None:
        while True:
            try:
                client, _ = await self._loop.sock_accept(server)
            except OSError:  # The client has gone, or something else has taken every descriptor.
                await asyncio.sleep(PAUSE_AFTER_ERROR)
                continue
            if len(self._open) >= self._most and self._idle:
                self._drop(next(iter(self._idle)))
            if len(self._open) >= self._most:
                client.close()
            else:
                self._open.add(connection := Connection(client, new_protocol(), self._forget))
                self._rest(connection)
                self._handshakes.add(task := asyncio.create_task(self._begin(connection, client)))
                task.add_done_callback(self._handshakes.discard)
            await asyncio.sleep(0)  # So that a flood holds up no call, and what was dropped is closed.

    async def _begin(self, connection: Connection, client: socket.socket) -> None:
        try:
            await self._loop.connect_accepted_socket(lambda: connection, client, ssl=self._tls)
        except OSError:
            self._forget(connection)

    @web.middleware
    async def note_request(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        connection: Any = request.transport and request.transport.get_protocol()
        is_answering = True

        def received() -> None:
            if is_answering:
                self._wake(connection)

        request.content.on_eof(received)
        try:
            return await handler(request)
        finally:
            is_answering = False
            self._rest(connection)

    def _wake(self, connection: Connection) -> None:
        if timer := self._idle.pop(connection, None):
            timer.cancel()

    def _rest(self, connection: Connection) -> None:
        self._wake(connection)
        if connection in self._open:
            self._idle[connection] = self._loop.call_later(self._idle_time, self._expire, connection)

    def _expire(self, connection: Connection) -> None:
        if connection.is_still_reading():
            self._rest(connection)
        else:
            self._drop(connection)

    def _drop(self, connection: Connection) -> None:
        self._forget(connection)
        connection.abort()

    def _forget(self, connection: Connection) -> None:
        self._wake(connection)
        self._open.discard(connection)

    def close(self) -> None:
        """aiohttp has closed those that it knows of, and their last answers may still be on the way."""
        for handshake in self._handshakes:
            handshake.cancel()


@asynccontextmanager
async def serving(
    app: web.Application, server: socket.socket, tls: SSLContext | None = None, idle_time: float = IDLE_TIME
) -> AsyncIterator[None]:
    """The server's socket stays open afterwards."""
    connections = Connections(tls, idle_time)
    app.middlewares.insert(0, connections.note_request)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
    await runner.setup()
    assert runner.server
    server.setblocking(False)
    server.listen(BACKLOG)
    accepting = asyncio.create_task(connections.accept_from(server, runner.server))
    try:
        yield
    finally:
        accepting.cancel()
        await runner.cleanup()
        connections.close()
