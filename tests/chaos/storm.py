"""A steady stream of SIP calls under seeded faults, judged by what the phones saw."""

import asyncio
import json
import random
import re
import signal
import sys
import time
from collections import Counter, defaultdict
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from callwheel.config.document import Document
from callwheel.lab.install import find
from callwheel.lab.lab import Lab
from callwheel.lab.phones import Ring
from callwheel.lab.processes import NotSeen, until
from callwheel.lab.rehearsal import rehearse
from callwheel.problem import Problem
from tests.proxy import Proxy

AGENTS = [f"agent{number}" for number in range(16)]
SWITCHED = AGENTS[:3]
SILENT = AGENTS[3]
CALLERS = 22
"""At once: a few more than the agents, so that somebody is always waiting."""
FAULTS = ("kill", "terminate", "freeze", "reload", "cut", "stall", "asterisk")
HARMLESS = ("reload", "cut", "stall")
"""To the router's process, whose memory can then be followed."""
OVERLAP = 0.4
"""A hang-up and the next ring may cross on their way to a phone. For longer than this, it is two calls."""
CALL_TIME = 60

SITE = {
    "country": "GB",
    "agents": {name: {"number": 101 + index} for index, name in enumerate(AGENTS)}
    | {AGENTS[5]: {"number": 106, "dial": "PJSIP/106@trunk", "confirm": False}}
    | {AGENTS[4]: {"number": 105, "dial": "Local/105@agents/n", "state": "hint:105@phones"}},
    "groups": {"A": {"agents": AGENTS[:10]}, "B": {"agents": AGENTS[7:], "strategy": "in_order"}},
    "flows": {
        "one": {"numbers": ["02079460001"], "groups": ["A", "B"], "ring": "1s", "cooldown": "1s", "sticky": "20s"},
        "two": {"numbers": ["02079460002"], "groups": ["B", "A"], "ring": "1s", "distribution": "fair", "places": 60},
    },
}


