"""One AMI connection, on panoramisk's protocol and messages.

panoramisk's Manager is left out: it reconnects by itself and sends unanswered actions again, and its
futures may never resolve. Here every action has a deadline, and a link that has ended stays ended.
"""

import asyncio
import ssl
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Self

import structlog
from panoramisk.ami_protocol import AMIProtocol

from ami_bridge.framing import Framer

log = structlog.get_logger()

CONNECT_TIME = 3.0
ACTION_TIME = 10.0
PING_EVERY = 0.25
SILENT_PINGS = 4
"""So many in a row with no byte in return, and the link is dead. Counted, since we too can be slow."""
LAGGING_PINGS = 6
"""So many sent since an action that is still unanswered, and its events are too late to route by."""
STALL = 1.5
"""If this process itself stood still for so long, what it knows is stale and it must start afresh."""
MAX_MESSAGE = 1 << 20

Message = Mapping[str, Any]
"""In a reply, header names are matched in any case, and one that is repeated has a list of values."""


class LinkError(Exception):
    """Its text is for the admin, and never holds the secret."""


class Refused(LinkError):
    """Asterisk answered an action with an error. The link is still good."""


def _action(name: str, headers: Mapping[str, str]) -> str:
    text = "".join([f"{key}: {value}\r\n" for key, value in headers.items()])
    if not len(headers) == text.count("\r") == text.count("\n"):
        raise ValueError("an AMI header cannot hold a line break")
    return f"Action: {name}\r\n{text}\r\n"


@dataclass
class Pending:
    name: str
    deadline: float
    beat: int
    future: asyncio.Future[list[Message]]
    on_reply: Callable[[list[Message]], None] | None
    messages: list[Message] = field(default_factory=list)


