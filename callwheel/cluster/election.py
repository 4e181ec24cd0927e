"""Whoever has PostgreSQL's advisory lock leads. A leader that cannot reach PostgreSQL goes on until it is outranked."""

import asyncio
import json
import socket
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import structlog
from pydantic_core import to_json
from sqlalchemy import select

from ami_bridge.bridge import Login
from ami_bridge.link import Link, LinkError
from callwheel import shapes
from callwheel.assembly import Assembly
from callwheel.cluster import errands
from callwheel.config.dialling import ANY_HOST
from callwheel.config.site import Site
from callwheel.operations import perform
from callwheel.problem import Problem
from callwheel.routing.term import Term
from callwheel.store.database import Database
from callwheel.store.engines import StoreError
from callwheel.store.formats import Foreign
from callwheel.store.locks import AdvisoryLock, Session
from callwheel.store.place import Postgres
from callwheel.store.tables import leader

log = structlog.get_logger()

ROUND = 0.5
PROBE_TIME = 1.5
HOLD_OFF = 4.0
"""After the store has been away, its leader gets so long to take the lock again. It has records still to write."""
STRANDED_FOR = 6.0
"""A leader that has had no PBX for so long makes way for a standby that can reach one."""


def own_addresses(site: Site) -> dict[str, str]:
    """It blocks, to look names up."""

    def resolved(host: str) -> set[str]:
        with suppress(OSError):
            return {str(found[-1][0]) for found in socket.getaddrinfo(host, 0)}
        return set()

    ours = {ip: str(one) for one in site.routers if one.port == site.agi.port for ip in resolved(one.host)}
    if site.agi.host in ANY_HOST:
        return ours
    if listed := next((ours[ip] for ip in resolved(site.agi.host) if ip in ours), None):
        return {"": listed}
    if len(site.routers) > 1:
        log.warning("this router is not among `routers`", effect="a frozen one that is listed before it will hide it")
    return {}


async def _reaches_a_pbx(site: Site) -> bool:
    async def reaches(login: Login) -> bool:
        with suppress(LinkError, TimeoutError):
            async with asyncio.timeout(PROBE_TIME):
                link = await Link.open(login.address, watchful=False, tls=login.context())
                try:
                    await link.log_in(login.username, login.secret)
                finally:
                    link.end("it was only a trial")
                return True
        return False

    return any(await asyncio.gather(*(reaches(pbx.login) for pbx in site.pbxs.values())))


