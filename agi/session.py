"""One FastAGI connection: Asterisk's headers, and then our commands, one at a time."""

import asyncio
import re
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol, cast

from agi.headers import GivenUp, read_headers

MAX_HEADERS = 16384
MAX_LINE = 2047
"""Older versions of Asterisk read whatever is beyond this as another command."""
HEADER_TIME = 3.0
"""For a client to send its headers and prove that it is Asterisk."""
FORBIDDEN = re.compile("[\r\n\0]")

OnReply = Callable[[str], None]


def command(verb: str, *arguments: str) -> bytes:
    if FORBIDDEN.search("".join(arguments)):
        raise ValueError("an AGI argument cannot hold a line break or a NUL")
    quoted = ['"' + argument.replace("\\", "\\\\").replace('"', '\\"') + '"' for argument in arguments]
    line = (" ".join([verb, *quoted]) + "\n").encode()
    if len(line) > MAX_LINE:
        raise ValueError(f"an AGI command cannot be longer than {MAX_LINE} bytes")
    return line


class Door(Protocol):
    def opened(self, session: "Session") -> None: ...

    def introduced(self, session: "Session") -> None:
        """Its headers are in."""

    def closed(self, session: "Session") -> None: ...


class Session(asyncio.Protocol):
    """Anything but a `200` reply to the command in flight breaks the session off.

    That covers the unasked `HANGUP`, 511 on a dead channel and 520's usage text alike.
    """

    _transport: asyncio.Transport

    def __init__(self, door: Door) -> None:
        self.headers: dict[str, str] = {}
        self.on_broken: Callable[[], None] | None = None
        self.closed = False
        self._door = door
        self._buffer = b""
        self._queue: deque[tuple[bytes, OnReply | None]] = deque()
        """The first command is in flight."""
        self._concluding = False
        self._shut = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._deadline = asyncio.get_running_loop().call_later(HEADER_TIME, self.close)
        # A connection that was reset while it sat in the backlog has no addresses any more.
        self.peer, self.local = ((transport.get_extra_info(end) or ("::",))[0] for end in ("peername", "sockname"))
        self._door.opened(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self.close()

    def data_received(self, data: bytes) -> None:
        if self.closed:
            return
        self._buffer += data
        if len(self._buffer) > MAX_HEADERS:
            self.close()
        elif self.headers:
            self._read_replies()
        else:
            self._read_headers()

    def _read_headers(self) -> None:
        try:
            headers = read_headers(self._buffer)
        except GivenUp:
            self.close()
            return
        if headers:
            self.headers, self._buffer = headers, b""
            self._door.introduced(self)

    def admit(self) -> None:
        """It has proved to be Asterisk, so it may stay for as long as it likes."""
        self._deadline.cancel()

    def _read_replies(self) -> None:
        *lines, self._buffer = self._buffer.split(b"\n")
        for line in lines:
            if self.closed or not self._queue or not line.startswith(b"200 "):
                self.close()
                return
            _, on_reply = self._queue.popleft()
            if self._queue:
                self._write()
            elif self._concluding:
                self.on_broken = None
                self.close()
            if on_reply:
                on_reply(line[4:].decode(errors="replace"))

    def send(self, line: bytes, on_reply: OnReply | None = None) -> None:
        if not self.closed and not self._concluding:
            self._enqueue(line, on_reply)

    def _enqueue(self, line: bytes, on_reply: OnReply | None) -> None:
        self._queue.append((line, on_reply))
        if len(self._queue) == 1:
            self._write()

    def conclude(self, line: bytes, on_reply: OnReply | None = None) -> None:
        """Send a last command, in place of any that have not gone out yet. One that has gone out stands."""
        if self.closed or self._shut:
            return
        while len(self._queue) > 1:
            self._queue.pop()
        self._concluding = True
        self._enqueue(line, on_reply)

    def _write(self) -> None:
        if self._transport.is_closing():
            return
        self._transport.write(self._queue[0][0])
        if self._concluding and len(self._queue) == 1:
            # With our side shut, Asterisk replies and goes on at once, without waiting for us to read it.
            self._shut = True
            with suppress(OSError):  # It has gone already, which we hear of next.
                self._transport.write_eof()

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            self._deadline.cancel()
            self._transport.close()
            self._door.closed(self)
            on_broken, self.on_broken = self.on_broken, None
            if on_broken:
                on_broken()
