"""Notices when the machine's wall clock is stepped, and moves the router's clock and all of its live times with it."""

import asyncio
import time
from collections.abc import Callable, Sequence
from math import inf
from pathlib import Path

import structlog

from callwheel.clock import Clock
from callwheel.routing.clock_log import JUMP, ClockLog
from callwheel.store.redating import ClockStep, redate
from callwheel.store.spells import Spell, extend_spell, write_spells
from callwheel.store.store import Store
from engine.plan import Plan
from engine.plausible import plausible
from engine.restoring import Saved

log = structlog.get_logger()

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
LOOK_EVERY = 0.7
SETTLES_AFTER = 600.0


class Timekeeper:
    def __init__(self, saved: Sequence[Spell], store: Store) -> None:
        """The clock starts as the one by which the stored times were written. The first `follow` sets it right."""
        self._store = store
        self._log = ClockLog(saved, BOOT_ID.read_text().strip(), time.monotonic(), time.time())
        self.clock = Clock(self._log.current.seen_at - self._log.current.uptime)
        self._jumped_at = -inf
        self.listeners: list[Callable[[float], None]] = []
        """Each is told by how many seconds the clock was stepped, and moves the times that it keeps."""
        self.on_redating: Callable[[ClockStep], None] = lambda _step: None
        """For whoever keeps a piece of the history, whose times move only if they were misdated."""
        self.locks: list[asyncio.Lock] = []
        """Whoever holds one of these may have a time in hand that no listener can move, so a step waits for them."""
        store.change_in_order(write_spells, [self._log.current])

    def checked(self, saved: Saved, plan: Plan) -> Saved:
        """After a restart of the machine, or on another machine, nobody knows by which clock it was saved."""
        if self._log.is_unbroken:
            return saved
        limited = plausible(saved, plan, self.clock())
        was = {*saved.rests, *saved.decisions, *saved.tallies}
        for record in {*limited.rests, *limited.decisions, *limited.tallies} - was:
            self._store.keep(record)
        return limited

    @property
    def is_settled(self) -> bool:
        """False for a while after a jump, which may yet turn out to be a mistake."""
        return time.monotonic() > self._jumped_at + SETTLES_AFTER

    def expired(self, retention: float) -> tuple[float, float]:
        """The times between which history may be deleted."""
        self._log.advance(time.monotonic())
        return self._log.expired(retention)

    def follow(self) -> None:
        by = self.clock.behind_by()
        if not by or self._store.is_committing or any(lock.locked() for lock in self.locks):
            return
        log.warning("the clock was stepped; waits, rests and talks keep their lengths", seconds=round(by, 3))
        self._log.advance(time.monotonic())
        step = self._log.step(by)
        self._store.change_in_order(redate, step)
        self.clock.step(by)
        self.on_redating(step)
        if abs(by) > JUMP:
            self._jumped_at = time.monotonic()
        for listener in self.listeners:
            listener(by)

    async def store_the_log(self) -> None:
        """After a restart of the machine, only the running time that was stored counts towards `retention`."""
        await self._store.change(extend_spell, self._log.advance(time.monotonic()))

    async def run(self) -> None:
        while True:
            await asyncio.sleep(LOOK_EVERY)
            self.follow()
