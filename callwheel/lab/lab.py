"""The whole lab on one machine: a PBX, the router as admins run it, and the phones, in a scratch folder."""

import json
import signal
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from callwheel.lab import parts
from callwheel.lab.install import Install
from callwheel.lab.layout import Layout
from callwheel.lab.processes import Child
from callwheel.lab.rehearsal import Rehearsal
from callwheel.lab.stage import Stage


class Lab(Stage):
    def __init__(self, rehearsal: Rehearsal, install: Install, folder: Path, layout: Layout | None = None) -> None:
        super().__init__(rehearsal, layout or Layout.on_loopback(), folder)
        self.write_site()
        self.pbx = parts.pbx(install, folder, folder, self.layout, rehearsal)
        self.simulator = parts.phones(install, folder, self.layout, rehearsal)
        command = [sys.executable, "-m", "callwheel", "serve", "-c", str(self.file)]
        self.router = Child("the router", command, folder / "router.log")

    def add_to_pbx(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            with (self.folder / "pbx/etc" / name).open("a") as file:
                file.write(text)

    def check_alive(self) -> None:
        for child in (self.pbx, self.simulator, self.router):
            child.check_alive()

    async def start_pbx(self) -> None:
        self.pbx.start()
        await self.console.connect(self.check_alive)

    async def start_router(self) -> None:
        self.router.start()
        await self.until_ready()

    async def restart_router(self, stop_with: int = signal.SIGTERM) -> None:
        await self.router.stop(stop_with)
        await self.start_router()

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Lab"]:
        async with AsyncExitStack() as stack:
            for child in (self.pbx, self.simulator, self.router):
                stack.push_async_callback(child.stop)
            stack.callback(self.disconnect)
            self.router.start()
            await self.start_pbx()
            self.simulator.start()
            await self.connect()
            yield self

    def router_log(self) -> list[dict[str, object]]:
        return [json.loads(line) for line in self.router.log.read_text().split("\n")[:-1]]


@asynccontextmanager
async def scratch_lab(rehearsal: Rehearsal, install: Install) -> AsyncIterator[Lab]:
    with tempfile.TemporaryDirectory(prefix="callwheel-lab-") as folder:
        async with Lab(rehearsal, install, Path(folder)).running() as lab:
            yield lab
