"""A storm: the traffic and the seeded faults side by side on one lab, and then the judge."""

import asyncio
import json
import random
import re
import sys
import time
from collections import Counter, defaultdict
from contextlib import asynccontextmanager, closing
from pathlib import Path

from callwheel.config.document import Document
from callwheel.lab.install import find
from callwheel.lab.lab import Lab
from callwheel.lab.rehearsal import rehearse
from callwheel.problem import Problem
from tests.chaos import agents
from tests.chaos.faults import Faults
from tests.chaos.judge import Judge
from tests.chaos.records import pbx_folders, read_records
from tests.chaos.site import DIALPLAN, SITE, SWITCHED
from tests.chaos.traffic import KINDS, Traffic
from tests.proxy import Proxy

RECORDING_TIME = 20
"""Seconds after the last call by which every record must have been written."""

FEATURES = "[general](+)\natxferdropcall = yes\n"
"""Without this, Asterisk 22.10 crashes if the next phone answers just as a transfer by keys is completed."""


class Storm:
    site = SITE

    def __init__(self, folder, calls, seed, faults=Faults.ALL, sabotage=None, calm=2.0):
        """`calm` is the usual time between faults. A sabotage tries one check, so it gets plain talks and no judge."""
        (folder / "own.yaml").write_text(json.dumps(self.site))
        self.lab = self.make_lab(rehearse(Document(folder / "own.yaml")), folder)
        if sabotage:
            self.lab.router.command = [sys.executable, str(Path(__file__).with_name("sabotage.py")), sabotage]
        self._wanted_faults, self._calm, self._sabotage = faults, calm, sabotage
        self.chance = random.Random(seed)
        self.complaints = defaultdict(list)
        """By the name of the check. The first complaint ends the traffic."""
        self.fault_tally = Counter()
        self.memory = {}
        """The router's, in MB, after each tenth of the calls."""
        self.traffic = Traffic(self.lab, calls, seed, self.complaints, ["talk"] if sabotage else KINDS)
        self.traffic.on_call = self._measure_memory
        for pbx in pbx_folders(self.lab).values():
            added = {"extensions.conf": DIALPLAN, "features.conf": FEATURES, "manager.conf": self.traffic.watch.login}
            for name, text in added.items():
                with (pbx / "etc" / name).open("a") as file:
                    file.write(text)
        self.faults = self.records = self.judge = None

    def make_lab(self, rehearsal, folder):
        return Lab(rehearsal, find("22"), folder)

    def routers(self):
        return [self.lab.router]

    @asynccontextmanager
    async def running(self):
        async with Proxy(self.lab) as proxy:
            self.faults = Faults(self.lab, self.traffic, self.chance, self.routers(), proxy)
            async with self.lab.running():
                yield

    async def run(self):
        overlaps = agents.Overlaps(self.lab.phones)

        def line_changed(line):
            overlaps.line_changed(line)
            self.traffic.line_changed(line)

        async with self.running():
            self.lab.phones.on_change = line_changed
            with closing(self.traffic.watch):
                async with asyncio.TaskGroup() as group:
                    group.create_task(self.traffic.run())
                    group.create_task(self._keep_breaking())
            self.complaints["double"] += overlaps.complaints()
            if not self._sabotage:
                await self._judge_records()
            self.complaints["held"] += await agents.held_agents(self.lab)
        if self.traffic.hunted > 0.8 * self.traffic.calls:
            raise Problem("the fallback took nearly every call, so the router was hardly tried")
        for router in self.routers():
            self.complaints["raised"] += [line for line in router.log.read_text().splitlines() if "Traceback" in line]
        return self

    def _measure_memory(self):
        placed, process = len(self.traffic.customers), self.lab.router.process
        if placed % (self.traffic.calls // 10) == 0 and process:
            status = Path(f"/proc/{process.pid}/status").read_text()
            self.memory[placed] = int(re.search(r"VmRSS:\s*(\d+)|$", status)[1] or 0) / 1024

    async def _keep_breaking(self):
        """Every kind of fault in turn, in a shuffled order, until the calls have run out."""
        switches = agents.Switches(self.lab)
        while not self.traffic.is_over:
            for fault in self.chance.sample(self._wanted_faults, len(self._wanted_faults)):
                await asyncio.sleep(self.chance.uniform(0.5, 1.5) * self._calm)
                self.complaints["held"] += await agents.held_offers(self.lab)
                before, during = self.chance.sample(SWITCHED, 2)
                await switches.switch_by_command(before)
                breaking = asyncio.create_task(getattr(self.faults, fault)(self.chance.uniform(0.5, 3)))
                if fault != "asterisk":
                    await asyncio.sleep(0.2)
                    await switches.switch_on_the_pbx(during)
                await breaking
                await self.lab.until_ready()
                self.fault_tally[fault] += 1
                self.complaints["switch"] += await switches.lost(fault)

    async def _judge_records(self):
        """Again and again, since records may still be on their way. A storm that has failed waits less."""
        deadline = time.monotonic() + (2 if any(self.complaints.values()) else RECORDING_TIME)
        while True:
            is_last_try = time.monotonic() >= deadline
            self.records = await asyncio.to_thread(read_records, self.lab)
            self.judge = Judge(self.traffic.customers, self.faults.clock_offsets)
            complaints = await asyncio.to_thread(self.judge.complaints, self.records)
            if is_last_try or not any(complaints.values()):
                self.complaints.update(complaints)
                return
            await asyncio.sleep(1)
