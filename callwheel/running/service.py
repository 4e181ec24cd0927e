"""The router's life: leading, or on a shared store taking turns to lead and to stand by."""

import asyncio
import gc
import os
import signal
import socket
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from functools import partial
from pathlib import Path

import structlog
from aiohttp import web

from agi.server import Desk, listen
from callwheel.access.scope import Role, Who
from callwheel.assembly import Assembly
from callwheel.cluster.election import Election
from callwheel.cluster.standby import Standby
from callwheel.config.pbx_site import is_loopback
from callwheel.config.site import Site
from callwheel.config.tls import context_of
from callwheel.operations import perform
from callwheel.problem import Problem
from callwheel.routing.term import Term
from callwheel.running import systemd
from callwheel.running.phone_menu import PhoneMenu
from callwheel.store.contents import Contents
from callwheel.store.database import Database
from callwheel.store.engines import StoreError
from callwheel.store.place import Postgres
from callwheel.web.app import public_app, standby_app
from callwheel.web.commands import Perform, commands_app
from callwheel.web.connections import serving

log = structlog.get_logger()

STOPPED = "it was told to stop"
STOP_TIME = 20.0
GARBAGE_AFTER = 10_000
"""New objects. At Python's own 700, each call's would be searched several times before it was over."""


class Service:
    def __init__(self, path: Path, site: Site, http: socket.socket, commands: socket.socket) -> None:
        self._path = path
        self._first = [site]
        self._http, self._commands = http, commands
        self._tls = context_of(*site.tls) if site.tls else None
        self._desks: dict[str, Desk] = {}
        """While there are none, every AGI request is turned away."""
        self._term = Term()
        self._stopping = asyncio.Event()
        self._perform: Perform | None = None
        self._trouble: Callable[[], str | None] = lambda: "starting"
        self._started = False

    async def run(self, agi: socket.socket, store: Database | Postgres) -> None:
        loop, reloads = asyncio.get_running_loop(), set[asyncio.Task[None]]()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, self._stop)
        loop.add_signal_handler(signal.SIGHUP, lambda: reloads.add(asyncio.create_task(self._reload())))
        reporting = asyncio.create_task(systemd.report(lambda: self._trouble()))
        with closing(await listen(agi, self._desks)):
            if isinstance(store, Database):
                await self._lead(self._first.pop(), store, store.read())
            else:
                await self._take_turns(Election(self._first.pop(), store), store)
        reporting.cancel()

    def _stop(self) -> None:
        systemd.notify("STOPPING=1")
        self._stopping.set()
        self._term.end(STOPPED)
        deadline = threading.Timer(STOP_TIME, os._exit, [1])  # A store that has frozen would keep us for ever.
        deadline.daemon = True
        deadline.start()

    async def _reload(self) -> None:
        if self._perform and not self._stopping.is_set():
            try:
                await self._perform(Who("SIGHUP", Role.ADMIN, source="signal"), "reload", {})
            except Problem as problem:
                log.error("SIGHUP failed", why=str(problem))

    async def _take_turns(self, election: Election, store: Postgres) -> None:
        standby = Standby(self._path, store, election)
        while not self._stopping.is_set():
            self._trouble = lambda: standby.trouble
            async with self._serving(election.site, standby_app(self._trouble), standby.perform):
                if (won := await election.win(self._stopping, standby.catch_up)) is None:
                    return
            database, self._term = won
            log.info("leading", epoch=database.epoch)
            try:
                contents = await election.patiently(asyncio.to_thread(database.read))
                await self._lead(election.site, database, contents, election.hold)
            except StoreError as error:
                log.error("the store was left behind the calls", why=str(error))
            finally:
                database.close()
                election.step_down(self._term)
            log.warning("no longer leading", why=self._term.why_over)

    async def _lead(
        self,
        site: Site,
        database: Database,
        contents: Contents,
        hold: Callable[[Assembly], Awaitable[None]] | None = None,
    ) -> None:
        over = asyncio.Event()
        self._term.on_end.append(over.set)
        parts = Assembly(self._path, site, database, contents, self._term, self._tls)
        del site, contents
        menu = PhoneMenu(parts)
        for pbx in parts.exchange.pbxs.values():
            pbx.menu_wanted = menu.answer
        self._trouble = lambda: parts.exchange.trouble
        async with AsyncExitStack() as stack:
            stack.push_async_callback(parts.close)
            self._desks |= parts.exchange.pbxs
            stack.callback(self._desks.clear)
            await stack.enter_async_context(self._serving(parts.site, public_app(parts), partial(perform, parts)))
            if parts.accounts.users and not self._tls and not is_loopback(parts.site.http.host):
                log.warning(
                    "passwords cross the network in the clear", fix="set listen.tls, or put a TLS proxy in front"
                )
            async with asyncio.TaskGroup() as group:
                jobs = group.create_task(parts.supervisor.run(parts.jobs()))
                holding = hold and asyncio.ensure_future(hold(parts))
                if holding:
                    holding.add_done_callback(lambda _: self._term.end("its election failed"))
                if self._stopping.is_set():
                    self._term.end(STOPPED)
                else:
                    await over.wait()
                with suppress(TimeoutError):
                    await asyncio.wait_for(parts.say_last_words(), 1)
                jobs.cancel()
        if holding:
            await holding
        if parts.router.failure:
            log.critical("the engine failed", exc_info=parts.router.failure)
            raise Problem("The router stopped, because its engine failed. Start it again, and report the error above.")

    @asynccontextmanager
    async def _serving(self, site: Site, public: web.Application, perform: Perform) -> AsyncIterator[None]:
        """The sockets outlast it, so that nobody is refused as a standby becomes the leader."""
        gc.freeze()  # What was imported and loaded need not be searched for garbage while calls wait.
        gc.set_threshold(GARBAGE_AFTER)
        gc.enable()
        self._perform = perform
        async with AsyncExitStack() as stack:
            stack.callback(gc.unfreeze)
            for app, server, tls in ((public, self._http, self._tls), (commands_app(perform), self._commands, None)):
                await stack.enter_async_context(serving(app, server, tls))
            if not self._started:
                log.info("router started", agi=str(site.agi), http=str(site.http), store=str(site.store))
            self._started = True
            del site
            yield
