"""After a resync, holds requests back until those who were waiting have asked again, so that they keep their order."""

import asyncio
from collections.abc import Callable, Set

from agi.request import Request

SHORTEST = 0.1
"""Time to hear of any ring that the plain hunt began while the resync was ending."""
LONGEST = 1.5
"""The dialplan asks again every second, and gives up on a request after two."""


class Gate:
    def __init__(self, pbxs: Set[str], release: Callable[[list[Request]], None]) -> None:
        self._pbxs = set(pbxs)
        """Those that have yet to come in step."""
        self._expected: set[str] = set()
        self._release = release
        self._held: list[Request] = []
        self._least_passed = False
        self.open = False
        loop = asyncio.get_running_loop()
        self._timers = loop.call_later(SHORTEST, self._pass_least), loop.call_later(LONGEST, self._lift)

    def expect(self, calls: Set[str]) -> None:
        self._expected |= calls

    def joined(self, pbx: str) -> None:
        self._pbxs.discard(pbx)
        self.excuse("")

    def hold(self, request: Request) -> None:
        self._held.append(request)
        self.excuse(request.asked.claim.call)

    def excuse(self, call: str) -> None:
        """It has asked, or is ringing somebody, or has gone."""
        self._expected.discard(call)
        if self._least_passed and not self._expected and not self._pbxs and not self.open:
            self._lift()

    def abandon(self, pbx: str) -> None:
        for request in self._held:
            if request.asked.claim.origin.pbx == pbx:
                request.close()

    def _pass_least(self) -> None:
        self._least_passed = True
        self.excuse("")

    def _lift(self) -> None:
        self.open = True
        for timer in self._timers:
            timer.cancel()
        held, self._held = self._held, []
        self._release([request for request in held if not request.closed])
