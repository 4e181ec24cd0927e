"""Tells a PBX who leads, so that its dialplan ignores every earlier leader. See directory.j2."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import Protocol

from ami_bridge.link import Link, LinkError, Message, Refused
from ami_bridge.probe import PROBE_TIME, call_dialplan


class Leadership(Protocol):
    @property
    def epoch(self) -> int:
        """0 where there is no election, and so nothing to fence."""

    def address(self, seen_as: str) -> str:
        """Where the PBX is to ask us. Empty has it try each router."""

    def outranked(self, epoch: int) -> None: ...


class Fence:
    def __init__(self, link: Link, term: Leadership) -> None:
        self._link = link
        self._term = term
        self._up = asyncio.Event()
        self._asked = False

    async def put_up(self) -> None:
        if not self._term.epoch:
            return
        try:
            with suppress(Refused):  # While the dialplan is not included, no call can come either.
                await self._ask()
                await asyncio.wait_for(self._up.wait(), PROBE_TIME)
        except TimeoutError:
            raise LinkError("its dialplan is out of date: run `callwheel asterisk-conf`, and reload it") from None

    def _ask(self) -> asyncio.Future[list[Message]]:
        self._asked = True
        term = f"{self._term.epoch}~{self._term.address(self._link.addresses[0])}"
        asking = call_dialplan(self._link, "fence", CALLWHEEL_TERM=term)
        asking.add_done_callback(lambda _: setattr(self, "_asked", False))
        return asking

    def renew(self) -> None:
        """The dialplan may have been included since, or our address changed."""
        if self._term.epoch and not self._asked:
            self._ask()

    def shows(self, epoch: int | None) -> bool:
        """The PBX says whom it heeds, at each fencing and with each request. Returns whether we may go on."""
        ours = self._term.epoch
        if epoch is None or not ours:
            return True
        if epoch > ours:
            self._term.outranked(epoch)
            return False
        if epoch == ours:
            self._up.set()
        else:
            self.renew()
        return True

    def break_requests(self, channels: Iterable[str]) -> None:
        """Set off the watchdogs of those whom a frozen or cut-off leader still holds, so that they ask us."""
        for channel in channels if self._term.epoch else ():
            self._link.ask("AbsoluteTimeout", Channel=channel, Timeout="0.001")