class Link(AMIProtocol):  # type: ignore[misc]
    encoding = "utf-8"

    def __init__(self, watchful: bool) -> None:
        """A watchful link ends as soon as what it has heard may be out of date."""
        self._watchful = watchful
        self.is_patient = False
        """If so, it waits for a reply however long that takes."""
        self.on_event: Callable[[Message], None] = lambda _: None
        self.on_pong: Callable[[], None] = lambda: None
        self.on_end: Callable[[], None] = lambda: None
        self._loop = asyncio.get_running_loop()
        self._pending: dict[str, Pending] = {}
        self._framer = Framer()
        self._serial = count()
        self._beat_at = self._loop.time()
        self._unanswered = self._beats = self._listing_beat = 0
        self._pinging = self.is_logged_in = False
        self.ended: asyncio.Future[str] = self._loop.create_future()
        """Why the link ended."""

    @classmethod
    async def open(cls, address: tuple[str, int], watchful: bool = True, tls: ssl.SSLContext | None = None) -> Self:
        try:
            async with asyncio.timeout(CONNECT_TIME):
                _, link = await asyncio.get_running_loop().create_connection(lambda: cls(watchful), *address, ssl=tls)
        except ssl.SSLError as error:
            why = getattr(error, "verify_message", None) or error.reason
            raise Refused(
                f"TLS to AMI at {address[0]}:{address[1]} failed ({why}): check the port, and `tls_ca`"
            ) from None
        except OSError as error:
            raise LinkError(
                f"cannot connect to AMI at {address[0]}:{address[1]} ({error.strerror or 'timed out'}): "
                "is Asterisk running, with enabled = yes in manager.conf?"
            ) from None
        return link

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.addresses = [(transport.get_extra_info(end) or ("",))[0] for end in ("sockname", "peername")]
        self._beat = self._loop.call_later(PING_EVERY, self._heartbeat)

    async def log_in(self, username: str, secret: str, events: bool = True) -> None:
        try:
            await self.ask("Login", Username=username, Secret=secret, Events="on" if events else "off")
        except Refused:
            raise Refused(
                f"Asterisk refused the AMI login of {username!r}: wrong secret, or manager.conf does not "
                "include callwheel_manager.conf, or its permit lines leave out this machine"
            ) from None
        self._pinging, self.is_logged_in = self._watchful, True

    def ask(
        self, name: str, on_reply: Callable[[list[Message]], None] | None = None, /, **headers: str
    ) -> asyncio.Future[list[Message]]:
        """Send an action. Its reply is the response, followed by the items of a list if it starts one.

        `on_reply` runs in the order of the wire, before any later event; an awaiting task runs after them.
        """
        return self._send("", name, headers, on_reply)

    def ask_after(
        self, first: tuple[str, dict[str, str]], name: str, headers: dict[str, str]
    ) -> asyncio.Future[list[Message]]:
        """Send two actions in one write, so that Asterisk gets both or neither. The first one's reply is ignored."""
        return self._send(_action(*first), name, headers, None)

    def _send(
        self, before: str, name: str, headers: dict[str, str], on_reply: Callable[[list[Message]], None] | None
    ) -> asyncio.Future[list[Message]]:
        serial, future = str(next(self._serial)), self._loop.create_future()
        text = before + _action(name, headers | {"ActionID": serial})
        # Whoever does not await the reply hears of a failure when the link ends.
        future.add_done_callback(lambda done: done.cancelled() or done.exception())
        if self.ended.done():
            future.set_exception(LinkError(self.ended.result()))
        else:
            self._pending[serial] = Pending(name, self._loop.time() + ACTION_TIME, self._beats, future, on_reply)
            self._write(text)
        return future

    def _write(self, text: str) -> None:
        if not self.transport.is_closing():  # We hear of that next, and uvloop would raise here.
            self.transport.write(text.encode())

    @property
    def alive(self) -> bool:
        if self._watchful and self._loop.time() - self._beat_at > PING_EVERY + STALL:
            self.end("the router was paused, so what it knew is stale")
        return not self.ended.done()

    def end(self, why: str) -> None:
        if self.ended.done():
            return
        self.ended.set_result(why)
        self._beat.cancel()
        self.transport.abort()
        for pending in self._pending.values():
            if not pending.future.done():
                pending.future.set_exception(LinkError(why))
        self._pending.clear()
        self.on_end()

    def _heartbeat(self) -> None:
        if not self.alive:
            return
        now = self._beat_at = self._loop.time()
        self._beat = self._loop.call_later(PING_EVERY, self._heartbeat)
        oldest = next(iter(self._pending.values()), None)
        if oldest and now > oldest.deadline and not self.is_patient:
            self.end(f"AMI did not answer {oldest.name} within {ACTION_TIME:g}s")
        elif self._pinging and self._unanswered >= SILENT_PINGS:
            self.end(f"AMI has been silent for {SILENT_PINGS * PING_EVERY:g}s")
        elif self._pinging and oldest and self._beats - max(oldest.beat, self._listing_beat) >= LAGGING_PINGS:
            self.end(f"AMI lags by more than {LAGGING_PINGS * PING_EVERY:g}s")
        elif self._pinging:
            self._beats += 1
            self._unanswered += 1
            self.ask("Ping", lambda _: self.on_pong())

    def connection_lost(self, exc: Exception | None) -> None:
        self.end("Asterisk closed the AMI connection")

    def data_received(self, data: bytes) -> None:
        """panoramisk is given whole messages only, since it loses a character split across packets."""
        self._unanswered = 0
        blocks = self._framer.feed(data)
        if self._framer.pending > MAX_MESSAGE:
            self.end("what answers at this address is not AMI")
        elif blocks and self.alive:
            for block in blocks:
                text = block.lstrip("\r\n")
                if "\r\nActionID: " in text:
                    super().data_received(f"{text}\r\n\r\n".encode())
                elif text.startswith("Event: "):
                    # A dozen come with each call, and panoramisk's messages cost too much for that.
                    self.handle_message(dict([line.partition(": ")[::2] for line in text.split("\r\n")]))

    def handle_message(self, message: Message) -> None:
        if self.ended.done():
            return
        try:
            if pending := self._pending.get(message.get("ActionID", "")):
                self._collect(pending, message)
            elif "Event" in message:
                self.on_event(message)
        except Exception:
            log.exception("AMI message skipped", kind=message.get("Event"))

    def _collect(self, pending: Pending, message: Message) -> None:
        in_list = message.get("EventList", "item" if pending.messages else None)
        if in_list != "Complete":
            pending.messages.append(message)
        if in_list in ("start", "item") and message.get("Response") != "Error":
            self._listing_beat = self._beats  # Whatever was asked later has to wait for the list.
            return
        del self._pending[message["ActionID"]]
        if message.get("Response") == "Error":
            refusal = Refused(f"Asterisk refused the AMI action {pending.name}: {message.get('Message')}")
            if not pending.future.done():
                pending.future.set_exception(refusal)
            return
        if not pending.future.done():
            pending.future.set_result(pending.messages)
        if pending.on_reply:
            pending.on_reply(pending.messages)
