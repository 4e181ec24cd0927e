"""Server-sent events. Each reader keeps a pace of its own, so a hundred wallboards never all wake at once."""

import asyncio
import random
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from aiohttp import web
from pydantic_core import to_json

from callwheel.access.scope import Scope, Who
from callwheel.assembly import Assembly
from callwheel.news import seen
from callwheel.operations import OPERATIONS, perform
from callwheel.operations.floor import board_now
from callwheel.problem import Unavailable
from callwheel.web.guard import WHO

PACE = 0.2
BOARD_EVERY = 1.0
WRITE_TIME = 10.0
MOST_OPEN = 2000
MOST_FOR_ONE = 500


class Streams:
    def __init__(self, parts: Assembly, who: Callable[[web.Request], Who | None]) -> None:
        self._parts = parts
        self._who = who
        self._open: Counter[str] = Counter()
        self._ending = False
        self._second = 0.0
        self._boards: dict[tuple[frozenset[str] | None, bool, str | None], str] = {}

    async def end(self, _app: web.Application) -> None:
        self._ending = True

    async def serve(self, request: web.Request) -> web.StreamResponse:
        who, with_board = request[WHO], request.query.get("board") == "true"
        if with_board:
            await perform(self._parts, who, "board", {})  # Which also brings today's figures up to date.
        if self._open.total() >= MOST_OPEN or self._open[who.name] >= MOST_FOR_ONE:
            raise Unavailable("too many streams are open")
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})
        self._open[who.name] += 1
        try:
            with suppress(ConnectionError, TimeoutError):
                await response.prepare(request)
                await self._follow(request, response, with_board)
        finally:
            self._open[who.name] -= 1
        if request.transport and request.transport.get_write_buffer_size():
            request.transport.abort()
        return response

    async def _follow(self, request: web.Request, response: web.StreamResponse, with_board: bool) -> None:
        """Until the login is over. A `reset` says that the reader must fetch afresh whatever it keeps."""
        parts, feed = self._parts, self._parts.feed
        last = request.headers.get("Last-Event-ID") or request.query.get("after", "")
        scope, second = Scope(request[WHO], parts.site), 0.0
        while not self._ending and (who := self._who(request)):
            events, last = feed.after(last), feed.latest
            if scope.site is not parts.site or scope.who != who or events is None:
                scope = Scope(who, parts.site)
                reset = ["event: reset\ndata: {}\n\n"]
            else:
                reset = []
            frames = [
                f"id: {event.id}\nevent: {event.kind}\ndata: {text}\n\n"
                for event in events or ()
                if (text := seen.event(scope, parts.holders, event))
            ] + reset
            if second != (second := parts.now() // BOARD_EVERY):
                board = with_board and who.role in OPERATIONS["board"].roles
                frames.append(f"id: {last}\n" + (self._board(scope, second) if board else self._beat()))
            if frames:
                async with asyncio.timeout(WRITE_TIME):
                    await response.write("".join(frames).encode())
            await asyncio.sleep(PACE * random.uniform(0.5, 1.5))

    def _beat(self) -> str:
        data = {"now": self._parts.now(), "routing": self._parts.exchange.trouble is None}
        return f"event: beat\ndata: {to_json(data).decode()}\n\n"

    def _board(self, scope: Scope, second: float) -> str:
        if second != self._second:
            self._second, self._boards = second, {}
        view = scope.groups, scope.sees_callers, scope.who.agent
        if view not in self._boards:
            self._boards[view] = f"event: board\ndata: {to_json(board_now(self._parts, scope)).decode()}\n\n"
        return self._boards[view]
