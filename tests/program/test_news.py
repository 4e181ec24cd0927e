"""The router answers first, and tells the store and the rest just after."""

from contextlib import nullcontext
from unittest.mock import Mock

import pytest

from callwheel.lab.processes import until
from callwheel.routing.router import Router
from callwheel.store.store import Store
from engine.claims import Claim, Origin
from engine.commands import CallRecord, OfferRecord
from engine.events import CallAsked, DeviceChanged
from engine.restoring import Saved
from engine.words import DeviceState
from tests.program.test_simulation import write


@pytest.mark.parametrize("failure", [None, ValueError])
async def test_a_ring_is_told_afterwards_even_if_answering_fails(tmp_path, failure):
    site, kept, told = write(tmp_path / "site.yaml", 1), [], []
    router = Router(site, Saved(), kept.append)
    router.listeners.append(told.append)
    router.tell(DeviceChanged(site.plan.agents["a0"].devices[0], DeviceState.IDLE))
    request = Mock(asked=CallAsked(Claim("1", Origin("main", pbx="main"))), ring=Mock(side_effect=failure))
    with pytest.raises(failure) if failure else nullcontext():
        router.ask(request)
    assert told == []
    await until(lambda: OfferRecord in map(type, told), "the news")
    assert kept == told


async def test_a_commit_has_the_news_that_was_still_to_be_told(tmp_path):
    site, database = write(tmp_path / "site.yaml", 1), Mock()
    store = Store(database)
    router = Router(site, Saved(), store.keep)
    store.before_writing = router.spread_news
    router.tell(CallAsked(Claim("1", Origin("main", pbx="main"))))
    await store.commit()
    assert CallRecord in map(type, database.write.call_args.args[0])
