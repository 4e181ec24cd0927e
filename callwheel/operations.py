"""What a person can ask of a running router."""

import asyncio
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

import structlog

from callwheel import config, status
from callwheel.callbacks import Callbacks
from callwheel.config.mistakes import suggest
from callwheel.config.site import Site
from callwheel.config.values import duration
from callwheel.pbx import Pbx
from callwheel.problem import Problem
from callwheel.queue_log import QueueLog
from callwheel.router import Router
from callwheel.store.database import StoreError
from callwheel.store.store import Store
from engine.commands import SwitchRecord
from engine.events import Switched, TimePassed, WrapupChanged
from engine.words import Rest

log = structlog.get_logger()

LONGEST_REASON = 80


def load_apart(path: Path) -> Site:
    """Parsing a large file takes seconds, which in this process would hold up calls."""
    try:
        with ProcessPoolExecutor(1, get_context("spawn")) as worker:
            return worker.submit(config.load, path).result()
    except Problem:
        raise
    except Exception as error:
        raise Problem(f"{path} could not be read: {error!r}") from error


class Operations:
    def __init__(
        self, path: Path, router: Router, pbx: Pbx, store: Store, callbacks: Callbacks, queue_log: QueueLog
    ) -> None:
        self._callbacks = callbacks
        self._queue_log = queue_log
        self._path = path
        self._router = router
        self._pbx = pbx
        self._store = store
        self._reloading = asyncio.Lock()
        self._switching = asyncio.Lock()

    @property
    def trouble(self) -> str | None:
        """Why calls are not being routed, if they are not."""
        return self._pbx.trouble

    def status(self) -> status.Data:
        self._router.tell(TimePassed())
        floor, site = self._router.engine.floor, self._router.site
        link = {"id": site.wiring.pbx, "in_step": not self._pbx.bridge.trouble, "trouble": self.trouble}
        return {
            "ready": self.trouble is None,
            "pbx": [link],
            "warnings": list(filter(None, (self._store.trouble, self._queue_log.trouble))),
            "agents": status.agents(floor, site.names),
            "groups": status.groups(floor),
            "flows": status.flows(floor),
            "waiting": status.waiting(floor),
            "callbacks": [status.callback(request, floor.now) for request in self._callbacks.pending],
        }

    async def switch(self, agent: str, on: bool, reason: str = "") -> list[str]:
        """Committed first: a switch that was acknowledged survives anything. Returns any caveat."""
        self._check_known(agent)
        if not reason.isprintable() or len(reason) > LONGEST_REASON:
            raise Problem(f"a reason is one line of up to {LONGEST_REASON} characters")
        async with self._switching:
            try:
                await self._store.commit(SwitchRecord(agent, on, reason))
            except StoreError as error:
                raise Problem(f"{agent} was not switched, because {error}") from None
            self._router.tell(Switched(agent, on, reason))
        mirrored = await self._pbx.mirrored()
        with suppress(StoreError):
            await self._store.commit()
        return (
            [] if mirrored else ["The PBX cannot be told now, so its plain hunt goes by the old switch until it can."]
        )

    def _check_known(self, agent: str) -> None:
        known = self._router.site.plan.agents
        if agent not in known:
            numbered = [name for name, plan in known.items() if plan.number == agent]
            hint = f"did you mean {numbered[0]}?" if numbered else suggest(agent, known)
            raise Problem(f"there is no agent with the id {agent}; {hint}")

    async def wrapup(self, agent: str, extend: str | None) -> None:
        """End it, or extend it by a duration."""
        self._check_known(agent)
        try:
            longer_by = None if extend is None else duration(extend)
        except ValueError as error:
            raise Problem(str(error)) from None
        self._router.tell(TimePassed())
        if self._router.engine.floor.agents[agent].rest is not Rest.WRAPUP:
            raise Problem(f"{agent} is not in wrap-up")
        self._router.tell(WrapupChanged(agent, longer_by))
        await self.flush()

    async def recheck(self) -> str | None:
        """Have Asterisk connect to the AGI port now. Returns what is wrong, if anything is."""
        self._pbx.publisher.doubt()
        await self._pbx.publisher.caught_up()
        return self.trouble

    async def flush(self) -> Path:
        """Bring the store up to date if it can be: a backup matters most when the disk is in trouble."""
        with suppress(StoreError):
            await self._store.flush()
        return self._router.site.store

    async def reload(self) -> list[str]:
        """Returns what the admin still has to do."""
        async with self._reloading:
            old = self._router.site
            try:
                site = await asyncio.to_thread(load_apart, self._path)
                _refuse_what_needs_a_restart(old, site)
            except Problem as problem:
                log.error("reload refused, and nothing changed", why=str(problem))
                raise Problem(f"{problem}\nNothing changed: the router runs on as it was.") from None
            self._router.replan(site)
            await self._pbx.follow_site()
        notes = []
        if self.trouble:
            notes.append(f"The plain hunt does not have the change yet: {self.trouble}")
        if site.wiring != old.wiring:
            notes.append("Run `callwheel asterisk-conf` again, and reload Asterisk's dialplan and manager.")
        log.info("file reloaded", agents=len(site.plan.agents), flows=len(site.plan.flows), notes=notes)
        return notes


def _refuse_what_needs_a_restart(old: Site, new: Site) -> None:
    fixed = {
        "store": (old.store, new.store),
        "listen.agi": (old.agi, new.agi),
        "listen.http": (old.http, new.http),
        "the PBX's name": (old.wiring.pbx, new.wiring.pbx),
    }
    if changed := [key for key, (was, now) in fixed.items() if was != now]:
        raise Problem(f"{' and '.join(changed)} cannot change at a reload: restart the router")
