"""Agents' PINs: stored as argon2 hashes, and not to be guessed."""

import asyncio
import re
from collections.abc import Callable, Iterable

import structlog

from callwheel.access import hashing, trail
from callwheel.problem import Problem
from callwheel.store.records import PinRecord
from callwheel.store.store import Store

log = structlog.get_logger()

GUESSES = 5
LOCKED_FOR = 15 * 60
"""After so many wrong guesses in a row; and twice as long after each further one, since a PIN has few digits."""


def _lock_time(wrong: int) -> float:
    return float(LOCKED_FOR * 2 ** min(wrong - GUESSES, 20))


class Pins:
    def __init__(self, saved: Iterable[PinRecord], store: Store, now: Callable[[], float]) -> None:
        self._pins = {
            # A fast clock may have stored the lock.
            pin.agent: pin._replace(locked_until=min(pin.locked_until, now() + _lock_time(pin.wrong)))
            for pin in saved
        }
        self._store = store
        self._now = now
        self.turn = asyncio.Lock()
        """One at a time, so that guesses on many lines at once are all counted."""

    def of(self, agent: str) -> PinRecord | None:
        record = self._pins.get(agent)
        return record if record and record.hash else None

    def put(self, record: PinRecord) -> None:
        """A record with an empty hash leaves the agent with no PIN."""
        self._pins[record.agent] = record
        self._store.keep(record)

    def clock_stepped(self, by: float) -> None:
        """A lock keeps the time that it has left."""
        for agent, record in self._pins.items():
            if record.locked_until:
                self._pins[agent] = record._replace(locked_until=record.locked_until + by)

    async def set(self, agent: str, pin: str) -> None:
        """It lifts any lock."""
        if not re.fullmatch("[0-9]{4,12}", pin):
            raise Problem("a PIN is 4 to 12 digits")
        async with self.turn:
            record = PinRecord(agent, await hashing.hashed(pin))
            await self._store.commit(record)
            self._pins[agent] = record

    async def check(self, agent: str | None, pin: str) -> bool:
        async with self.turn:
            record = self.of(agent or "")
            if record is None or not pin or self._now() < record.locked_until:
                return False
            wrong = 0 if await hashing.matches(record.hash, pin) else record.wrong + 1
            if self._pins[record.agent] is not record:  # The id has passed to another person meanwhile.
                return False
            if wrong:
                log.warning("wrong PIN", agent=agent, in_a_row=wrong, locked=wrong >= GUESSES)
                words = f"A login as {agent} is refused: wrong PIN" + ", which is now locked" * (wrong >= GUESSES)
                self._store.keep(trail.entry(self._now(), record.agent, "phone", "login_failed", [words]))
            lock = self._now() + _lock_time(wrong) if wrong >= GUESSES else 0
            self.put(record._replace(wrong=wrong, locked_until=lock))
            return not wrong
