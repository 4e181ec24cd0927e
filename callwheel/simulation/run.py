"""One run: it plays the PBX, the callers and the phones to an engine, and counts what comes of it."""

from collections.abc import Callable
from dataclasses import replace
from heapq import heappop, heappush
from itertools import count
from random import Random
from typing import Any

from asterisk_conf.directory import MOST_HOPS
from callwheel.simulation.jobs import Progress, unheeded
from callwheel.simulation.tally import Tally
from callwheel.simulation.traffic import Duty, Habit, Onward, Shift, Traffic, Visit
from engine import events
from engine.claims import Claim, OfferId
from engine.commands import CallRecord, Hold, MembershipRecord, Ring, SwitchRecord
from engine.core import Engine
from engine.plan import NEVER, Device, Plan
from engine.words import DeviceState, Outcome
from engine.workload import AUTO_PAUSE

AFTERMATH = 12 * 3600
"""How long after the last arrival the run goes on, if some caller never gives up and nobody answers."""
BACK_AFTER = 300
"""From a pause for missed rings, where the file leaves that to the agent."""


def with_phones_at_hand(plan: Plan) -> Plan:
    """Every phone can be reached, and every desk has its agent. Only the traffic's shifts take anybody away."""
    agents = {
        name: replace(one, devices=(Device("", name),), unwatched=True, hotdesk=False)
        for name, one in plan.agents.items()
    }
    return replace(plan, agents=agents, desks={})


