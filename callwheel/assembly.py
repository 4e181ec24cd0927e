"""The router's parts, and how they are joined."""

import asyncio
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from ssl import SSLContext
from typing import TypeVar

import structlog

from callwheel.access import trail
from callwheel.access.accounts import Accounts
from callwheel.access.pins import Pins
from callwheel.access.tenures import Tenures
from callwheel.config.site import Site
from callwheel.crm.lookup import Lookup
from callwheel.crm.webhooks import Webhooks
from callwheel.editing.differences import differences
from callwheel.history.reading import read
from callwheel.jobs import Job, Supervisor
from callwheel.news.call_log import CallLog
from callwheel.news.feed import Feed
from callwheel.news.queue_log import QueueLog
from callwheel.news.today import Today
from callwheel.recovery.recovering import Recovery
from callwheel.routing.belongings import Belongings
from callwheel.routing.desks import log_out_stragglers
from callwheel.routing.exchange import Exchange
from callwheel.routing.router import Router
from callwheel.routing.switchboard import Switchboard
from callwheel.routing.term import Term
from callwheel.routing.timekeeper import Timekeeper
from callwheel.routing.turnover import Turnover
from callwheel.routing.upkeep import keep_up
from callwheel.store.contents import Contents
from callwheel.store.database import Database
from callwheel.store.holders import Holders
from callwheel.store.records import EditionRecord, TenureRecord
from callwheel.store.store import Store
from callwheel.waiting.callbacks import Callbacks
from callwheel.waiting.lounge import Lounge
from callwheel.worker import Worker
from engine.events import TimePassed

log = structlog.get_logger()

SETTINGS = "settings"
"""The edition that holds the file as it was last used. Its time is 0, so each replaces the one before."""

Value = TypeVar("Value")


