"""An engine with phones and a clock around it, so that a test reads like a row of docs/routing.md."""

from dataclasses import replace
from datetime import UTC, datetime

from engine import events
from engine.claims import Claim, Origin
from engine.commands import CallRecord, Finish, Hold, Ring, SwitchRecord
from engine.core import Engine
from engine.distribution import split_places
from engine.plan import AgentPlan, Device, Distribution, FlowPlan, GroupPlan, Plan, StakePlan
from engine.reasons import in_words
from engine.words import DeviceState, Outcome

NOON = datetime(2030, 6, 3, 12, tzinfo=UTC).timestamp()


def agent(name, number=None, **options):
    return AgentPlan(name, number or str(ord(name[0])), (Device("pbx", name),), **options)


def flow(groups, name="main", *, shares=None, places=None, distribution=None, **options):
    weights = shares or [1] * len(groups)
    if places is not None:
        options["waiting"] = None
    room = places if isinstance(places, list) else split_places(places or 0, weights)
    kind = Distribution(distribution or ("custom" if shares else "cascade"))
    return FlowPlan(name, tuple(map(StakePlan, groups, weights, room)), kind, **options)


def plan(groups, *flows, agents=(), **options):
    """`groups` gives each group's one-letter agents, or a GroupPlan."""
    groups = {
        name: members if isinstance(members, GroupPlan) else GroupPlan(name, tuple(members))
        for name, members in groups.items()
    }
    everyone = {name: agent(name) for group in groups.values() for name in group.agents}
    everyone |= {one.id: one for one in agents}
    return Plan(everyone, groups, {one.id: one for one in flows or [flow(list(groups))]}, **options)


class Call:
    def __init__(self, office, claim):
        self.office = office
        self.claim = claim
        self.answers = []

    @property
    def now(self):
        """Whom it is ringing, or "waits", or its result."""
        last = self.answers[-1]
        if isinstance(last, Ring):
            return "".join(sorted(self.claim.agents))
        return "waits" if isinstance(last, Hold) else last.result

    @property
    def group(self):
        return self.answers[-1].ticket.group

    @property
    def why(self):
        return in_words(self.answers[-1].reason)

    def hear(self, answer):
        self.answers.append(answer)
        if not isinstance(answer, Finish):
            self.claim = replace(self.claim, ticket=answer.ticket)
        if isinstance(answer, Ring):
            self.claim = replace(
                self.claim, rings=answer.offers[0].ring, agents=tuple(one.agent for one in answer.offers)
            )

    def ask(self, outcome=Outcome.NO_ANSWER):
        self.office.tell(events.CallAsked(self.claim, outcome))
        return self

    def miss(self):
        self.office.tell(events.OfferDialled(self.claim))
        for offer in self.claim.offers:
            self.office.tell(events.OfferEnded(offer, Outcome.NO_ANSWER))
        return self.ask()

    def answer(self):
        self.office.tell(events.OfferDialled(self.claim))
        self.office.tell(events.OfferAnswered(self.claim.offers[0]))
        return self

    def hang_up(self):
        self.office.tell(events.CallerLeft(self.claim.call))
        for offer in self.claim.offers:
            self.office.tell(events.OfferEnded(offer, Outcome.CANCELLED))
        return self

    def talk(self):
        """Returns who talked."""
        self.answer().hang_up()
        return self.claim.agents[0]


class Office:
    def __init__(self, plan, now=NOON, saved=None):
        self.now = now
        self.engine = Engine(plan, now, saved)
        self.calls = {}
        self.records = []
        self.idle(*plan.agents)

    def tell(self, event):
        for command in self.engine.handle(event, self.now):
            if isinstance(command, Ring | Hold | Finish):
                if command.call in self.calls:
                    self.calls[command.call].hear(command)
            else:
                self.records.append(command)

    def call(self, number="main", caller=None, **asks):
        claim = Claim(f"call{len(self.calls)}", Origin(number, caller, "pbx", **asks))
        self.calls[claim.call] = Call(self, claim)
        return self.calls[claim.call].ask()

    def talks(self, calls, number="main"):
        return "".join(self.call(number).talk() for _ in range(calls))

    def wait(self, seconds):
        end = self.now + seconds
        while self.engine.deadline <= end:
            self.now = max(self.now, self.engine.deadline)
            self.tell(events.TimePassed())
        self.now = end

    def step_clock(self, by):
        self.now += by
        self.engine.step_clock(by)
        self.tell(events.TimePassed())

    def phones(self, state, names):
        for name in names:
            self.tell(events.DeviceChanged(Device("pbx", name), state))

    def idle(self, *names):
        self.phones(DeviceState.IDLE, names)

    def busy(self, *names):
        self.phones(DeviceState.BUSY, names)

    def unplug(self, *names):
        self.phones(DeviceState.UNREACHABLE, names)

    def on(self, *names):
        for name in names:
            self.tell(events.Decided(SwitchRecord(name, True)))

    def off(self, *names):
        for name in names:
            self.tell(events.Decided(SwitchRecord(name, False)))

    def reload(self, plan):
        self.tell(events.Replanned(plan))

    def mark(self, flow="main", group="A"):
        mark = self.engine.floor.memory.marks.get((flow, group))
        return mark and mark.agent

    def free(self):
        return "".join(name for name, one in self.engine.floor.agents.items() if one.free)

    def results(self, call):
        ended = (one for one in self.records if isinstance(one, CallRecord) and one.result)
        return [one.result for one in ended if one.id == call.claim.call]
