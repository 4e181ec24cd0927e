"""Two real Asterisks, two routers and a real PostgreSQL. The lab's phones register to the PBXs by turns."""

import asyncio
import signal
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace

from callwheel import control
from callwheel.lab import parts
from callwheel.lab.install import find
from callwheel.lab.lab import Lab
from callwheel.lab.layout import Layout
from callwheel.lab.processes import Child, until
from callwheel.problem import Problem


class Router(Child):
    def __init__(self, folder, layout, within=()):
        folder.mkdir()
        self.file, self.layout = folder / parts.SITE_FILE, layout
        super().__init__(
            f"the router in {folder.name}", [*within, sys.executable, "-m", "callwheel", "serve"], folder / "log"
        )

    def said(self, event):
        return self.log.read_text().count(f'"event": "{event}"') if self.log.exists() else 0


class Cluster(Lab):
    """`router` is whichever was last seen to lead."""

    def __init__(self, rehearsal, folder, store, version="22", layout=None, within=((), ())):
        if layout is None:
            other = Layout.on_loopback()
            layout = replace(Layout.on_loopback(), second=other.pbx, standbys=(other.agi,))
            spare_http = other.http
        else:  # Each router has a network namespace of its own, and so can have the same port.
            spare_http = layout.standbys[0]._replace(port=layout.http.port)
        layout = replace(layout, store=store)
        [spare] = layout.standbys
        theirs = replace(layout, agi=spare, http=spare_http)
        self.routers = [
            Router(folder / name, *rest) for name, *rest in zip("xy", (layout, theirs), within, strict=True)
        ]
        self.adjust = lambda router, data: data
        super().__init__(rehearsal, find(version), folder, layout)
        self.second = parts.pbx(find(version), folder, folder, layout, rehearsal, "second")
        self.router = self.routers[0]

    @property
    def standby(self):
        return next(router for router in self.routers if router is not self.router)

    def write_site(self):
        super().write_site()
        shared = self.rehearsal.addressed(self.layout)
        for router in self.routers:
            parts.write_site(
                router.file, self.adjust(router, shared | {"listen": self.rehearsal.addressed(router.layout)["listen"]})
            )

    async def ask(self, operation, **arguments):
        return await asyncio.to_thread(control.ask, self.router.file, operation, **arguments)

    async def reload(self):
        await super().reload()
        await asyncio.to_thread(control.ask, self.standby.file, "reload")

    async def until_standing_by(self):
        async def listed():
            self.standby.check_alive()
            try:
                return sorted(one["leads"] for one in (await self.ask("status"))["routers"]) == [False, True]
            except Problem:
                return False

        await until(listed, "a standby", 60)

    async def until_taken_over(self, led):
        """`led` is how often the standby had led before."""
        await until(lambda: self.standby.said("leading") > led, "the standby to take over", 60)
        self.router = self.standby
        await self.until_ready()

    async def replace_leader(self, number=signal.SIGKILL):
        led = self.standby.said("leading")
        await self.router.stop(number)
        await self.until_taken_over(led)

    async def start_second(self):
        self.second.start()
        await self.consoles["second"].connect(self.second.check_alive)

    @asynccontextmanager
    async def running(self):
        async with AsyncExitStack() as stack:
            for child in (self.second, *self.routers):
                stack.push_async_callback(child.stop)
            await self.start_second()
            await stack.enter_async_context(super().running())
            self.standby.start()
            await self.until_standing_by()
            yield self