class Assembly:
    def __init__(
        self, path: Path, site: Site, database: Database, contents: Contents, term: Term, tls: SSLContext | None
    ) -> None:
        self.path, self.term, self.tls = path, term, tls
        self.supervisor = Supervisor()
        store = self.store = Store(database)
        timekeeper = self._timekeeper = Timekeeper(contents.spells, store)
        saved = timekeeper.checked(contents.saved, site.plan)
        router = self.router = Router(site, saved, store.keep, timekeeper.clock)
        store.before_writing = router.spread_news
        self.floor, self.now = router.engine.floor, router.now
        switches = Switchboard(self.floor.off, contents.agents, contents.confirmations, store, router.tell, router.now)
        exchange = self.exchange = Exchange(router, switches, term)
        self.callbacks = Callbacks(router, exchange, store, contents.callbacks)
        self.accounts = Accounts(contents.users, contents.tokens, store, router.now)
        self.pins = Pins(contents.pins, store, router.now)
        self.tenures = Tenures(contents, store.keep)
        belongings = Belongings(router, self.pins, store)
        self._turnover = Turnover(router, self.tenures, self.accounts, belongings, switches, store)
        self.file_worker, self._history_worker, self.trial_worker = Worker(), Worker(), Worker()
        # The wallboards' figures do not queue behind reports.
        self.feed, self.today = (
            Feed(router),
            Today(router, partial(self.file_worker.run, read, site.store), self.tenures),
        )
        self.queue_log = QueueLog(router, exchange, store, contents.queue_log)
        self._recovery = Recovery(router, store, exchange.pbxs.values())
        self.webhooks, self._lookup = Webhooks(router, store.keep, contents.deliveries), Lookup(router)
        self.deciding, self.reloading, self.copying, self._looking = (asyncio.Lock() for _ in range(4))
        self.editions = contents.editions

        lounge = Lounge(router, self.callbacks)
        router.seat = lounge.seat
        for pbx in exchange.pbxs.values():
            pbx.pressed, pbx.consult = lounge.pressed, self._lookup.consult
        guarded = self.supervisor.guarded
        self.feed.on_event = guarded("webhooks", self.webhooks.send)
        router.listeners += [
            guarded("copy of the switches", exchange.note),
            guarded("log of calls", CallLog().note),
            guarded("queue_log", self.queue_log.note),
            guarded("calls of removed agents", self._turnover.note),
            guarded("live events", self.feed.note),
        ]
        router.on_failure = lambda: term.end("its engine failed")
        router.tell(TimePassed())
        self._follow_the_clock()
        self._welcome_at_start(site)

    def _follow_the_clock(self) -> None:
        timekeeper = self._timekeeper
        keepers_of_times = self.router, self.exchange.switches, self.callbacks, self.accounts, self.pins
        timekeeper.listeners += [part.clock_stepped for part in keepers_of_times]
        timekeeper.listeners += [lambda _by: self.exchange.republish()]
        timekeeper.on_redating = self.tenures.redate
        timekeeper.locks += self.callbacks.turn, self.pins.turn
        timekeeper.locks += [pbx.journal_line.in_use for pbx in self.exchange.pbxs.values()]
        self.router.check_clock = timekeeper.follow
        timekeeper.follow()

    def _welcome_at_start(self, site: Site) -> None:
        """The file may have been edited while no router ran, or be a standby's that differs from the last leader's."""
        last_used = self.editions.get(SETTINGS, site.as_written)
        changes: list[str] = []
        if last_used != site.as_written:
            changes += differences(json.loads(last_used), json.loads(site.as_written), for_trail=True)
        if notes := self.welcome(site):
            log.warning("agents or groups have changed since the store was last used", notes=notes)
        if changes or notes:
            self.store.keep(trail.entry(self.now(), "the router", "start", "start", changes + notes))

    def welcome(self, site: Site, restoring: TenureRecord | None = None) -> list[str]:
        """Put on record what is new in it, just before it is used. Returns who has left or come back, in words."""
        notes = self._turnover.follow(site, restoring)
        self.exchange.switches.welcome(site.plan.agents, site.new_agents_on)
        for name, text in site.editions.items():
            if self.editions.get(name) != text:
                self.store.keep(EditionRecord(name, self.now(), text))
        if self.editions.get(SETTINGS) != site.as_written:
            self.store.keep(EditionRecord(SETTINGS, 0, site.as_written))
        self.editions |= {**site.editions, SETTINGS: site.as_written}
        self.queue_log.follow(site.queue_log)
        return notes

    @property
    def holders(self) -> Holders:
        return self.tenures.holders

    @property
    def site(self) -> Site:
        return self.router.site

    @property
    def warnings(self) -> list[str]:
        troubles = self.store.trouble, *self.queue_log.troubles, self._lookup.trouble, *self.webhooks.troubles
        unsure = None if self.term.is_sure else "the store cannot be reached, so no standby could take over"
        return list(
            filter(
                None, (*troubles, *self._recovery.troubles, *self.supervisor.troubles, unsure, self.exchange.objection)
            )
        )

    async def ask_history(self, question: Callable[..., Value], *arguments: object) -> Value:
        return await self._history_worker.run(read, self.site.store, question, *arguments)

    async def look_up(self, question: Callable[..., Value], *arguments: object) -> Value:
        """For a question so small that starting a worker would be most of it."""
        async with self._looking:
            return await asyncio.to_thread(read, self.site.store, question, *arguments)

    def jobs(self) -> dict[str, Job]:
        """By the name that `status` gives. One that fails is called again, so it must be able to start afresh."""
        return {
            "store": self.store.run,
            "history upkeep": partial(keep_up, self.router, self.store, self._timekeeper),
            "clock": self._timekeeper.run,
            **self.exchange.jobs(),
            **self._recovery.jobs(),
            "callbacks": self.callbacks.run,
            **self.queue_log.jobs(),
            "automatic logout": partial(log_out_stragglers, self.router, self.exchange, self.store, self._timekeeper),
        }

    async def say_last_words(self) -> None:
        """While the jobs still run."""
        self.router.spread_news()
        await self.queue_log.flush()

    async def close(self) -> None:
        self.router.spread_news()
        for worker in (self.file_worker, self._history_worker, self.trial_worker):
            worker.stop()
        await self._lookup.close()
        await self.webhooks.close()
        await self.store.close()
