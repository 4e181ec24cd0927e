"""Has one PBX call the router, so that the router can read that PBX's journal over AGI."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from agi.journal import Journal
from ami_bridge.link import Link
from ami_bridge.probe import call_dialplan

CONNECT_TIME = 3.0


class JournalLine:
    def __init__(self) -> None:
        self._awaited: asyncio.Future[Journal] | None = None
        self.in_use = asyncio.Lock()
        """Held while the journal is open. Its times are then being turned into ours, so a step of the clock waits."""

    @asynccontextmanager
    async def open(self, link: Link) -> AsyncIterator[Journal]:
        """Raises Refused if the dialplan keeps no journal, and TimeoutError if the PBX does not get through."""
        awaited = self._awaited = asyncio.get_running_loop().create_future()
        try:
            await call_dialplan(link, "journal")
            journal = await asyncio.wait_for(awaited, CONNECT_TIME)
        finally:
            self._awaited = None
        with closing(journal):
            async with self.in_use:
                yield journal

    def accept(self, journal: Journal) -> None:
        if self._awaited and not self._awaited.done():
            self._awaited.set_result(journal)
        else:
            journal.close()
