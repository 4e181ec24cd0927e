"""The queue_log entries that one PBX has not written yet. The store has them too, for the next router."""

import secrets
import time
from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice

import structlog

from callwheel.store.records import QueueLogDone, QueueLogEntry, Storable
from callwheel.store.store import Store

log = structlog.get_logger()

MAX_ENTRIES = 50_000


@dataclass(slots=True)
class Waiting:
    entry: QueueLogEntry
    caller: str
    """For ENTERQUEUE. The store has the number only in the call's own row, where `erase` and `retention` reach it."""
    since: float
    """On the monotonic clock."""


class Backlog:
    def __init__(self, pbx: str, store: Store, saved: Iterable[tuple[QueueLogEntry, str]]) -> None:
        self.pbx = pbx
        self._store = store
        self._waiting = deque(Waiting(entry, caller, time.monotonic()) for entry, caller in saved)
        self._last_saved = self._waiting[-1].entry if self._waiting else None
        self._serial = self._last_saved.serial if self._last_saved else 0
        # Serial numbers begin again when the backlog is empty, so a bookmark must also say who gave the number.
        self._run = secrets.token_hex(4)
        self.dropped = 0
        """Since the backlog was last empty."""

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def first(self) -> Waiting:
        return self._waiting[0]

    def oldest(self, count: int) -> list[Waiting]:
        return list(islice(self._waiting, count))

    def add(self, entry: QueueLogEntry, caller: str, cause: Storable | None) -> None:
        """The entry is committed together with its cause, so a new router finds both or neither."""
        self._serial += 1
        entry = entry._replace(pbx=self.pbx, serial=self._serial, run=self._run)
        self._waiting.append(Waiting(entry, caller, time.monotonic()))
        self._store.keep_with(cause, entry)
        if len(self._waiting) > MAX_ENTRIES:
            self.dropped += 1
            self.remove_through(self.first.entry.serial)

    def remove_through(self, serial: int) -> None:
        while self._waiting and self.first.entry.serial <= serial:
            entry = self._waiting.popleft().entry
            self._store.withdraw(entry)
            self._store.keep(QueueLogDone(self.pbx, entry.serial))
        if self.dropped and not self._waiting:
            log.warning("queue_log has caught up", pbx=self.pbx, entries_dropped=self.dropped)
            self.dropped = 0

    def clear(self) -> None:
        self.remove_through(self._serial)

    def erase(self, spellings: Collection[str]) -> None:
        for waiting in self._waiting:
            if waiting.caller in spellings:
                waiting.caller = ""

    def bookmark_at(self, entry: QueueLogEntry) -> str:
        """Such as `9f2c01ab:17`. After the entries of earlier routers, it names the last of those too: if the store
        cannot be written, the next router will find those entries and none of ours."""
        passed = [self._last_saved] if self._last_saved and self._last_saved.serial < entry.serial else []
        return " ".join(f"{one.run}:{one.serial}" for one in (*passed, entry))

    def skip_to(self, bookmark: str) -> None:
        """Remove the entries that Asterisk has already been given."""
        for mark in bookmark.split():
            run, _, serial = mark.partition(":")
            if serial.isdecimal():
                serials = (one.entry.serial for one in self._waiting if one.entry.run == run)
                self.remove_through(max((one for one in serials if one <= int(serial)), default=0))
