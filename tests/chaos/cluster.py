"""The storm over two PBXs, two routers and PostgreSQL. It needs root, and a network namespace to itself.

Each router has a namespace too, with one link to the PBXs and one to the store. A link is cut in silence.
"""

import asyncio
import os
import signal
import subprocess
from contextlib import AsyncExitStack, asynccontextmanager

from callwheel.config.values import Address
from callwheel.lab.layout import Layout, Node
from tests.chaos.faults import Faults
from tests.chaos.site import PLAIN_AGENTS, SITE
from tests.chaos.storm import Storm
from tests.cluster import Cluster
from tests.postgres import Server

NETS = {"pbxs": "192.0.2", "store": "198.51.100"}
LIMITS = {"kill": 5, "upgrade": 5, "freeze": 15, "cut_store": 15, "cut_pbxs": 15, "cut_both": 15}
"""Seconds within which the standby must be routing."""


def ip(words):
    subprocess.run(["ip", *words.split()], check=True)


class ClusterFaults(Faults):
    ALL = ("kill", "upgrade", "freeze", "pause", "postgres", "cut_store", "cut_pbxs", "cut_both", "reload", "clock")

    def __init__(self, lab, traffic, chance, server):
        super().__init__(lab, traffic, chance, lab.routers)
        self._server = server
        self.takeovers = {}
        """The most seconds that a takeover has taken, by fault."""
        self.slow = []

    async def taken_over(self, fault, act):
        began, led = asyncio.get_running_loop().time(), self.lab.standby.said("leading")
        await act()
        await self.lab.until_taken_over(led)
        seconds = asyncio.get_running_loop().time() - began
        self.takeovers[fault] = max(self.takeovers.get(fault, 0), round(seconds, 1))
        if seconds > LIMITS[fault]:
            self.slow.append(f"{fault}: {seconds:.1f}s")

    async def kill(self, _seconds, fault="kill", stop=signal.SIGKILL):
        await self.taken_over(fault, lambda: self.lab.router.stop(stop))
        self.lab.standby.start()
        await self.lab.until_standing_by()

    async def upgrade(self, seconds):
        """The steps of docs/cluster.md."""
        await self.lab.standby.stop(signal.SIGTERM)
        self.lab.standby.start()
        await self.lab.until_standing_by()
        await self.kill(seconds, "upgrade", signal.SIGTERM)

    async def freeze(self, _seconds):
        async def freeze():
            self.lab.router.signal(signal.SIGSTOP)

        await self.taken_over("freeze", freeze)
        self.lab.standby.signal(signal.SIGCONT)
        await self.rested()

    async def pause(self, seconds):
        """Too short for the standby to take over."""
        await super().freeze(seconds)

    async def postgres(self, seconds):
        await asyncio.to_thread(self._server.stop)
        await asyncio.sleep(seconds)
        await asyncio.to_thread(self._server.start)
        await self.rested()

    async def cut_links(self, fault, *nets):
        index = self.lab.routers.index(self.lab.router)

        async def cut():
            for net in nets:
                ip(f"link set {net}{index} nomaster")

        await self.taken_over(fault, cut)
        for net in nets:
            ip(f"link set {net}{index} master {net}")
        await self.rested()

    async def rested(self):
        """Until there is a standby again, and it is no longer holding off for the leader's sake."""
        await self.lab.until_standing_by()
        await asyncio.sleep(4)

    async def cut_store(self, _seconds):
        await self.cut_links("cut_store", "store")

    async def cut_pbxs(self, _seconds):
        await self.cut_links("cut_pbxs", "pbxs")

    async def cut_both(self, _seconds):
        await self.cut_links("cut_both", *NETS)


class ClusterStorm(Storm):
    site = SITE | {"agents": PLAIN_AGENTS}

    def make_lab(self, rehearsal, folder):
        hub, self.spaces = f"{NETS['pbxs']}.1", [f"callwheel-{os.getpid()}-{name}" for name in "xy"]
        first, spare = (Address(f"{NETS['pbxs']}.{number}", 4573) for number in (2, 3))
        pbx, second, phones = (Node(hub, 5060 + n, 5038 + n, (20000 + 4000 * n, 23999 + 4000 * n)) for n in range(3))
        layout = Layout(pbx, phones, first, first._replace(port=8573), second=second, standbys=(spare,))
        self.store_address = Address(f"{NETS['store']}.1", 5432)
        within = [("ip", "netns", "exec", space) for space in self.spaces]
        return Cluster(rehearsal, folder, f"postgresql://lab@{self.store_address}/store0", "22", layout, within)

    def routers(self):
        return self.lab.routers

    @asynccontextmanager
    async def running(self):
        assert len(subprocess.check_output(["ip", "-o", "link", "show", "up"]).splitlines()) == 0, (
            "run it under `unshare -n`"
        )
        async with AsyncExitStack() as stack:
            ip("link set lo up")
            for net, prefix in NETS.items():
                ip(f"link add {net} up type bridge")
                ip(f"address add {prefix}.1/24 dev {net}")
            for index, space in enumerate(self.spaces):
                ip(f"netns add {space}")
                stack.callback(ip, f"netns delete {space}")
                ip(f"-n {space} link set lo up")
                for net, prefix in NETS.items():
                    ip(f"link add {net}{index} up master {net} type veth peer {net} netns {space}")
                    ip(f"-n {space} address add {prefix}.{2 + index}/24 dev {net}")
                    ip(f"-n {space} link set {net} up")
            server = Server(self.store_address)
            stack.callback(server.remove)
            server.new_database()
            self.faults = ClusterFaults(self.lab, self.traffic, self.chance, server)
            yield await stack.enter_async_context(self.lab.running())
