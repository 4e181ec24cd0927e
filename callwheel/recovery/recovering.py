"""The background jobs of recovery: one for each PBX, and one for the calls of PBXs that have left the file."""

from collections.abc import Iterable

from callwheel.jobs import Job
from callwheel.recovery.completing import complete
from callwheel.recovery.reading import JournalReader
from callwheel.routing.pbx import Pbx
from callwheel.routing.router import Router
from callwheel.store.store import Store


class Recovery:
    def __init__(self, router: Router, store: Store, pbxs: Iterable[Pbx]) -> None:
        self._router = router
        self._store = store
        self._readers = {pbx.name: JournalReader(router, store, pbx) for pbx in pbxs}

    @property
    def troubles(self) -> list[str]:
        return [reader.trouble for reader in self._readers.values() if reader.trouble]

    def jobs(self) -> dict[str, Job]:
        reading: dict[str, Job] = {f"journal of {name}": reader.run for name, reader in self._readers.items()}
        return reading | {"calls of removed PBXs": self._complete_without_journal}

    async def _complete_without_journal(self) -> None:
        self._router.spread_news()
        provisional = self._router.provisional
        for pbx in provisional.journal_wanted.keys() - self._readers.keys():
            await complete(self._router, self._store, dict.fromkeys(provisional.ended_on(pbx)))
