"""Whether the engine's cost for an event depends on the agents and callers that it leaves alone."""

import gc
import time
from collections import deque
from collections.abc import Iterator
from itertools import count
from random import Random
from statistics import median

from bench.rows import ROUNDS, Row, say
from engine import events
from engine.claims import Claim, Origin
from engine.commands import Ring
from engine.core import Engine
from engine.plan import NEVER, AgentPlan, Device, FlowPlan, GroupPlan, MemberPlan, Plan, StakePlan
from engine.presence import Presence
from engine.strategies import STRATEGIES
from engine.words import DeviceState, Outcome

CALLS = 1500
SIZES = (10, 0), (20_000, 0), (10, 10_000), (20_000, 10_000)
"""Agents, and waiting callers."""


class Office:
    def __init__(self, strategy: str, skilled: bool, agents: int, waiting: int) -> None:
        names = [str(1000 + at) for at in range(agents)]
        plans = {
            name: AgentPlan(name, name, (Device("", name),), skills=(("welsh", 1 + at % 3),) * skilled)
            for at, name in enumerate(names)
        }
        tiers = dict.fromkeys(names[::4], MemberPlan(tier=2)) if skilled else {}
        group = GroupPlan("all", tuple(names), strategy, members=tiers, tiers={1: 0, 2: 0} if skilled else {1: 0})
        flow = FlowPlan("main", (StakePlan("all"),), waiting=NEVER, max_wait=NEVER)
        self._engine = Engine(Plan(plans, {"all": group}, {"main": flow}), 1e9)
        self._presence, self._now, self._serial = Presence(self._engine.floor), 1e9, count()
        self._origins = [Origin("main", skills=(("welsh", level),) * (skilled and level > 0)) for level in (0, 1, 1, 2)]
        self._dice, self._talks, self._rings = Random(1), list[Ring](), deque[Ring]()
        self.events = 0
        for name in names:
            self._tell(events.DeviceChanged(Device("", name), DeviceState.IDLE))
        for _ in range(agents + waiting if waiting else agents // 3):
            self._arrive()

    def _tell(self, event: events.Event) -> None:
        self._now += 0.0001
        self.events += 1
        self._rings += (command for command in self._engine.handle(event, self._now) if isinstance(command, Ring))
        self._presence.changes()

    def _arrive(self) -> None:
        self._tell(events.CallAsked(Claim(str(next(self._serial)), self._dice.choice(self._origins))))
        while self._rings:
            self._talks.append(ring := self._rings.popleft())
            self._tell(events.DeviceChanged(Device("", ring.offers[0].agent), DeviceState.BUSY))
            self._tell(events.OfferAnswered(ring.offers[0]))

    def microseconds(self) -> float:
        """For each event, as calls end at random and others come."""
        self.events, began = 0, time.process_time()
        for _ in range(CALLS):
            at = self._dice.randrange(len(self._talks))
            self._talks[at], self._talks[-1] = self._talks[-1], self._talks[at]
            [offer] = self._talks.pop().offers
            self._tell(events.OfferEnded(offer, Outcome.TALKED))
            self._tell(events.DeviceChanged(Device("", offer.agent), DeviceState.IDLE))
            self._arrive()
        return 1e6 * (time.process_time() - began) / self.events


def _costs(strategy: str, skilled: bool) -> Iterator[float]:
    for size in SIZES:
        gc.disable()
        office = Office(strategy, skilled, *size)
        gc.freeze()  # As the router does.
        gc.enable()
        yield median(office.microseconds() for _ in range(ROUNDS))
        gc.unfreeze()


async def measure() -> list[Row]:
    say("The cost of an event")
    rows = []
    for strategy in STRATEGIES.keys() - {"ring_all"}:
        for skilled in (False, True):
            costs = list(_costs(strategy, skilled))
            shown, ratio = " / ".join(f"{cost:.0f}" for cost in costs), max(costs) / min(costs)
            rows.append(
                Row(strategy + ", tiers and skills" * skilled, f"{shown} µs: {ratio:.1f}×", "", "within 2×", ratio <= 2)
            )
    return sorted(rows)
