"""Hands one PBX its queue_log entries, in order and each once."""

import asyncio
import time
from collections.abc import Callable
from itertools import takewhile

import structlog

from ami_bridge.bridge import Login
from ami_bridge.link import LinkError, Refused
from ami_bridge.queue_log import QueueLogLink
from callwheel.news.backlog import MAX_ENTRIES, Backlog, Waiting
from callwheel.routing.term import Term
from callwheel.store.store import Store

log = structlog.get_logger()

LOOK_EVERY = 0.025
"""While an entry waits for the store to commit it."""
PAUSE = 0.2
PAUSE_AFTER_REFUSAL = 5.0
LATE_AFTER = 5.0
"""`status` tells of entries that have waited for so long."""
SEND_UNSAVED_AFTER = 30.0
"""Seconds for which the store has been failing. Any takeover is quicker, so by then no other router logs our calls."""
BATCH_ABOVE = 10_000
BATCH = 200
"""Entries go one at a time, which is exact, unless so many wait that the backlog might overflow."""
LONGEST_VALUE = 900
"""In bytes. Asterisk refuses an action that has a line of more than 1,024."""


def _headers(waiting: Waiting) -> dict[str, str]:
    entry = waiting.entry
    headers = {
        "Queue": entry.queue,
        "UniqueId": entry.uniqueid,
        "Interface": entry.member,
        "Event": entry.event,
        "Message": f"|{waiting.caller}|{entry.data}" if entry.event == "ENTERQUEUE" else entry.data,
    }
    return {name: value.encode()[:LONGEST_VALUE].decode(errors="ignore") for name, value in headers.items()}


class QueueLogWriter:
    def __init__(self, backlog: Backlog, store: Store, term: Term, login: Callable[[], Login | None]) -> None:
        """`login` gives None while the routing link is not in step with the PBX."""
        self.backlog = backlog
        self._store = store
        self._term = term
        self._login = login
        self._link: QueueLogLink | None = None
        self._wanted = asyncio.Event()
        self._refusal: str | None = None

    def wake(self) -> None:
        self._wanted.set()

    @property
    def trouble(self) -> str | None:
        backlog = self.backlog
        if not backlog or not (self._refusal or time.monotonic() - backlog.first.since > LATE_AFTER):
            return None
        if self._refusal:
            why = self._refusal
        elif not self._login():
            why = "the PBX cannot be reached"
        elif not self._may_send(self.backlog.first):
            why = "the store has to save them first"
        else:
            why = "Asterisk is slow to write them. Is its queue_log database locked?"
        count = "1 entry waits" if len(backlog) == 1 else f"{len(backlog):,} entries wait"
        if backlog.dropped:
            count += f" (at most {MAX_ENTRIES:,} can, so the oldest {backlog.dropped:,} were dropped)"
        return f"queue_log is not being written on {backlog.pbx}, and {count}: {why}"

    def _may_send(self, waiting: Waiting) -> bool:
        """Whether the entry can be sent with no risk that another router sends it too.

        The store must have the entry, or a new leader would make it again. And we must be sure that we lead, or a new
        leader may be sending it already. Only a store that has long been failing lifts these two conditions.
        """
        term = self._term
        if term.highest_seen > term.epoch:
            return False
        if term.why_over is None and self._store.failing_for > SEND_UNSAVED_AFTER:
            return True
        return term.is_sure and not self._store.is_unwritten(waiting.entry)

    async def run(self) -> None:
        try:
            while True:
                self._wanted.clear()
                while self.backlog:
                    await self._take_a_step()
                await self._wanted.wait()
        finally:
            if self._link:
                self._link.close()

    async def _take_a_step(self) -> None:
        try:
            if not (login := self._login()):
                await asyncio.sleep(PAUSE)
            elif not self._may_send(self.backlog.first):
                await asyncio.sleep(LOOK_EVERY)
            elif self._link and self._link.is_open and self._link.login == login:
                await self._send(self._link)
            else:
                await self._log_in(login)
        except Refused as refusal:
            if str(refusal) != self._refusal:
                log.warning("queue_log is not being written", pbx=self.backlog.pbx, why=str(refusal))
            self._refusal = str(refusal)
            await asyncio.sleep(PAUSE_AFTER_REFUSAL)
        except (LinkError, OSError):
            await asyncio.sleep(PAUSE)

    async def _log_in(self, login: Login) -> None:
        if self._link:
            self._link.close()
        self._link = await QueueLogLink.open(login)
        self.backlog.skip_to(self._link.bookmark)

    async def _send(self, link: QueueLogLink) -> None:
        """The next login skips all that is before the bookmark, so no entry may be passed over."""
        backlog = self.backlog
        count = BATCH if len(backlog) > BATCH_ABOVE and not self._refusal else 1
        batch = list(takewhile(self._may_send, backlog.oldest(count)))
        entries = [(_headers(one), backlog.bookmark_at(one.entry)) for one in batch]
        await link.write(entries, lambda index: backlog.remove_through(batch[index].entry.serial))
        self._refusal = None

    async def drained(self) -> None:
        """Returns when no entry is left that could be sent now."""
        while self.backlog and self._login() and self._may_send(self.backlog.first) and not self._refusal:
            await asyncio.sleep(LOOK_EVERY)
