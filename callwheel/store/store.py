"""Writes behind the calls, in a thread, so that no disk ever stands between an event and its answer."""

import asyncio
import time
from collections import OrderedDict, deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from itertools import islice
from typing import TypeVar

import structlog

from callwheel.store.database import Database
from callwheel.store.engines import StoreError
from callwheel.store.records import Storable
from callwheel.store.rows import PER_CALL, Key, key_of
from engine.commands import Entered

log = structlog.get_logger()

GATHER = 0.04
"""Seconds for which records are gathered into one transaction."""
RETRY_AFTER = 1.0
CHECK_EVERY = 1.0
"""Seconds between looks at the store's file while there is nothing to write."""
TURN_WAIT = 10.0
BATCH = 2000
MAX_UNWRITTEN = 150_000
"""Of the records that come with each call. The others are bounded by the file's size, and are never dropped."""

Value = TypeVar("Value")


class Store:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._state: dict[Key, Storable] = {}
        self._history: OrderedDict[Key, Storable] = OrderedDict()
        self._earlier: deque[tuple[Callable[[], object], int]] = deque()
        """What must be written before those two, in order. Each write comes with its number of records."""
        self._earlier_records = 0
        self._companions: dict[Key, tuple[Storable, Key | None]] = {}
        """Records that must be committed together with another, each with the key of that other."""
        self._trying_since: float | None = None
        self._commits = 0
        self._wanted = asyncio.Event()
        self._turn = asyncio.Lock()
        self._failure: str | None = None
        self._file_failure: str | None = None
        self._dropped = 0
        self.before_writing: Callable[[], None] = lambda: None
        """A last chance to `keep`."""

    @property
    def trouble(self) -> str | None:
        lost = f"; {self._dropped:,} records of calls were dropped" if self._dropped else ""
        return (self._failure and self._failure + lost) or self._file_failure or self._database.notice

    @property
    def is_failing(self) -> bool:
        """Whether it cannot be written now. `trouble` also tells of a mishap that is over."""
        return bool(self._failure or self._file_failure)

    def keep(self, record: Storable | Entered) -> None:
        if isinstance(record, Entered):
            return
        if type(record) in PER_CALL:
            self._history[key_of(record)] = record
            if len(self._history) + self._earlier_records > MAX_UNWRITTEN:
                self._history.popitem(last=False)
                self._dropped += 1
        else:
            self._state[key_of(record)] = record
        self._wanted.set()

    def keep_with(self, cause: Storable | None, record: Storable) -> None:
        """Write `record` in the same transaction as `cause`, which has just been kept."""
        self._companions[key_of(record)] = record, cause and key_of(cause)
        self._wanted.set()

    def is_unwritten(self, companion: Storable) -> bool:
        return key_of(companion) in self._companions

    def withdraw(self, companion: Storable) -> None:
        self._companions.pop(key_of(companion), None)

    @property
    def failing_for(self) -> float:
        """Seconds since we began to try a write, if none has succeeded since."""
        return 0 if self._trying_since is None else time.monotonic() - self._trying_since

    def change_in_order(self, how: Callable[..., object], *arguments: object) -> None:
        """Like `change`, but run later: after what is kept so far, and before what is kept from now on.

        It is tried until it succeeds, so it must be safe to repeat.
        """
        self.before_writing()
        records = [*self._state.values(), *self._history.values()]
        self._state.clear()
        self._history.clear()
        for batch in (records[start : start + BATCH] for start in range(0, len(records), BATCH)):
            keys = set(map(key_of, batch))
            companions = [record for record, cause in self._companions.values() if cause in keys]
            self._earlier.append((partial(self._database.write, batch + companions), len(batch)))
        self._earlier.append((partial(self._database.change, how, *arguments), 0))
        self._earlier_records += len(records)
        self._wanted.set()

    @property
    def is_committing(self) -> bool:
        """Whether somebody is waiting for records of their own to be written."""
        return self._commits > 0

    async def commit(self, *records: Storable) -> None:
        """Write these now, with some of what is kept. On a StoreError these are forgotten, and the rest retried."""
        writing = asyncio.create_task(self._write(records))
        writing.add_done_callback(lambda done: done.cancelled() or done.exception())  # It has been reported.
        self._commits += bool(records)
        try:
            await asyncio.shield(writing)
        finally:
            self._commits -= bool(records)

    async def close(self) -> None:
        try:
            await self.flush()
        except StoreError as error:
            unwritten = len(self._state) + len(self._history) + self._earlier_records
            raise StoreError(f"{error}: {unwritten} unwritten records are lost") from None

    async def flush(self) -> None:
        self.before_writing()
        for _ in range(len(self._history) // BATCH + 1):
            await self.commit()

    @asynccontextmanager
    async def _our_turn(self) -> AsyncIterator[None]:
        try:
            await asyncio.wait_for(self._turn.acquire(), TURN_WAIT)
        except TimeoutError:
            raise StoreError(f"the store {self._database.place} has not answered for {TURN_WAIT:g}s") from None
        try:
            yield
        finally:
            self._turn.release()

    async def _write(self, records: tuple[Storable, ...]) -> None:
        async with self._our_turn():
            while self._earlier:
                await self._attempt(self._earlier[0][0])
                self._earlier_records -= self._earlier.popleft()[1]
            self.before_writing()
            state, history = dict(self._state), dict(islice(self._history.items(), BATCH))
            companions = {
                key: record
                for key, (record, cause) in self._companions.items()
                if cause in history or cause not in self._history
            }
            batch = state | history | companions | {key_of(record): record for record in records}
            if not batch:
                return
            await self._attempt(partial(self._database.write, batch.values()))
            for record in companions.values():
                self.withdraw(record)
            for unwritten, written in ((self._state, state), (self._history, history)):
                for key, record in written.items():
                    if unwritten.get(key) is record:
                        del unwritten[key]

    async def _attempt(self, write: Callable[[], object]) -> None:
        self._trying_since = self._trying_since or time.monotonic()
        try:
            await asyncio.to_thread(write)
        except StoreError as error:
            self._report(str(error))
            raise
        self._trying_since = None
        self._report(None)

    def _report(self, failure: str | None) -> None:
        if failure and failure != self._failure:
            log.error("calls go on, and the store will be tried again", why=failure)
        elif not failure and (self._failure or self._dropped):
            log.warning("the store is being written again", records_dropped=self._dropped)
            self._dropped = 0
        self._failure = failure

    async def check_file(self) -> None:
        try:
            async with self._our_turn():
                await asyncio.to_thread(self._database.check_file)
        except StoreError as error:
            if str(error) not in (self._file_failure, self._failure):
                log.error("the store's file is in trouble", why=str(error))
            self._file_failure = str(error)
        else:
            self._file_failure = None

    async def _until_wanted(self) -> None:
        while not self._wanted.is_set():
            try:
                async with asyncio.timeout(CHECK_EVERY):
                    await self._wanted.wait()
            except TimeoutError:
                await asyncio.shield(self.check_file())  # Its thread cannot be cancelled, so it must keep its turn.

    async def run(self) -> None:
        while True:
            await self._until_wanted()
            await asyncio.sleep(RETRY_AFTER if self._failure else GATHER)
            self._wanted.clear()
            with suppress(StoreError):
                await self.flush()
            if self._state or self._history or self._earlier or self._companions:
                self._wanted.set()

    async def change(self, how: Callable[..., Value], *arguments: object) -> Value:
        """Run `how(connection, *arguments)` in a transaction of its own, between those of the records."""
        async with self._turn:
            return await asyncio.to_thread(self._database.change, how, *arguments)

    async def shred(self) -> bool:
        async with self._turn:
            return await asyncio.to_thread(self._database.shred)
