"""Logs out those who forgot to: at the site's set times, and once their phone has been unreachable for long."""

import asyncio
import time
from datetime import datetime, timedelta

from callwheel.access import trail
from callwheel.routing.exchange import Exchange
from callwheel.routing.router import Router
from callwheel.routing.timekeeper import Timekeeper
from callwheel.store.store import Store
from engine.commands import LoginRecord
from engine.events import Decided
from engine.plan import NEVER
from engine.words import DeviceState

LOOK_EVERY = 1.0


def latest(times: list[int], now: datetime) -> float:
    """When one of these times of day last came round."""
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    moments = ((midnight + timedelta(days, minutes=minutes)).timestamp() for days in (-2, -1, 0) for minutes in times)
    return max((moment for moment in moments if moment <= now.timestamp()), default=0)


async def log_out_stragglers(router: Router, exchange: Exchange, store: Store, timekeeper: Timekeeper) -> None:
    """Nobody is logged out in mid-call; and a time that passed while no router ran still counts.

    After the clock has jumped, the set times wait until it has settled: a wrong clock must not empty the desks.
    """
    floor, gone_since = router.engine.floor, dict[str, float]()
    while True:
        await asyncio.sleep(LOOK_EVERY)
        if not floor.logins or not exchange.has_any:
            gone_since.clear()
            continue
        now, rules = router.now(), router.site.logout
        cutoff = latest(rules.at, datetime.fromtimestamp(now, floor.plan.timezone)) if timekeeper.is_settled else -NEVER
        steady = time.monotonic()
        unreachable = (name for name in floor.logins if floor.agents[name].phone is DeviceState.UNREACHABLE)
        gone_since = {name: gone_since.get(name, steady) for name in unreachable}
        for name, login in list(floor.logins.items()):
            gone_for = min(steady - gone_since.get(name, steady), now - login.since)
            due = login.since < cutoff or gone_for >= rules.unreachable
            if due and not floor.agents[name].offers:
                router.tell(Decided(LoginRecord(name, None, now)))
                why = "it is the time for logging out" if login.since < cutoff else "the phone is unreachable"
                words = f"{trail.change(f'The desk of {name}', login.desk, 'none')}, because {why}"
                store.keep(trail.entry(now, "the router", "automatic logout", "login", [words], {"agent": name}))
