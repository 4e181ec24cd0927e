"""Has the engine complete the records of calls that it missed, against what the store already has."""

from collections.abc import Collection, Mapping

from callwheel.recovery import agent_time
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
    floor = router.engine.floor
    live = floor.calls
    were_live = {name for name in pasts if name in live}
    await store.flush()
    stored = await store.change(read_stored, pasts.keys())
    router.spread_news()
    talks: list[agent_time.MissedTalk] = []
    for name, past in pasts.items():
        has_just_ended = name in were_live and name not in live  # So what we read of it is out of date.
        if name in stored.finished or has_just_ended:
            continue
        is_over = name not in live and name not in going_on
        held = router.provisional.calls.get(name) or HeldCall()
        record = held.record or stored.open_calls.get(name)
        if record or (is_over and past):
            offers = {offer.id: offer for offer in stored.offers[name]} | held.offers
            router.tell(CallRecovered(past, record, list(offers.values()), is_over))
            if is_over and past and past.talk:
                talks += agent_time.of_ended_talk(floor, past.talk, offers.get(past.talk.offer))
            elif name in live and (talk := live[name].talk):
                talks += agent_time.of_live_talk(floor, talk)
        if is_over:
            stored.finished.add(name)
    if talks:
        await store.flush()
        for state in await store.change(agent_time.corrected_states, talks, floor.hour):
            store.keep(state)
    await store.flush()
    return stored.finished
