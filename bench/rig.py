"""One Asterisk with both routers in its dialplan, and the same agents in each."""

import asyncio
import json
import os
import sqlite3
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from ami_bridge.link import LinkError
from asterisk_conf.render import render
from bench.history import call_centre, fill
from callwheel import control
from callwheel.config import load
from callwheel.config.values import Address
from callwheel.lab.asterisk import Console, prepare
from callwheel.lab.install import find
from callwheel.lab.layout import Layout
from callwheel.lab.parts import asterisk_files
from callwheel.lab.processes import Child, until
from callwheel.problem import Problem

ROUTERS = ("app_queue", "callwheel")

DIALPLAN = """
[bench]
exten => app_queue,1,Queue(team)
exten => callwheel,1,Gosub(callwheel,s,1(main))
"""

QUEUE = """
[general]
autofill = yes
[team]
strategy = rrordered
autofill = yes
retry = 1
ringinuse = no
wrapuptime = 0
timeout = {ring}
"""

NOTHING = "[general]\n"
"""No music class, so that no media flows; or no queue."""

PHONE = """
[{name}]
type = endpoint
; Without a transport, its RTP ports would be taken on every address of the machine.
transport = udp
context = bench
allow = !all,ulaw
direct_media = no
aors = {name}
[{name}]
type = aor
contact = sip:{name}@{address}
"""


@dataclass(frozen=True)
class Rig:
    folder: Path
    pbx: Address
    agents: Address
    callers: Address
    console: Console
    file: Path
    http: Address
    asterisk: Child
    router: Child
    members: str
    """app_queue's file."""
    remarks: list[str] = field(default_factory=list)

    async def command(self, line: str) -> str:
        """Logged in for no longer, since every login to AMI makes Asterisk work through all of its events."""
        await self.console.connect(self.asterisk.check_alive)
        with closing(self.console):
            return await self.console.command(line)

    async def turn_to(self, router: str) -> None:
        """Neither pays for the other: Callwheel is stopped for app_queue, and app_queue has no queue for Callwheel."""
        (self.folder / "pbx/etc/queues.conf").write_text(self.members if router == "app_queue" else NOTHING)
        await self.command("queue reload all")
        if router == "app_queue":
            await self.router.stop()
        else:
            if not self.router.process:
                self.router.start()
            await self.until_free()

        async def quiet() -> bool:
            before = self.cpu_seconds()
            await asyncio.sleep(0.5)
            return self.cpu_seconds() - before < 0.05

        await until(quiet, "Asterisk to work off its queues", 180)

    async def routed_since(self, since: float) -> int:
        """The calls that the router itself, and not the plain hunt, found an agent for."""
        await asyncio.to_thread(control.ask, self.file, "flush")
        with closing(sqlite3.connect(self.folder / "callwheel.db")) as store:
            query = "SELECT count(DISTINCT call) FROM offers WHERE basis != '' AND offered_at >= ?"
            return int(store.execute(query, [since]).fetchone()[0])

    async def until_free(self) -> None:
        async def all_free() -> bool:
            self.asterisk.check_alive()
            self.router.check_alive()
            try:
                team = await asyncio.to_thread(control.ask, self.file, "get_group", group="team")
                return bool(
                    team["free"] == team["agents"]
                    and not await asyncio.to_thread(control.ask, self.file, "recheck", pbx="main")
                )
            except Problem:
                return False

        await until(all_free, "the router to be ready, with every agent free", 180)

    def cpu_seconds(self) -> float:
        """Of Asterisk, and of the router if it runs."""
        running = filter(None, (self.asterisk.process, self.router.process))
        stats = (Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split() for process in running)
        return sum(int(ticks) for stat in stats for ticks in stat[11:13]) / os.sysconf("SC_CLK_TCK")

    async def clear(self) -> None:
        """Hang up whatever is left."""

        async def empty() -> bool:
            try:
                await self.command("channel request hangup all")
                return not (await self.command("core show channels concise")).strip()
            except LinkError:  # It is too busy to answer in time.
                return False

        await until(empty, "Asterisk to be idle", 180)


@asynccontextmanager
async def rig(agents: int, ring: int = 20, past: int = 0) -> AsyncIterator[Rig]:
    """With `past`, so many calls of a month are in its history, from 500 other agents."""
    layout = Layout.on_loopback()
    layout = replace(layout, pbx=replace(layout.pbx, rtp=(10_000, 31_999)))
    host, names = layout.pbx.host, [str(10001 + index) for index in range(agents)]
    phones, callers = Address(host, layout.phones.sip), Address(host, layout.phones.ami)
    site: dict[str, dict[str, object]] = {
        "listen": {"agi": str(layout.agi), "http": str(layout.http)},
        "pbx": {"main": {"ami": str(layout.pbx.console), "secret": layout.secret}},
        "agents": {name: {"number": name} for name in names},
        "groups": {"team": {"agents": names}},
        "flows": {"main": {"groups": ["team"], "ring": f"{ring}s", "waiting": "unlimited"}},
    }
    if past:
        site |= {part: site[part] | entries for part, entries in call_centre(500).items()}
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="callwheel-bench-")))
        file = folder / "callwheel.yaml"
        file.write_text(json.dumps(site))
        if past:
            fill(load(file), past, days=30)
        files = asterisk_files("pbx", find("22"), layout) | render(load(file).pbx().wiring, {})
        files["cdr_custom.conf"] = ""  # Writing CDRs is no part of what is measured.
        files["extensions.conf"] += DIALPLAN
        files["pjsip.conf"] += "".join(PHONE.format(name=name, address=phones) for name in ["carrier", *names])
        files["musiconhold.conf"] = files["queues.conf"] = NOTHING
        members = QUEUE.format(ring=ring) + "".join(f"member = PJSIP/{name}\n" for name in names)
        pbx = prepare("Asterisk", find("22"), folder / "pbx", files)
        router = Child("the router", [sys.executable, "-m", "callwheel", "serve"], folder / "router.log")
        console = Console(layout.pbx.console, layout.password("lab"), lambda _: None)
        for child in (pbx, router):
            child.start()
            stack.push_async_callback(child.stop)
        ready = Rig(
            folder, Address(host, layout.pbx.sip), phones, callers, console, file, layout.http, pbx, router, members
        )
        await ready.turn_to("callwheel")
        yield ready
