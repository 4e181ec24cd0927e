"""An AMI login that only writes queue_log.

Asterisk runs a login's actions one after another, and `QueueLog` returns only when its database has answered. So
nothing that routing needs may share this login.

Each entry goes in one packet with a *bookmark*, a global variable that says how far we have come. Asterisk runs both
actions even if we die, and whoever logs in next reads the bookmark. It is set before the entry and not after it, so
that it is also right while the old login still waits for a locked database.

That holds for one entry at a time. Asterisk drops a login at the first reply that it cannot deliver, which is the
second one after we have died. With one entry, that is after the entry. With several at once, it could be between a
bookmark and its entry, and that entry is then lost.
"""

import asyncio
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Self

from ami_bridge.bridge import Login
from ami_bridge.link import Link, Refused

BOOKMARK = "CALLWHEEL_QUEUE_LOG"

SOCKET_OPTIONS = (
    # An entry that the network has held up for 2 s is never delivered, because a new leader may send it again.
    (socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 2000),
    # We wait for the database without a limit, so the kernel has to notice a PBX that has gone.
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    (socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 5),
    (socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 1),
)


class QueueLogLink:
    def __init__(self, link: Link, login: Login, bookmark: str) -> None:
        self._link = link
        self.login = login
        self.bookmark = bookmark
        """It is empty after Asterisk has restarted."""

    @classmethod
    async def open(cls, login: Login) -> Self:
        link = await Link.open(login.address, watchful=False, tls=await asyncio.to_thread(login.context))
        try:
            for option in SOCKET_OPTIONS:
                link.transport.get_extra_info("socket").setsockopt(*option)
            await link.log_in(login.username, login.secret, events=False)
            [reply] = await link.ask("Getvar", Variable=BOOKMARK)
        except Refused:
            link.end("it was refused")
            raise Refused(
                f"Asterisk refused a second AMI login of {login.username!r}: run `callwheel asterisk-conf`, and reload "
                "the manager, so that this user has allowmultiplelogin = yes"
            ) from None
        except BaseException:
            link.end("the login failed")
            raise
        link.is_patient = True
        return cls(link, login, reply.get("Value", ""))

    @property
    def is_open(self) -> bool:
        return self._link.alive

    async def write(self, entries: Sequence[tuple[dict[str, str], str]], on_written: Callable[[int], None]) -> None:
        """Each entry comes with its bookmark. `on_written` is given the index of each one that Asterisk confirms.

        After `Refused`, the rest have not been written. After any other `LinkError`, the next login's bookmark tells.
        """
        replies = [
            self._link.ask_after(("Setvar", {"Variable": BOOKMARK, "Value": bookmark}), "QueueLog", headers)
            for headers, bookmark in entries
        ]
        for index, reply in enumerate(replies):
            try:
                await reply
            except Refused as refusal:
                with suppress(Refused):  # Asterisk is shutting down, and so forgets the bookmark.
                    await self._link.ask("Setvar", Variable=BOOKMARK, Value=self.bookmark)
                raise Refused(f"is app_queue.so loaded? Load it, or set `queue_log: false` ({refusal})") from None
            self.bookmark = entries[index][1]
            on_written(index)

    def close(self) -> None:
        self._link.end("the router closed the connection")
