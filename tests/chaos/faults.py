"""What a storm does to one router and one PBX. Each fault lasts for about the seconds that it is given."""

import asyncio
import signal

from tests.faketime import FakeClock

HOUR = 3600
LASTING_STEPS = (600, -600, HOUR, -HOUR, 9 * HOUR)
BRIEF_STEPS = (*LASTING_STEPS, 365 * 24 * HOUR, -365 * 24 * HOUR)
WRITING_TIME = 1.0
"""Asterisk writes the records of a call a moment after the phones have seen it end."""


class Faults:
    ALL = ("kill", "terminate", "freeze", "reload", "cut", "stall", "clock", "asterisk")
    HARMLESS = ("reload", "cut", "stall", "clock")
    """To the router's process, whose memory can then be followed."""

    def __init__(self, lab, traffic, chance, routers, proxy=None):
        self.lab, self._traffic, self._chance, self._proxy = lab, traffic, chance, proxy
        self._clocks = {router: FakeClock(router.log.parent) for router in routers}
        for router, clock in self._clocks.items():
            clock.control(router)
        self.clock_offsets = {0}
        """Each by which a router's clock has been wrong."""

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
        self._chance.shuffle(self.lab.rehearsal.data["groups"]["B"]["agents"])
        await self.lab.reload()

    async def cut(self, seconds):
        self._proxy.cut()
        await asyncio.sleep(seconds)
        self._proxy.mend()

    async def stall(self, seconds):
        self._proxy.stall()
        await asyncio.sleep(seconds)
        self._proxy.mend()

    async def clock(self, seconds):
        """Two steps. After the second, the clock is either right or stays wrong through the next faults."""
        brief, lasting = self._chance.choice(BRIEF_STEPS), self._chance.choice([0, self._chance.choice(LASTING_STEPS)])
        self.clock_offsets |= {brief, lasting}
        self._clocks[self.lab.router].set(brief)
        await asyncio.sleep(seconds)
        self._clocks[self.lab.router].set(lasting)

    async def asterisk(self, _seconds):
        """The phones hold still first, so that every call is either clearly over or clearly live."""
        lab = self.lab
        self._traffic.hold()
        await asyncio.sleep(WRITING_TIME)
        killing = self._traffic.cut_off()
        await lab.pbx.stop()
        killing.done()
        for line in list(lab.phones.lines.values()):
            line.drop()
        await lab.start_pbx()
        for line in list(lab.phones.lines.values()):
            await line.hang_up()
        await lab.phones.console.ask("PJSIPRegister", Registration="*all")
        await lab.connect()
        await self._traffic.go_on()
