"""Each kind of call in a storm, played on the lab's phones. A script notes what the phones see as it goes."""

import asyncio
import itertools
from contextlib import suppress

from callwheel.lab import transfers
from callwheel.lab.processes import until
from callwheel.problem import Problem
from tests.chaos.seen import Moment, Visit
from tests.chaos.site import AWAY, CALLS_BACK, COLLEAGUE, MAIN_FLOWS, SHORT_NUMBERS, SILENT

LONG_TALKS = 0.01
"""This share of talks is long enough to span a fault, and to be rung over."""


class Dropped(Exception):
    """The customer's call ended, although no phone had hung up."""


class Script:
    """One customer's call. `Traffic` tells it of whatever happens to that call."""

    def __init__(self, lab, customer, chance, go_ahead, names):
        """It ends no talk or wait while `go_ahead` is clear. It adds the names that its calls go by to `names`."""
        self.customer = customer
        self._lab, self._phones = lab, lab.phones
        self._chance, self._go_ahead, self._names = chance, go_ahead, names
        self._changed = asyncio.Event()
        self._rings = []
        """Those of the latest visit."""
        self._channel = self._left_behind = None
        self._is_bridged = False
        self.call = None
        self.lines = []
        """All that it has used."""

    def __str__(self):
        rings = [(ring.agent, ring.answered) for ring in self._rings]
        return f"{self.customer.number} ({self.customer.kind}, {self.call.id}): {self.call.result=}, {rings=}"

    def wake(self):
        self._changed.set()

    def rang(self, ring):
        self._rings.append(ring)
        self.lines.append(ring)

    def entered(self, pbx, uniqueid):
        self._channel = uniqueid
        self.customer.channels.add((pbx, uniqueid))
        self.customer.visits[-1].arrived.done()
        self.wake()

    def bridged(self, pbx, uniqueid):
        self._is_bridged |= uniqueid != self._left_behind
        self.customer.channels.add((pbx, uniqueid))
        self.wake()

    # The steps

    async def _until(self, look, may_end=False):
        while not (found := look()):
            if self.call.ended and not may_end:
                raise Dropped
            self._changed.clear()
            await self._changed.wait()
        return found

    def _begin_visit(self, flow=None, **details):
        if flow is None:
            been_to = [visit.flow for visit in self.customer.visits]
            others = [flow for flow in MAIN_FLOWS if flow not in been_to]
            [flow] = self._chance.choices(others, [1 if flow == "all" else 4 for flow in others])
        self._rings = []
        self.customer.visits.append(visit := Visit(flow, Moment(), **details))
        return visit

    def _follow(self, call):
        self._names[call.id] = self
        self.lines.append(call)
        return call

    async def _dial(self, flow=None, near=None):
        """`near` is an agent at whose PBX the call must arrive."""
        visit = self._begin_visit(flow)
        pbx = self._home_of(near) if near else self._chance.choice(list(self._lab.layout.pbxs))
        self._phones.entrances = itertools.repeat(pbx)
        self.call = self._follow(self._phones.dial(SHORT_NUMBERS[visit.flow], self.customer.number))
        await self._until(lambda: visit.arrived.seen)
        return visit

    def _home_of(self, agent):
        return self._lab.layout.homes(self._phones.accounts)[agent]

    def _ringing(self):
        return next((ring for ring in self._rings if not ring.ended and ring.agent != SILENT), None)

    async def _answer(self, visit):
        """Returns the agent's line once the two have talked. A ring may run out just as it is answered."""
        while True:
            ring = await self._until(self._ringing)
            self._is_bridged, visit.answered, visit.agent = False, Moment(), ring.agent
            ring.act("answer")
            await self._until(lambda ring=ring: ring.ended or (ring.answered and self._is_bridged))
            if not ring.ended:
                visit.answered.done()
                visit.result = "answered"
                await self._talk()
                return ring
            visit.answered = visit.agent = None

    async def _talk(self):
        is_long = self._chance.random() < LONG_TALKS
        await asyncio.sleep(self._chance.uniform(1, 6) if is_long else self._chance.uniform(0.02, 0.15))

    async def _begin_ending(self, visit, ending, *lines):
        """Nobody may have been cut off before that."""
        await self._go_ahead.wait()
        if any(line.ended for line in lines):
            raise Dropped
        visit.ended, visit.ending = Moment(), ending

    async def _hang_up(self, visit, talk, customers_line=None):
        line = customers_line or self.call
        by_agent = self._chance.random() < 0.5
        await self._begin_ending(visit, "COMPLETEAGENT" if by_agent else "COMPLETECALLER", talk, line)
        (talk if by_agent else line).drop()
        await self._until(lambda: talk.ended and line.ended, may_end=True)
        visit.ended.done()

    async def _first_talk(self, near=None):
        """Returns no talk if it cannot be transferred, and has been played to its end instead."""
        visit = await self._dial(near=near)
        talk = await self._answer(visit)
        if self._home_of(talk.agent) != self.call.pbx:
            # The phone would ask its own PBX for the transfer, and the caller is in a flow of the other.
            self.customer.kind = "talk"
            await self._hang_up(visit, talk)
            return visit, None
        return visit, talk

    async def _consult_by_keys(self, talk, number):
        """Returns once the agent is in the second call. If they hung up sooner, Asterisk would drop the caller."""
        pbx = self._lab.consoles[self.call.pbx]
        self._left_behind = self._channel  # It moves from bridge to bridge, while a Local channel is in the flow.
        agents_channel = await until(lambda: pbx.read("BRIDGEPEER", self._channel), "the agent's channel")
        # The phones know a customer by the caller's name, and the second call takes this channel's.
        await pbx.ask("Setvar", Channel=agents_channel, Variable="CALLERID(name)", Value=self.call.id)
        transfers.consult_by_keys(talk, number)
        await self._until(lambda: self.customer.visits[-1].arrived.seen)
        await self._until_in_second_call(agents_channel, number)

    async def _complete_by_keys(self, talk, number):
        """Returns once the customer is in the second call. If they hung up sooner, Asterisk would not end that."""
        await talk.hang_up()
        await self._until_in_second_call(self._left_behind, number)

    async def _until_in_second_call(self, channel, number):
        async def is_in_it():
            peer = await self._lab.consoles[self.call.pbx].read("BRIDGEPEER", channel)
            return peer.startswith(f"Local/{number}@")

        await until(is_in_it, f"{channel} to be in the second call")

    async def _router_knows_of_busy_agent(self):
        with suppress(Problem):
            return self.call.answered and (await self._lab.states([CALLS_BACK]))[CALLS_BACK] == "busy"
        return False

    # The kinds of call

    async def talk(self):
        visit = await self._dial()
        await self._hang_up(visit, await self._answer(visit))

    async def give_up(self):
        """Nobody answers."""
        visit = await self._dial()
        await self._until(lambda: self._rings or self.call.answered)
        await self._talk()
        await self._begin_ending(visit, "ABANDON", self.call)
        visit.result = "abandoned"
        await self.call.hang_up()
        visit.ended.done()

    async def blind(self, by):
        first, talk = await self._first_talk()
        if talk is None:
            return
        await self._begin_ending(first, "COMPLETECALLER" if by == "redirect" else "BLINDTRANSFER", talk)
        second = self._begin_visit()
        number = SHORT_NUMBERS[second.flow]
        if by == "redirect":
            await transfers.redirect(self._lab.consoles[self.call.pbx], self.call, number)
        else:
            await (transfers.blind if by == "phone" else transfers.blind_by_keys)(talk, number)
        await self._until(lambda: talk.ended and second.arrived.seen)
        first.ended.done()
        await self._hang_up(second, await self._answer(second))

    async def attended(self, by, stage):
        """The agent completes the transfer at once, or when a phone rings, or after talking to the next agent."""
        first, talk = await self._first_talk()
        if talk is None:
            return
        second = self._begin_visit(consulted_by=self._phones.accounts[talk.agent])
        number = SHORT_NUMBERS[second.flow]
        if by == "phone":
            consultation = self._follow(transfers.consult(talk, number))
        else:
            first.endings_if_unwatched = ("COMPLETEAGENT", "COMPLETECALLER")
            await self._consult_by_keys(talk, number)
        await self._until(lambda: second.arrived.seen)
        if stage == "ringing":
            await self._until(self._ringing)
        second_talk = await self._answer(second) if stage == "talking" else None
        await self._begin_ending(first, "ATTENDEDTRANSFER", talk)
        await (transfers.complete(talk, consultation) if by == "phone" else self._complete_by_keys(talk, number))
        first.ended.done()
        await self._talk()
        await self._hang_up(second, second_talk or await self._answer(second))

    async def park(self, by):
        visit, talk = await self._first_talk(near=COLLEAGUE)
        if talk is None:
            return
        await self._begin_ending(visit, "BLINDTRANSFER" if by == "phone" else "COMPLETECALLER", talk)
        visit.endings_if_unwatched = ("COMPLETEAGENT", "COMPLETECALLER") if by == "phone" else ()
        await (transfers.park if by == "phone" else transfers.park_by_keys)(talk)
        visit.ended.done()
        self._follow(await transfers.unpark(self._lab.consoles[self.call.pbx], self.call, COLLEAGUE))
        await self._talk()
        await self._go_ahead.wait()
        await self.call.hang_up()

    async def pick_up(self):
        """Only one at a time, since a pickup names a phone and not a call."""
        visit = await self._dial("pickup", near=AWAY)
        await self._until(self._ringing)
        visit.answered, visit.result = Moment(), "answered"
        talk = self._follow(await transfers.pick_up(self._phones, AWAY, COLLEAGUE))
        await self._until(lambda: self._is_bridged)
        visit.answered.done()
        await self._talk()
        await self._hang_up(visit, talk)

    async def callback(self):
        """Only one at a time, since the flow's one agent must be busy until the customer has asked."""
        busy = self._follow(self._phones.dial("outside", agent=CALLS_BACK))
        self.call = busy
        await until(self._router_knows_of_busy_agent, "the router to see a busy phone", 60)
        asking = await self._dial("callback", near=COLLEAGUE)  # Only that PBX has a trunk to call out on.
        await self._until(lambda: self.call.answered)
        await self._begin_ending(asking, "EXITWITHKEY", self.call)
        asking.result = "callback"
        while not self.call.ended:  # The same key asks and confirms. With no router, it does nothing.
            self.call.press("1")
            with suppress(TimeoutError):
                await asyncio.wait_for(self._until(lambda: self.call.ended), 0.5)
        asking.ended.done()

        visit = self._begin_visit("callback", is_callback=True)
        visit.arrived.began = asking.ended.began
        await busy.hang_up()
        talk = await self._until(self._ringing, may_end=True)
        visit.arrived.done()
        self._rings, visit.answered, visit.agent, visit.result = [], Moment(), CALLS_BACK, "answered"
        talk.act("answer")
        customers_line = await self._until(self._ringing, may_end=True)
        visit.answered.done()
        customers_line.act("answer")
        await self._until(lambda: customers_line.answered, may_end=True)
        await self._talk()
        await self._hang_up(visit, talk, customers_line)
