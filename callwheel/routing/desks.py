"""Logs out those who forgot to: at the site's set times, and once their phone has been unreachable for long."""

import asyncio
from datetime import datetime, timedelta

from callwheel.access import trail
from callwheel.routing.exchange import Exchange
from callwheel.routing.router import Router
from callwheel.store.store import Store
from engine.commands import LoginRecord
from engine.events import Decided
from engine.words import DeviceState

LOOK_EVERY = 1.0


def latest(times: list[int], now: datetime) -> float:
    """When one of these times of day last came round."""
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    moments = ((midnight + timedelta(days, minutes=minutes)).timestamp() for days in (-2, -1, 0) for minutes in times)
    return max((moment for moment in moments if moment <= now.timestamp()), default=0)


async def log_out_stragglers(router: Router, exchange: Exchange, store: Store) -> None:
    """Nobody is logged out in mid-call; and a time that passed while no router ran still counts."""
    floor, gone_since = router.engine.floor, dict[str, float]()
    while True:
        await asyncio.sleep(LOOK_EVERY)
        if not floor.logins or not exchange.has_any:
            gone_since.clear()
            continue
        now, rules = router.now(), router.site.logout
        cutoff = latest(rules.at, datetime.fromtimestamp(now, floor.plan.timezone))
        unreachable = (name for name in floor.logins if floor.agents[name].phone is DeviceState.UNREACHABLE)
        gone_since = {name: max(gone_since.get(name, now), floor.logins[name].since) for name in unreachable}
        for name, login in list(floor.logins.items()):
            due = login.since < cutoff or now - gone_since.get(name, now) >= rules.unreachable
            if due and not floor.agents[name].offers:
                router.tell(Decided(LoginRecord(name, None, now)))
                why = "it is the time for logging out" if login.since < cutoff else "the phone is unreachable"
                words = f"{trail.change(f'The desk of {name}', login.desk, 'none')}, because {why}"
                store.keep(trail.entry(now, "the router", "automatic logout", "login", [words], {"agent": name}))
