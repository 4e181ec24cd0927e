"""What an admin can ask of the router itself. `changes` has what people change of the floor."""

import asyncio
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

import structlog

from callwheel import config, status
from callwheel.callbacks import Callbacks
from callwheel.config.site import Site
from callwheel.pbx import Pbx
from callwheel.problem import Problem
from callwheel.queue_log import QueueLog
from callwheel.router import Router
from callwheel.store.database import StoreError
from callwheel.store.store import Store
from engine.events import TimePassed

log = structlog.get_logger()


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

    @property
    def trouble(self) -> str | None:
        """Why calls are not being routed, if they are not."""
        return self._pbx.trouble

    async def status(self) -> status.Data:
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
            "schedules": status.schedules(floor),
            "waiting": status.waiting(floor),
            "callbacks": [status.callback(request, floor.now) for request in self._callbacks.pending],
        }

    async def recheck(self) -> str | None:
        """Have Asterisk connect to the AGI port now. Returns what is wrong, if anything is."""
        self._pbx.publisher.doubt()
        await self._pbx.publisher.caught_up()
        return self.trouble

    async def flush(self) -> str:
        """Bring the store up to date if it can be: a backup matters most when the disk is in trouble."""
        with suppress(StoreError):
            await self._store.flush()
        return str(self._router.site.store)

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
            self._pbx.switches.welcome(site.plan.agents, site.new_agents_on)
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
