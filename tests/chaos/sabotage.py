"""Runs the router with one thing broken on purpose, to show that the storm's checks can fail."""

import sys
from pathlib import Path

from agi.request import Request
from ami_bridge.mirror import Mirror
from callwheel.running.serve import serve
from callwheel.store.store import Store
from engine.commands import Finish
from engine.core import Engine
from engine.events import OfferEnded
from engine.floor import Floor
from engine.words import DeviceState, Result


def dropped():
    """Waiting callers are sent away when the link is lost."""
    Request.close = lambda request: request.finish(Finish("", Result.UNAVAILABLE, ()))


def double():
    """A ringing agent stays free."""
    refresh = Floor.refresh

    def blind(floor, agent):
        offers, agent.offers, agent.phone = agent.offers, [], DeviceState.IDLE
        refresh(floor, agent)
        agent.offers = offers

    Floor.refresh = blind


def held():
    """One agent's offers never end."""
    handle = Engine.handle

    def deaf(engine, event, now):
        stuck = isinstance(event, OfferEnded) and event.offer.agent == "agent9"
        return [] if stuck else handle(engine, event, now)

    Engine.handle, Engine._surveyed = deaf, lambda *_: None


def switch():
    """Switches are acknowledged, but reach neither the store nor the PBX."""
    keep, commit = Store.keep, Store.commit
    Store.keep = lambda store, record: type(record).__name__ == "SwitchRecord" or keep(store, record)
    Store.commit = lambda store, *_: commit(store)
    Mirror.show = lambda *_: None


if __name__ == "__main__":
    globals()[sys.argv[1]]()
    serve(Path("callwheel.yaml"))