class Run:
    def __init__(self, plan: Plan, onward: Onward, traffic: Traffic, dice: Random, counted_from: float = 0) -> None:
        self._plan = with_phones_at_hand(plan)
        self._onward = onward
        self._traffic = traffic
        self._shifts: dict[str, Shift] = {}
        self._dice = dice
        self._engine = Engine(self._plan, traffic.start)
        self._now = traffic.start
        self._due: list[tuple[float, int, Callable[[Any], None], object]] = []
        self._serial = count()
        self._calls: dict[str, tuple[Claim, Visit]] = {}
        self._impatient: set[str] = set()
        self.tally = Tally(self._plan, traffic, counted_from)

    def play(self, visits: list[Visit], progress: Progress = unheeded) -> Tally:
        for shift in self._traffic.shifts:
            self._at(max(shift.at, self._now), self._change_shift, shift)
        known = {number for number in {visit.origin.number for visit in visits} if self._plan.flow_of(number)}
        for serial, visit in enumerate(visits):
            if not serial % 2000:
                progress(serial / len(visits))
            self._go_on_until(visit.at)
            claim = Claim(str(serial), visit.origin, hop="" if visit.origin.number in known else visit.flow)
            self._calls[claim.call] = claim, visit
            self._tell(events.CallAsked(claim))
        end = self._now + AFTERMATH
        while self._calls and self._now < end:
            self._go_on_until(self._now + 60)
        for name in list(self._calls):
            self._hang_up(name)
        return self.tally

    def _at(self, when: float, act: Callable[[Any], None], argument: object) -> None:
        heappush(self._due, (when, next(self._serial), act, argument))

    def _go_on_until(self, end: float) -> None:
        due, engine = self._due, self._engine
        while True:
            ours, its = due[0][0] if due else NEVER, engine.deadline
            if ours > end and its > end:
                self._now = end
                return
            if its <= ours:
                self._now = max(self._now, its)
                self._tell(events.TimePassed())
            else:
                self._now, _, act, argument = heappop(due)
                act(argument)

    def _tell(self, event: events.Event) -> None:
        for command in self._engine.handle(event, self._now):
            if type(command) is CallRecord:
                if command.result:
                    self._ended(command)
            elif type(command) is Ring:
                self._ring(command)
            elif type(command) is Hold:
                self._mind_patience(command.call, NEVER)
            elif type(command) is SwitchRecord and command.reason == AUTO_PAUSE and command.until is None:
                self._at(self._now + BACK_AFTER, self._come_back, command)

    def _ended(self, call: CallRecord) -> None:
        claim, visit = self._calls.pop(call.id)
        self._impatient.discard(call.id)
        self.tally.count(call)
        if (flow := self._onward.get((call.flow, call.result or ""))) and call.id.count("+") < MOST_HOPS:
            claim = Claim(f"{call.id}+", claim.origin, hop=flow)
            self._calls[claim.call] = claim, visit
            self._at(self._now, self._tell, events.CallAsked(claim))

    def _change_shift(self, shift: Shift) -> None:
        """What takes the agent away comes first, so that they are not free for an instant in between."""
        agent, duty = shift.agent, shift.duty
        was, self._shifts[agent] = self._shifts.get(agent, Shift(0, agent, Duty.ON)), shift
        changes: list[tuple[bool, events.Event]] = [
            (group in was.away, events.Decided(MembershipRecord(agent, group, group in was.away)))
            for group in sorted(shift.away ^ was.away)
        ]
        if (duty is Duty.BUSY) != (was.duty is Duty.BUSY):
            state = DeviceState.BUSY if duty is Duty.BUSY else DeviceState.IDLE
            changes.append((duty is not Duty.BUSY, events.DeviceChanged(Device("", agent), state)))
        if duty is not was.duty and (duty is Duty.OFF or was.duty in (Duty.OFF, Duty.ABSENT)):
            changes.append((duty is not Duty.OFF, events.Decided(SwitchRecord(agent, duty is not Duty.OFF))))
        for _, event in sorted(changes, key=lambda change: change[0]):
            self._tell(event)

    def _is_absent(self, agent: str) -> bool:
        return agent in self._shifts and self._shifts[agent].duty is Duty.ABSENT

    def _come_back(self, pause: SwitchRecord) -> None:
        if self._engine.floor.off.get(pause.agent) is pause and not self._is_absent(pause.agent):
            self._tell(events.Decided(SwitchRecord(pause.agent, True)))

    def _mind_patience(self, name: str, until: float) -> None:
        if name not in self._impatient:
            _, visit = self._calls[name]
            if (limit := visit.at + visit.patience) < until:
                self._impatient.add(name)
                self._at(max(limit, self._now), self._give_up, name)

    def _ring(self, ring: Ring) -> None:
        """Of those who would answer, the first is the quickest."""
        pickup, refusing = self._calls[ring.call][1].pickup, 0
        if ring.offers[0].ring > 1 and self._traffic.pickups:
            pickup = self._dice.choice(self._traffic.pickups)
        for offer in ring.offers:
            habit = (
                Habit(0) if self._is_absent(offer.agent) else self._traffic.habits.get(offer.agent, self._traffic.usual)
            )
            throw = self._dice.random()
            if throw < habit.answers and pickup < ring.seconds:
                self._mind_patience(ring.call, self._now + pickup)
                self._at(self._now + pickup, self._answer, offer)
                return
            refusing += habit.answers <= throw < habit.answers + habit.refuses
        self._mind_patience(ring.call, NEVER)
        if refusing == len(ring.offers):
            self._at(self._now, self._ask_again, (ring, Outcome.REFUSED))
        else:
            self._at(self._now + ring.seconds, self._ask_again, (ring, Outcome.NO_ANSWER))

    def _answer(self, offer: OfferId) -> None:
        if call := self._engine.floor.calls.get(offer.call):
            losers = [other.id for other in call.offers if other.id != offer]
            self._tell(events.OfferAnswered(offer))
            for loser in losers:
                self._tell(events.OfferEnded(loser, Outcome.CANCELLED))
            talk = self._calls[offer.call][1].talk
            self._at(self._now + talk, self._tell, events.OfferEnded(offer, Outcome.TALKED))

    def _ask_again(self, missed: tuple[Ring, Outcome]) -> None:
        ring, outcome = missed
        if ring.call in self._calls:
            claim = replace(
                self._calls[ring.call][0], rings=ring.offers[0].ring, agents=tuple(one.agent for one in ring.offers)
            )
            self._tell(events.CallAsked(claim, outcome))

    def _give_up(self, name: str) -> None:
        if (call := self._engine.floor.calls.get(name)) and call.talk is None:
            self._tell(events.CallerLeft(name, self._calls[name][1].leaves_as))

    def _hang_up(self, name: str) -> None:
        self._give_up(name)
        if (call := self._engine.floor.calls.get(name)) and call.talk:
            self._tell(events.OfferEnded(call.talk.id, Outcome.TALKED))
