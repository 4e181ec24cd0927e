"""Has the engine complete the records of calls that it missed, against what the store already has."""

from collections.abc import Collection, Iterator, Mapping

from callwheel.recovery.stored import read_stored
from callwheel.routing.provisional import HeldCall
from callwheel.routing.router import Router
from callwheel.store.store import Store
from engine.commands import OfferRecord, StateRecord
from engine.events import CallRecovered
from engine.floor import Floor
from engine.past import PastCall, PastRing
from engine.words import AgentState


async def complete(
    router: Router, store: Store, pasts: Mapping[str, PastCall | None], going_on: Collection[str] = ()
) -> set[str]:
    """Complete the records of these calls, and commit them. Returns those that are now in the store with a result."""
    live = router.engine.floor.calls
    were_live = {name for name in pasts if name in live}
    await store.flush()
    stored = await store.change(read_stored, pasts.keys())
    router.spread_news()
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
                for state in _states_of(router.engine.floor, past.talk, offers.get(past.talk.offer)):
                    store.keep(state)
        if is_over:
            stored.finished.add(name)
    await store.flush()
    return stored.finished


def _states_of(floor: Floor, talk: PastRing, known: OfferRecord | None) -> Iterator[StateRecord]:
    """The beginning and the end of a talk whose end the engine missed, for the report of its agent's time.

    They go to the store alone, since a live event would show them as the agent's present state.
    """
    name = talk.offer.agent
    was_seen = known is not None and known.ended_at is not None
    if was_seen or talk.answered_at is None or talk.ended_at is None or floor.agent(name).plan.capacity > 1:
        return
    away = " ".join(sorted(floor.away.get(name, ())))
    yield StateRecord(talk.answered_at, name, AgentState.TALKING, "", away)
    if switch := floor.off.get(name):
        yield StateRecord(talk.ended_at, name, AgentState.OFF, switch.reason, away)
    else:
        yield StateRecord(talk.ended_at, name, AgentState.FREE, "", away)
