"""The router's standing work on the history."""

import asyncio
from contextlib import suppress

from callwheel.history import forgetting
from callwheel.routing.router import Router
from callwheel.routing.timekeeper import Timekeeper
from callwheel.store import summing
from callwheel.store.engines import StoreError
from callwheel.store.store import Store

EVERY = 60.0


async def keep_up(router: Router, store: Store, timekeeper: Timekeeper) -> None:
    """In small steps, between which the calls' own records are written."""
    while True:
        with suppress(StoreError):
            await timekeeper.store_the_log()
            after, before = timekeeper.expired(router.site.retention)
            while before > 0 and await store.change(forgetting.prune, before, after):
                after, before = timekeeper.expired(router.site.retention)
            while await store.change(summing.sum_an_hour, router.engine.floor.hour):
                pass
        await asyncio.sleep(EVERY)
