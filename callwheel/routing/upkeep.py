"""The router's standing work on the history."""

import asyncio
from contextlib import suppress

from callwheel.history import forgetting
from callwheel.routing.router import Router
from callwheel.store import summing
from callwheel.store.engines import StoreError
from callwheel.store.store import Store

EVERY = 60.0


async def keep_up(router: Router, store: Store) -> None:
    """In small steps, between which the calls' own records are written."""
    while True:
        with suppress(StoreError):
            while (horizon := router.now() - router.site.retention) > 0:
                if not await store.change(forgetting.prune, horizon):
                    break
            while await store.change(summing.sum_an_hour, router.engine.floor.hour):
                pass
        await asyncio.sleep(EVERY)