class Election:
    def __init__(self, site: Site, store: Postgres) -> None:
        self.site = site
        self.routers: list[shapes.Router] = []
        self.store_trouble: str | None = None
        self.file_differs = False
        self._store = store
        self._lock = AdvisoryLock(store)
        self._name = f"{socket.gethostname()}:{site.agi.port}" if site.agi.host in ANY_HOST else str(site.agi)
        self._patience = STRANDED_FOR
        self._highest_seen = 0
        self._not_before = 0.0

    @property
    def leader(self) -> shapes.Router | None:
        return next((router for router in self.routers if router["leads"]), None)

    async def _meet(self, has_pbx: bool) -> None:
        def described(session: Session) -> shapes.Router:
            digest, flag, name = session.label.split(" ", 2)
            same = digest == theirs
            return {"name": name, "leads": session.has_lock, "same_file": same, "has_pbx": flag == "+"}

        sessions = await asyncio.to_thread(self._lock.meet, f"{self.site.digest} {'-+'[has_pbx]} {self._name}")
        sessions = [one for one in sessions if one.label.count(" ") == 2]
        theirs = next((one.label.partition(" ")[0] for one in sessions if one.has_lock), self.site.digest)
        self.routers = sorted(map(described, sessions), key=lambda router: router["name"])
        self.file_differs = theirs != self.site.digest

    def _note(self, trouble: str | None) -> None:
        if trouble and not self.store_trouble:
            log.error("the election cannot be held", why=trouble)
        self.store_trouble = trouble

    async def win(
        self, stopping: asyncio.Event, catch_up: Callable[[], Awaitable[None]]
    ) -> tuple[Database, Term] | None:
        """Stand by until it is our turn."""
        said = None
        while not stopping.is_set():
            try:
                needed = self.leader is not None and not self.leader["has_pbx"]
                await self._meet(has_pbx=needed and await _reaches_a_pbx(self.site))
                if self.store_trouble:
                    self._not_before = time.monotonic() + HOLD_OFF
                self._note(None)
                if time.monotonic() >= self._not_before and await asyncio.to_thread(self._lock.take):
                    database = await self.patiently(
                        asyncio.to_thread(Database, self._store, self._lock, self._highest_seen)
                    )
                    await self.patiently(catch_up())
                    return database, Term(
                        database.epoch, await self.patiently(asyncio.to_thread(own_addresses, self.site))
                    )
                if self.file_differs:
                    await catch_up()
            except Foreign:
                raise
            except StoreError as error:
                self._lock.release()
                self.routers = []
                self._note(str(error))
            if self.leader and said != (self.leader["name"], self.file_differs):
                said = self.leader["name"], self.file_differs
                say = log.warning if self.file_differs else log.info
                say("standing by", leader=self.leader["name"], same_file=not self.file_differs)
            with suppress(TimeoutError):
                await asyncio.wait_for(stopping.wait(), ROUND)
        return None

    async def patiently(self, work: Awaitable[Any]) -> Any:
        """A long migration or load must not cost us the lease."""
        task = asyncio.ensure_future(work)
        while not (await asyncio.wait([task], timeout=ROUND))[0]:
            with suppress(StoreError):
                await asyncio.to_thread(self._lock.take)
        return task.result()

    async def hold(self, parts: Assembly) -> None:
        """Keep the lock, or take it again, and run the standbys' errands. Returns soon after the term is over."""
        term, had_pbx_at = parts.term, time.monotonic()
        running: set[asyncio.Task[None]] = set()
        inbox = errands.Inbox(term.epoch)
        while term.why_over is None:
            if parts.site.routers != self.site.routers:
                term.addresses = await asyncio.to_thread(own_addresses, parts.site)
            self.site, began = parts.site, time.monotonic()
            if has_pbx := not parts.exchange.is_stranded:
                had_pbx_at = began
            if parts.exchange.trouble is None:
                self._patience = STRANDED_FOR
            try:
                for errand in await asyncio.to_thread(self._attend, term, inbox, began):
                    running.add(task := asyncio.create_task(_run(parts, errand)))
                    task.add_done_callback(running.discard)
                await self._meet(has_pbx)
                self._note(None)
                term.routers = self.routers
                if term.highest_seen > term.epoch:
                    term.outranked(term.highest_seen)
                elif began - had_pbx_at > self._patience and any(one["has_pbx"] for one in self.routers):
                    self._patience *= 4  # In case the standby fares no better, and hands it back.
                    term.end("it reaches no PBX, and a standby does")
                await asyncio.to_thread(self._lock.wait, ROUND)
            except StoreError as error:
                term.routers, term.confirmed_at = [], 0
                self._note(str(error))
                await asyncio.sleep(ROUND)

    def _attend(self, term: Term, inbox: errands.Inbox, began: float) -> list[errands.Errand]:
        held = self._lock.take()
        with self._lock.connected() as connection:
            epoch = connection.execute(select(leader.c.epoch)).scalar_one()
            if epoch != term.epoch:  # A lower one is a store that has been restored, and refuses our writes too.
                term.highest_seen = max(epoch, term.epoch + 1)
            if not held or epoch != term.epoch:
                term.confirmed_at = 0
                return []
            term.confirmed_at = began
            return inbox.take(connection)

    def step_down(self, term: Term) -> None:
        self._highest_seen = max(term.highest_seen, term.epoch)
        self._not_before = time.monotonic() + HOLD_OFF
        self.routers = []
        self._lock.release()


async def _run(parts: Assembly, errand: errands.Errand) -> None:
    try:
        outcome = to_json({"answer": await perform(parts, errand.who, errand.operation, errand.arguments)}).decode()
    except Problem as problem:
        outcome = json.dumps({"error": str(problem)})
    except Exception:
        log.exception("a standby's command failed", operation=errand.operation)
        outcome = json.dumps({"error": "the leader failed at this: see its log"})
    with suppress(StoreError):
        await parts.store.change(errands.answer, errand, outcome)