class Storm:
    site = SITE

    def __init__(self, folder, calls, seed, faults=FAULTS, sabotage=None, calm=2.0):
        (folder / "own.yaml").write_text(json.dumps(self.site))
        self.lab = self.make_lab(rehearse(Document(folder / "own.yaml")), folder)
        if sabotage:
            self.lab.router.command = [sys.executable, str(Path(__file__).with_name("sabotage.py")), sabotage]
        self.calls, self.faults, self.calm = calls, faults, calm
        self.random, self.talks = random.Random(seed), random.Random(seed)
        self.placed = 0
        self.tally = Counter()
        self.complaints = defaultdict(list)
        self.memory = {}
        self.switches = {}
        self.excused = set()
        self.overlaps = []
        self.hung_up_by_agent = set()
        self.pbx_up = asyncio.Event()

    def make_lab(self, rehearsal, folder):
        return Lab(rehearsal, find("22"), folder)

    @asynccontextmanager
    async def running(self):
        async with Proxy(self.lab) as self.proxy, self.lab.running():
            yield

    def logs(self):
        return [self.lab.router.log]

    async def run(self):
        async with self.running():
            phones = self.lab.phones
            phones.on_change = self.watch
            phones.habits[SILENT].answer_after = None
            self.pbx_up.set()
            async with asyncio.TaskGroup() as group:
                for _ in range(CALLERS):
                    group.create_task(self.keep_calling())
                group.create_task(self.keep_breaking())
            await self.check_nobody_is_held()
            self.check_overlaps()
        if self.tally["hunted"] > 0.8 * self.calls:
            raise Problem("the plain hunt took nearly every call, so the router was hardly tried")
        if raised := [line for log in self.logs() for line in log.read_text().splitlines() if "Traceback" in line]:
            raise Problem(f"the router raised an exception: {raised[0]}")
        return self

    def watch(self, line):
        if not isinstance(line, Ring) or line.ended:
            return
        if line.answered:
            # A few talks are long enough to span a fault, and to be rung over.
            seconds = self.talks.uniform(1, 6) if self.talks.random() < 0.01 else self.talks.uniform(0.02, 0.15)
            asyncio.get_running_loop().call_later(seconds, self.agent_hangs_up, line)
        else:
            self.overlaps += [(other, line) for other in self.lab.phones.lines_of(line.agent) if other is not line]

    def agent_hangs_up(self, ring):
        if not ring.drop():
            self.hung_up_by_agent.add(ring.call)

    async def keep_calling(self):
        while self.placed < self.calls and not any(self.complaints.values()):
            await self.pbx_up.wait()
            self.placed += 1
            if self.placed % (self.calls // 10) == 0 and self.lab.router.process:
                status = Path(f"/proc/{self.lab.router.process.pid}/status").read_text()
                self.memory[self.placed] = int(re.search(r"VmRSS:\s*(\d+)|$", status)[1] or 0) / 1024
            call = self.lab.phones.dial(f"0207946000{1 + self.placed % 2}", str(100_000 + self.placed))
            with suppress(NotSeen):
                await until(lambda call=call: call.ended, "the call to end", CALL_TIME)
            self.judge(call)
            await call.hang_up()

    def judge(self, call):
        self.tally["hunted"] += bool(call.hunted)
        if call in self.hung_up_by_agent:
            self.hung_up_by_agent.remove(call)
            self.tally["talked"] += 1
        elif call in self.excused:
            self.tally["lost with Asterisk"] += 1
        else:
            rings = [(ring.agent, ring.answered) for ring in call.rings]
            self.complaints["dropped"].append(f"{call.id}: ended={call.ended} result={call.result} rings={rings}")

    def check_overlaps(self):
        for earlier, later in self.overlaps:
            hunted = any(agent == later.agent and abs(at - later.began_at) < 1 for agent, at in later.call.hunted)
            both_until = min(earlier.ended_at or time.monotonic(), later.ended_at or time.monotonic())
            if not hunted and both_until - later.began_at > OVERLAP and later.call not in self.excused:
                self.complaints["double"].append(f"{later.agent} rang for {later.call.id} during {earlier.call.id}")

    async def check_nobody_is_held(self):
        """With no restart to wipe the slate, everyone is ON and one call each rings every phone."""
        phones = self.lab.phones
        for agent in SWITCHED:
            await self.lab.ask("switch", agent=agent, on=True)
        for habit in phones.habits.values():
            habit.answer_after = 0
        phones.on_change = lambda _: None
        for caller in range(len(AGENTS)):
            phones.dial("02079460001", str(900 + caller))
        with suppress(NotSeen):
            await until(lambda: all(map(phones.lines_of, AGENTS)), "every phone to ring", 13)
        by_router = {ring.agent for agent in AGENTS for ring in phones.lines_of(agent) if not ring.call.hunted}
        self.complaints["held"] += [f"{agent} is not rung" for agent in AGENTS if agent not in by_router]

    async def check_offers_have_legs(self):
        """Before a fault, whose resync would hide it: no offer outlasts its ring at the phone."""

        async def legless():
            agents = (await self.lab.ask("status"))["agents"]
            return {
                (one["id"], call) for one in agents for call in one["calls"] if not self.lab.phones.lines_of(one["id"])
            }

        if suspects := await legless():
            await asyncio.sleep(1)
            self.complaints["held"] += [f"{agent} is held for {call}" for agent, call in suspects & await legless()]

    async def keep_breaking(self):
        """Every kind of fault in turn, in a shuffled order, until the calls have run out."""
        while self.placed < self.calls and not any(self.complaints.values()):
            for fault in self.random.sample(self.faults, len(self.faults)):
                await asyncio.sleep(self.random.uniform(0.5, 1.5) * self.calm)
                await self.check_offers_have_legs()
                before, during = self.random.sample(SWITCHED, 2)
                self.switches[before] = not self.switches.get(before, True)
                await self.lab.ask("switch", agent=before, on=self.switches[before])
                breaking = asyncio.create_task(getattr(self, fault)(self.random.uniform(0.5, 3)))
                if fault != "asterisk":
                    await asyncio.sleep(0.2)
                    await self.switch_on_the_pbx(during)
                await breaking
                await self.lab.until_ready()
                self.tally[fault] += 1
                await self.check_switches(fault)

    async def switch_on_the_pbx(self, agent):
        """As a feature code does."""
        self.switches[agent] = not self.switches.get(agent, True)
        state = "NOT_INUSE" if self.switches[agent] else "UNAVAILABLE"
        await self.lab.console.ask("Setvar", Variable=f"DEVICE_STATE(Custom:callwheel-{agent})", Value=state)

    async def check_switches(self, fault):
        """In the router's status, and at the phones: whoever is OFF does not ring for a while."""
        await asyncio.sleep(OVERLAP)
        known = {agent["id"]: agent["on"] for agent in (await self.lab.ask("status"))["agents"]}
        since = len(self.lab.phones.rings)
        await asyncio.sleep(OVERLAP)
        rung = {ring.agent for ring in self.lab.phones.rings[since:]}
        for agent, on in self.switches.items():
            if known[agent] != on or (agent in rung and not on):
                self.complaints["switch"].append(f"{agent} was switched {'ON' if on else 'OFF'} before the {fault}")

    async def kill(self, seconds, stop=signal.SIGKILL):
        await self.lab.router.stop(stop)
        await asyncio.sleep(seconds)
        self.lab.router.start()

    async def terminate(self, seconds):
        await self.kill(seconds, signal.SIGTERM)

    async def freeze(self, seconds):
        self.lab.router.signal(signal.SIGSTOP)
        await asyncio.sleep(seconds + 1)
        self.lab.router.signal(signal.SIGCONT)

    async def reload(self, _seconds):
        self.random.shuffle(self.lab.rehearsal.data["groups"]["B"]["agents"])
        await self.lab.reload()

    async def cut(self, seconds):
        self.proxy.cut()
        await asyncio.sleep(seconds)
        self.proxy.mend()

    async def stall(self, seconds):
        self.proxy.stall()
        await asyncio.sleep(seconds)
        self.proxy.mend()

    async def asterisk(self, _seconds):
        lab = self.lab
        self.pbx_up.clear()
        self.excused |= {call for call in lab.phones.calls.values() if not call.ended}
        await lab.pbx.stop()
        await lab.start_pbx()
        for line in list(lab.phones.lines.values()):
            await line.hang_up()
        await lab.phones.console.ask("PJSIPRegister", Registration="*all")
        await lab.connect()
        self.pbx_up.set()
