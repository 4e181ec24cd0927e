"""The router stores what an event changed at once, and tells the rest of it just after a ring."""

from contextlib import nullcontext
from unittest.mock import Mock

import pytest

from callwheel.lab.processes import until
from callwheel.routing.router import Router
from engine.claims import Claim, Origin
from engine.commands import OfferRecord
from engine.events import CallAsked, DeviceChanged, TimePassed
from engine.restoring import Saved
from engine.words import DeviceState
from tests.program.test_simulation import write


@pytest.mark.parametrize("failure", [None, ValueError])
async def test_a_ring_is_kept_at_once_and_told_even_if_answering_fails(tmp_path, failure):
    site, kept, told = write(tmp_path / "site.yaml", 1), [], []
    router = Router(site, Saved(), kept.append)
    router.listeners.append(told.append)
    router.tell(DeviceChanged(site.plan.agents["a0"].devices[0], DeviceState.IDLE))
    request = Mock(asked=CallAsked(Claim("1", Origin("main", pbx="main"))), ring=Mock(side_effect=failure))
    with pytest.raises(failure) if failure else nullcontext():
        router.ask(request)
    [offer] = [one for one in kept if isinstance(one, OfferRecord)]
    assert offer not in told
    router.tell(TimePassed())
    await until(lambda: offer in told, "the news")
