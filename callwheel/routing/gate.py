"""After a resync, holds requests back until those who were waiting have asked again, so that they keep their order."""

import asyncio
from collections.abc import Callable, Set

from agi.request import Request
from ami_bridge.link import Link

SHORTEST = 0.1
"""Time for the fallback to place any ring that it chose while the resync was ending."""
LONGEST = 1.5
"""The dialplan asks again every second, and gives up on a request after two."""


class Gate:
    def __init__(self, pbxs: Set[str], release: Callable[[list[Request]], None]) -> None:
        self._pbxs = set(pbxs)
        """Those that have yet to come in step, or to tell of those rings."""
        self._expected: set[str] = set()
        self._release = release
        self._held: list[Request] = []
        self.open = False
        self._timers = [asyncio.get_running_loop().call_later(LONGEST, self._lift)]

    def expect(self, calls: Set[str]) -> None:
        self._expected |= calls

    def joined(self, pbx: str, link: Link) -> None:
        self._pbxs.add(pbx)
        self._timers.append(asyncio.get_running_loop().call_later(SHORTEST, self._catch_up, pbx, link))

    def _catch_up(self, pbx: str, link: Link) -> None:
        """The link may be behind. The reply to a ping comes after the events that were sent before it."""

        def caught_up(_reply: object) -> None:
            self._pbxs.discard(pbx)
            self.excuse("")

        link.ask("Ping").add_done_callback(caught_up)

    def hold(self, request: Request) -> None:
        self._held.append(request)
        self.excuse(request.asked.claim.call)

    def excuse(self, call: str) -> None:
        """It has asked, or is ringing somebody, or has gone."""
        self._expected.discard(call)
        if not self._expected and not self._pbxs and not self.open:
            self._lift()

    def abandon(self, pbx: str) -> None:
        for request in self._held:
            if request.asked.claim.origin.pbx == pbx:
                request.close()

    def _lift(self) -> None:
        self.open = True
        for timer in self._timers:
            timer.cancel()
        held, self._held = self._held, []
        self._release([request for request in held if not request.closed])
