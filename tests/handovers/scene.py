"""One customer's call through two queues, played on the lab's phones, and what those phones saw of it."""

import asyncio
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from callwheel.lab.phones import CAUSES
from callwheel.lab.processes import until

PAUSE = 1.5
"""Seconds for which each wait, ring and talk lasts, so that a record with the time of another step is found out."""
LATE = 1.0
"""How long after that a record may have heard of a step."""
PATIENCE = 40


@dataclass
class Moment:
    """From when a phone began a step until the phones, the PBX and the router had seen its effect."""

    began: float = field(default_factory=time.time)
    seen: float = 0


@dataclass
class Visit:
    """The customer's stay in one queue. The times are Moments if the phones saw it, and numbers in a record."""

    result: str | None = None
    agent: str | None = None
    ending: str | None = None
    """Its last event in queue_log."""
    arrived: Moment | float | None = None
    answered: Moment | float | None = None
    ended: Moment | float | None = None


@dataclass
class Queue:
    """A queue of app_queue's or a flow of Callwheel's, and what the phones saw in it."""

    name: str
    number: str
    agents: list[str]
    visit: Visit | None = None
    caller: str | None = None
    """The number of whoever was in it, if that was never the customer."""


class Scene:
    def __init__(self, index, row, system, ring_all):
        """`system` is "callwheel" or "queue". No two scenes share a phone, so they can all be played at once."""
        self.row, self.system = row, system
        prefix, digits = f"{system[0]}{index}", f"{5 if system == 'callwheel' else 6}{index:02}"
        self.first, self.second = (
            Queue(f"{prefix}-{name}", digits + digit, [f"{prefix}{agent}" for agent in agents[: 1 + ring_all]])
            for name, digit, agents in (("first", "1", "ax"), ("second", "2", "by"))
        )
        self.customer_number = f"07700900{digits}"
        self.refused = []
        self.customer = self.theatre = self.mishap = None

    @property
    def queues(self):
        return self.first, self.second

    @property
    def phones(self):
        return self.theatre.lab.phones

    @property
    def pbx(self):
        return self.theatre.lab.console

    async def pause(self):
        await asyncio.sleep(PAUSE)

    async def until(self, look, what):
        return await until(look, what, PATIENCE)

    @asynccontextmanager
    async def moment(self):
        """A step lasts until the PBX and the router have caught up, so a slow machine slows the play down."""
        step = Moment()
        yield step
        await self.theatre.catch_up()
        step.seen = time.time()

    async def until_pbx_says(self, event, line):
        """Until the PBX has acted on what this phone did."""
        who = self.phones.accounts[line.agent] if line.agent else line.id
        await self.until(lambda: (event, who) in self.theatre.tap.said, f"the PBX to report {event} of {who}")

    async def cue(self, name):
        """The router may stop or start here."""
        await self.theatre.cue(self, name)

    async def enter(self, queue, action):
        """Do something that sends a call to this queue."""
        async with self.moment() as arrival:
            done = await action()
            await self.until(lambda: queue.name in self.theatre.tap.entered, f"a call to enter {queue.name}")
        queue.visit = Visit(arrived=arrival)
        return done

    async def call(self, through_local=False, withheld=False):
        async def dial():
            number = "9" * through_local + self.first.number
            self.customer = self.phones.dial(number, self.customer_number, withheld=withheld)

        await self.enter(self.first, dial)

    def rings_of(self, queue):
        return [ring for ring in self.phones.rings if ring.agent in queue.agents]

    async def ringing(self, queue):
        """A phone of this queue that is ringing."""
        rings = await self.until(
            lambda: [one for one in self.rings_of(queue) if not one.ended], f"{queue.name} to ring"
        )
        return rings[0]

    async def answer(self, queue):
        ring = await self.ringing(queue)
        await self.pause()
        async with self.moment() as queue.visit.answered:
            ring.act("answer")
            await self.until(lambda: ring.answered and self.customer.answered, f"{ring.agent} to answer")
            await self.until_pbx_says("BridgeEnter", ring)
        queue.visit.result, queue.visit.agent = "answered", ring.agent
        await self.pause()
        return ring

    async def refuse(self, queue):
        """Every phone that is ringing says that it is busy."""
        rings = [ring for ring in self.rings_of(queue) if not ring.ended]
        self.refused += rings
        for ring in rings:
            ring.drop(CAUSES[486])
        await self.until(lambda: all(ring.ended for ring in rings), "the phones to refuse the call")

    async def occupy(self, queue):
        """Its agents make calls of their own, which are returned."""
        calls = [self.phones.dial("outside", agent=agent) for agent in queue.agents]
        await self.until(lambda: all(call.answered for call in calls), f"the agents of {queue.name} to be busy")
        await self.pause()
        return calls

    async def optimise(self, talk, exten):
        """Asterisk takes a Local channel out of a call as soon as sound passes through it."""
        talk.act("speak")
        await self.until(lambda: exten in self.theatre.tap.locals_gone, "the Local channel to be optimised away")
        talk.act("listen")
        await self.pause()

    async def hang_up(self, queue, talk, who):
        """The customer or the agent ends the talk."""
        assert not self.customer.ended, "the customer was cut off"
        assert not talk.ended, "the agent was cut off"
        async with self.moment() as queue.visit.ended:
            await (self.customer if who == "customer" else talk).hang_up()
            await self.until(lambda: self.customer.ended and talk.ended, "the talk to end")
        queue.visit.ending = "COMPLETECALLER" if who == "customer" else "COMPLETEAGENT"

    async def give_up(self, queue):
        assert not self.customer.ended, "the customer was cut off"
        async with self.moment() as queue.visit.ended:
            await self.customer.hang_up()
            await self.until_pbx_says("HangupRequest", self.customer)
        queue.visit.result, queue.visit.ending = "abandoned", "ABANDON"
