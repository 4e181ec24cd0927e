"""The router alone, with its defaults, driven by replayed AGI and AMI traffic."""

import asyncio
import os
import re
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from pathlib import Path

import aiohttp

from bench.rows import ROUNDS, Row, say, spread, under
from bench.stand_in import Manager, StandIn
from callwheel import control
from callwheel.lab.layout import Layout
from callwheel.lab.processes import Child, until

RATE_FOR = 6.0
AT_ONCE = 500
COMMANDS = "status", "agent off 100001", "agent on 100001"


def site_text(layout: Layout, agents: int, changed: bool = False) -> str:
    names = [str(100_000 + at) for at in range(agents)]
    return "\n".join(
        [
            "country: GB",
            f'listen: {{agi: "{layout.agi}", http: "{layout.http}"}}',
            f'pbx: {{main: {{ami: "{layout.pbx.console}", secret: bench}}}}',
            "agents:",
            *(f"  {name}: {{number: {name}, name: Desk {name}}}" for name in names),
            f"groups: {{team: {{agents: [{', '.join(names[changed:])}]}}}}",
            "flows: {main: {numbers: [02079460000], groups: [team]}}",
        ]
    )


class Alone:
    def __init__(self, folder: Path, agents: int) -> None:
        self.layout, self.folder, self.agents = Layout.on_loopback(), folder, agents
        self.pbx = StandIn(self.layout.agi)
        self.router = Child("the router", [sys.executable, "-m", "callwheel", "serve"], folder / "router.log")
        self.write()

    def write(self, changed: bool = False) -> None:
        (self.folder / "callwheel.yaml").write_text(site_text(self.layout, self.agents, changed))

    async def start(self) -> float:
        """Returns how long it took to be ready."""

        async def ready() -> bool:
            self.router.check_alive()
            try:
                async with aiohttp.request("GET", f"http://{self.layout.http}/readyz") as response:
                    return response.ok
            except aiohttp.ClientError:
                return False

        began = time.perf_counter()
        self.router.start()
        await until(ready, "the router to be ready", 120)
        return time.perf_counter() - began

    @property
    def pid(self) -> int:
        assert self.router.process
        return self.router.process.pid

    async def command(self, words: str) -> float:
        """Milliseconds, from the shell."""
        began = time.perf_counter()
        program = await asyncio.create_subprocess_exec(
            Path(sys.executable).with_name("callwheel"), *words.split(), cwd=self.folder, stdout=subprocess.DEVNULL
        )
        if await program.wait():
            raise RuntimeError(f"callwheel {words} failed")
        return 1000 * (time.perf_counter() - began)

    async def calls(self, at_once: int, done: asyncio.Future[float] | asyncio.Task[float]) -> list[float]:
        answers: list[float] = []

        async def one_after_another(delay: float) -> None:
            await asyncio.sleep(delay)
            while not done.done():
                answers.append(1000 * await self.pbx.call())

        await asyncio.gather(*(one_after_another(0.2 * line / at_once) for line in range(at_once)))
        return answers


@asynccontextmanager
async def alone(agents: int, prepare: Callable[[Path], None] | None = None) -> AsyncIterator[Alone]:
    with tempfile.TemporaryDirectory(prefix="callwheel-bench-") as folder:
        site = Alone(Path(folder), agents)
        if prepare:
            prepare(site.folder / "callwheel.yaml")
        async with await asyncio.get_running_loop().create_server(lambda: Manager(site.pbx), *site.layout.pbx.console):
            try:
                await site.start()
                yield site
            finally:
                await site.router.stop()


def after(seconds: float) -> asyncio.Task[float]:
    return asyncio.create_task(asyncio.sleep(seconds, seconds))


async def rate() -> list[Row]:
    """The last call must be in the store before the clock stops."""
    rates, total = [], 0
    async with alone(5000) as site:
        cores = sorted(os.sched_getaffinity(0))
        for thread in Path(f"/proc/{site.pid}/task").iterdir():
            os.sched_setaffinity(int(thread.name), cores[-1:])
        os.sched_setaffinity(0, cores[:-1] or cores)
        for _ in range(ROUNDS):
            began, calls = time.perf_counter(), len(await site.calls(AT_ONCE, after(RATE_FOR)))
            await asyncio.to_thread(control.ask, site.folder / "callwheel.yaml", "flush")
            rates.append(calls / (time.perf_counter() - began))
            total += calls
        os.sched_setaffinity(0, cores)
        with closing(sqlite3.connect(site.folder / "callwheel.db")) as store:
            if (stored := store.execute("SELECT count(*) FROM calls WHERE result = 'answered'").fetchone()[0]) != total:
                raise RuntimeError(f"the store has {stored:,} of {total:,} calls")
    return [Row("whole calls on one core", spread(rates, "a second"), "", "1,500", sorted(rates)[1] >= 1500)]


async def large() -> list[Row]:
    async with alone(5000) as site:
        holds, restarts = [], []
        for turn in range(ROUNDS):
            site.write(changed=not turn % 2)
            holds.append(max(await site.calls(40, asyncio.create_task(site.command("reload")))))
        for _ in range(ROUNDS):
            await site.router.stop(signal.SIGTERM)
            restarts.append(await site.start())
    rows = [
        under("ready after a restart, 5,000 agents", restarts, 5, "s"),
        under("longest hold in a reload, 5,000 agents", holds, 50)._replace(met=max(holds) < 50),
    ]
    for agents in (10, 20_000):
        async with alone(agents) as site:
            await site.calls(agents // 200 + 1, after(3))
            rounds = [[await site.command(words) for words in COMMANDS] for _ in range(5)]
            status, _, on = zip(*rounds, strict=True)
            rows += under(f"status, {agents:,} agents", status, 300), under(f"agent on, {agents:,} agents", on, 300)
            memory = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{site.pid}/status").read_text())
    return [*rows, under("memory, 20,000 agents, with no worker", [int(memory[0]) / 1024], 200, "MB")]


async def measure() -> list[Row]:
    say("The router alone")
    return [*await rate(), *await large()]
