"""A steady stream of customers, each of whom plays one of the scripts."""

import asyncio
import random
from collections import Counter
from functools import partial
from itertools import cycle
from traceback import extract_tb

from callwheel.lab.phones import Ring
from callwheel.lab.processes import NotSeen, until
from tests.chaos.pbx_watch import PbxWatch
from tests.chaos.scripts import Dropped, Script
from tests.chaos.seen import Customer, Moment
from tests.chaos.site import CALLS_BACK, PHONES

CALLERS = 22
"""At once: a few more than the agents, so that somebody is always waiting."""
CALL_TIME = 60
DECK = 200
"""In this many calls there is one of each kind of transfer, and each of the others as often as its weight says."""
TRANSFERS = {
    "blind": partial(Script.blind, by="phone"),
    "blind by keys": partial(Script.blind, by="keys"),
    "redirect": partial(Script.blind, by="redirect"),
    **{
        f"attended{words}, completed {when}": partial(Script.attended, by=by, stage=stage)
        for by, words in (("phone", ""), ("keys", " by keys"))
        for stage, when in (("waiting", "at once"), ("ringing", "during the ring"), ("talking", "after a talk"))
    },
    "park": partial(Script.park, by="phone"),
    "park by keys": partial(Script.park, by="keys"),
}
ONE_AT_A_TIME = {"pickup": Script.pick_up, "callback": Script.callback}
KINDS = {"talk": Script.talk, "give up": Script.give_up} | TRANSFERS | ONE_AT_A_TIME
WEIGHTS = {"give up": 6}
CALLBACK_NUMBERS = [f"02079460{number}" for number in range(100, 1000)]
"""Only a number that could be real is called back."""


class Traffic:
    def __init__(self, lab, calls, seed, complaints, kinds):
        self._lab, self._complaints = lab, complaints
        self.calls = calls
        self.customers = []
        self.hunted = 0
        """How many of them the fallback rang an agent for."""
        self.on_call = lambda: None
        self.watch = PbxWatch(lab, self._entered, self._bridged)
        self._chance = random.Random(seed)
        deck = [kind for kind in kinds if kind != "talk" for _ in range(WEIGHTS.get(kind, 1))]
        deck += ["talk"] * (DECK - len(deck))
        self._chance.shuffle(deck)
        self._deck = cycle(deck)
        self._callback_numbers = list(CALLBACK_NUMBERS)
        self._playing = {}
        """The task of each live script."""
        self._names = {}
        """Each live script, by the ids of its calls."""
        self._calling_back = None
        self._go_ahead = asyncio.Event()
        self._go_ahead.set()

    @property
    def is_over(self):
        return len(self.customers) >= self.calls or any(self._complaints.values())

    @property
    def tally(self):
        return Counter(customer.kind for customer in self.customers if not customer.cut_off)

    async def run(self):
        for agent in PHONES:
            self._lab.phones.habits[agent].answer_after = None
        await self.watch.connect()
        await asyncio.gather(*(self._keep_calling() for _ in range(CALLERS)))

    async def _keep_calling(self):
        while await self._go_ahead.wait() and not self.is_over:
            script = self._next_script()
            self.on_call()
            playing = self._playing[script] = asyncio.create_task(self._play(script))
            await asyncio.wait([playing])
            del self._playing[script]
            self.hunted += bool(script.call and script.call.hunted)
            if not playing.cancelled():  # Otherwise Asterisk's last events may still be on their way.
                playing.result()
                for line in script.lines:
                    self._names.pop(line.id, None)

    def _next_script(self):
        kind, number = next(self._deck), str(100_000 + len(self.customers))
        is_taken = kind in ONE_AT_A_TIME and any(script.customer.kind == kind for script in self._playing)
        if is_taken or (kind == "callback" and (self._calling_back or not self._callback_numbers)):
            kind = "talk"
        elif kind == "callback":
            number = self._callback_numbers.pop()
            self._lab.phones.habits[number].answer_after = None
        self.customers.append(customer := Customer(number, kind))
        script = Script(self._lab, customer, random.Random(self._chance.random()), self._go_ahead, self._names)
        if kind == "callback":
            self._calling_back = script
        return script

    async def _play(self, script):
        try:
            async with asyncio.timeout(CALL_TIME):
                await KINDS[script.customer.kind](script)
        except (Dropped, TimeoutError, NotSeen) as mishap:
            script.customer.was_dropped = True
            steps = [frame.name for frame in extract_tb((mishap.__cause__ or mishap).__traceback__)]
            self._complaints["dropped"].append(f"{script}: {mishap!r} in {' > '.join(steps)}")
        for line in script.lines:
            await line.hang_up()
        if script is self._calling_back:
            self._calling_back = None

    def line_changed(self, line):
        if not isinstance(line, Ring):
            script = self._names.get(line.id)
        elif line.agent == CALLS_BACK or line.agent not in PHONES:
            script = self._calling_back
        else:
            script = self._names.get(line.call and line.call.id)
        if script:
            if isinstance(line, Ring) and not (line.answered or line.ended):
                script.rang(line)
            script.wake()

    def _entered(self, name, pbx, uniqueid):
        if script := self._names.get(name):
            script.entered(pbx, uniqueid)

    def _bridged(self, name, pbx, uniqueid):
        if script := self._names.get(name):
            script.bridged(pbx, uniqueid)

    def hold(self):
        """From now on no call begins, and no phone begins to end one."""
        self._go_ahead.clear()

    def cut_off(self):
        """Asterisk is about to be killed. Returns the moment of that, for the killer to complete."""
        killing = Moment()
        for script, playing in self._playing.items():
            if playing.cancel():
                script.customer.cut_off = killing
        return killing

    async def go_on(self):
        """Once Asterisk is back. A callback that was promised before must be over before the next is asked for."""
        await self.watch.connect()
        self._go_ahead.set()
        if script := self._calling_back:
            phones = self._lab.phones

            async def made():
                for ring in phones.lines_of(CALLS_BACK) + phones.lines_of(script.customer.number):
                    if not ring.answered:
                        ring.act("answer")
                    elif ring.agent != CALLS_BACK:
                        await asyncio.sleep(0.5)  # Their talk.
                        await ring.hang_up()
                return not (await self._lab.ask("status"))["callbacks"]

            await until(made, "a callback to be made after Asterisk's restart", CALL_TIME)
            self._calling_back = None
