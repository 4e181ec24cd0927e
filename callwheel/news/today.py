"""Today's figures for the wallboards, worked out once for all of them."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from callwheel.access.tenures import Tenures
from callwheel.history import reports
from callwheel.history.lens import Lens
from callwheel.history.periods import whole_hours
from callwheel.problem import Unavailable
from callwheel.routing.router import Router

FRESH_FOR = 1.5


class Today:
    def __init__(self, router: Router, ask: Callable[..., Awaitable[Any]], tenures: Tenures) -> None:
        self._router = router
        self._ask = ask
        self._tenures = tenures
        self._asking: asyncio.Task[None] | None = None
        self._asked_at = self.figures_at = 0.0
        self.figures: dict[tuple[str, str], dict[str, float]] = {}
        """By flow and group."""

    def refresh(self) -> asyncio.Task[None]:
        if self._asking is None or (self._asking.done() and time.monotonic() > self._asked_at + FRESH_FOR):
            self._asking = asyncio.create_task(self._refresh())
        return self._asking

    async def _refresh(self) -> None:
        zone, now = self._router.site.plan.timezone, self._router.now()
        self._asked_at = time.monotonic()
        with suppress(Unavailable):
            lens = Lens(zone, now, *whole_hours("today", None, zone, now), {}, holders=self._tenures.holders)
            self.figures = await self._ask(reports.by_flow_and_group, lens)
            self.figures_at = now
