"""Writes behind the calls, in a thread, so that no disk ever stands between an event and its answer."""

import asyncio
from contextlib import suppress

import structlog

from callwheel.store.database import Database, StoreError
from callwheel.store.rows import Key, Storable, key_of

log = structlog.get_logger()

GATHER = 0.04
"""Seconds for which records are gathered into one transaction."""
RETRY_AFTER = 1.0


class Store:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._unwritten: dict[Key, Storable] = {}
        self._wanted = asyncio.Event()
        self._turn = asyncio.Lock()
        self.trouble: str | None = None

    def keep(self, record: Storable) -> None:
        self._unwritten[key_of(record)] = record
        self._wanted.set()

    async def commit(self, *records: Storable) -> None:
        """Write all that is kept, and these, now. On a StoreError these are forgotten and the rest retried."""
        await asyncio.shield(self._write(records))

    async def _write(self, records: tuple[Storable, ...]) -> None:
        async with self._turn:
            kept, self._unwritten = self._unwritten, {}
            batch = kept | {key_of(record): record for record in records}
            if not batch:
                return
            try:
                await asyncio.to_thread(self._database.write, batch.values())
            except StoreError as error:
                self._unwritten = kept | self._unwritten
                self._report(str(error))
                raise
            self._report(None)

    def _report(self, trouble: str | None) -> None:
        if trouble and trouble != self.trouble:
            log.error("calls go on, and the store will be tried again", why=trouble)
        elif self.trouble and not trouble:
            log.info("the store is being written again")
        self.trouble = trouble

    async def run(self) -> None:
        while True:
            await self._wanted.wait()
            await asyncio.sleep(RETRY_AFTER if self.trouble else GATHER)
            self._wanted.clear()
            with suppress(StoreError):
                await self.commit()
            if self._unwritten:
                self._wanted.set()
