"""The router's parts, and how they are joined."""

from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any

from callwheel.callbacks import Callbacks
from callwheel.changes import Changes
from callwheel.config.site import Site
from callwheel.desks import log_out_stragglers
from callwheel.journal import CallJournal
from callwheel.lounge import Lounge
from callwheel.operations import Operations
from callwheel.pbx import Pbx
from callwheel.phone_menu import PhoneMenu
from callwheel.pins import Pins
from callwheel.queue_log import QueueLog
from callwheel.router import Router
from callwheel.store.database import Database
from callwheel.store.store import Store
from callwheel.switchboard import Switchboard
from engine.events import TimePassed


class Assembly:
    def __init__(self, path: Path, site: Site, database: Database) -> None:
        contents = database.read()
        store = self.store = Store(database)
        router = self.router = Router(site, contents.saved)
        off = router.engine.floor.off
        switches = Switchboard(off, contents.agents, contents.confirmations, store, router.tell, router.now)
        pbx = self.pbx = Pbx(router, switches)
        self.journal, self.queue_log = CallJournal(), QueueLog(router, pbx.bridge)
        self._callbacks = Callbacks(router, pbx.bridge, store, contents.callbacks)
        self._changes, self._pins = Changes(router, pbx, store), Pins(contents.pins, store, router.now)
        self.operations = Operations(path, router, pbx, store, self._callbacks, self.queue_log)

        lounge = Lounge(router, self._callbacks)
        router.seat, pbx.pressed = lounge.seat, lounge.pressed
        pbx.menu_wanted = PhoneMenu(router, pbx.bridge, self._changes, self._pins, store).answer
        router.listeners = [store.keep, pbx.note, self.journal.note, self.queue_log.note]
        router.tell(TimePassed())
        switches.welcome(site.plan.agents, site.new_agents_on)

    def commands(self) -> dict[str, Callable[..., Awaitable[object]]]:
        admin, changes = self.operations, self._changes

        async def pin(agent: str, pin: str) -> None:
            await self._pins.set(changes.agent(agent), pin)

        listed: list[Callable[..., Awaitable[object]]] = [
            *(admin.status, admin.reload, admin.recheck, admin.flush, pin),
            *(changes.switch, changes.wrapup, changes.login, changes.override),
            *(changes.stick, changes.unstick, changes.sticky),
        ]
        return {command.__name__: command for command in listed}

    def jobs(self) -> list[Coroutine[Any, Any, None]]:
        router, bridge = self.router, self.pbx.bridge
        return [
            self.store.run(),
            self.store.prune(lambda: router.now() - router.site.retention),
            bridge.run(),
            self.pbx.publisher.run(),
            self._callbacks.run(),
            self.queue_log.run(),
            log_out_stragglers(router, bridge),
        ]
