"""Has the engine complete the records of calls that it missed, against what the store already has."""

from collections.abc import Collection, Mapping

from callwheel.recovery.stored import read_stored
from callwheel.routing.provisional import HeldCall
from callwheel.routing.router import Router
from callwheel.store.store import Store
from engine.events import CallRecovered
from engine.past import PastCall


async def complete(
    router: Router, store: Store, pasts: Mapping[str, PastCall | None], going_on: Collection[str] = ()
) -> set[str]:
    """Complete the records of these calls, and commit them. Returns those that are now in the store with a result."""
    live = router.engine.floor.calls
    were_live = {name for name in pasts if name in live}
    await store.flush()
    stored = await store.change(read_stored, pasts.keys())
    router.spread_news()
    for name in [name for name in pasts if name not in stored.finished]:
        if name in were_live and name not in live:
            continue  # It has just ended, and what we read of it is out of date.
        is_over = name not in live and name not in going_on
        held = router.provisional.calls.get(name) or HeldCall()
        record = held.record or stored.open_calls.get(name)
        if record or (is_over and pasts[name]):
            offers = {offer.id: offer for offer in stored.offers[name]} | held.offers
            router.tell(CallRecovered(pasts[name], record, list(offers.values()), is_over))
        if is_over:
            stored.finished.add(name)
    await store.flush()
    return stored.finished
