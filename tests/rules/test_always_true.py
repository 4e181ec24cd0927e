"""Random calls, switches, reloads, clock steps and late events, with every answer held against the naive model."""

import sys
from dataclasses import replace

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from engine import events
from engine.claims import Claim, Origin
from engine.commands import CallRecord, Finish, Hold, Ring, SwitchRecord
from engine.core import Engine
from engine.plan import NEVER, Device, GroupPlan, MemberPlan, Plan
from engine.reasons import Rule
from engine.strategies import STRATEGIES
from engine.words import DeviceState, Outcome
from tests.rules.model import Caller, Model
from tests.rules.office import NOON, agent, flow

AGENTS, GROUPS, FLOWS = "abcd", "ABC", ("one", "two")
SKILL = (("spanish", 1),)
TIERED = {"members": {"b": MemberPlan(tier=2), "d": MemberPlan(tier=2, weight=2)}, "tiers": {1: 0, 2: 3}}
ONE_AT_A_TIME = ["equal", "equal", *(name for name in STRATEGIES if name != "ring_all")]
some = st.sampled_from


@st.composite
def flows(draw, name):
    groups = draw(st.lists(some(GROUPS), min_size=1, unique=True))
    each = {"min_size": len(groups), "max_size": len(groups)}
    distribution = draw(some(["cascade", "fair", "custom"]))
    room = (
        {"waiting": draw(some([9, 2, 0]))}
        if draw(st.booleans())
        else {"places": draw(st.lists(some([2, 1, 0]), **each))}
    )
    return flow(
        groups,
        name,
        distribution=distribution,
        shares=draw(st.lists(some([1, 3, 0]), **each).filter(any)) if distribution == "custom" else None,
        cooldown=draw(some([0, 5])),
        max_wait=draw(some([NEVER, 30])),
        overflow_after=draw(some([NEVER, 7])),
        unstaffed_wait=draw(some([NEVER, 20, 3])),
        sticky=draw(some([1000, 0, 10])),
        sticky_wait=draw(some([8, 0])),
        sticky_only=draw(some([False, False, True])),
        priority=draw(some([0, 1])),
        skills=draw(some([(), (), SKILL])),
        relax=draw(some([(), ((6, ()),)])),
        **room,
    )


@st.composite
def plans(draw):
    agents = {
        name: agent(
            name,
            draw(some(["9", "10", "11"])),
            capacity=draw(some([1, 1, 2])),
            wrapup=draw(some([0, 4])),
            skills=draw(some([SKILL, ()])),
        )
        for name in draw(st.lists(some(AGENTS), min_size=2, unique=True))
    }
    members = st.lists(some(list(agents)), min_size=1, unique=True).map(tuple)
    groups = {
        name: GroupPlan(name, draw(members), draw(some(ONE_AT_A_TIME)), **draw(some([{}, TIERED]))) for name in GROUPS
    }
    return Plan(agents, groups, {name: draw(flows(name)) for name in FLOWS})


def with_a_call(*states):
    return precondition(lambda self: any(one.state in states and not one.gone for one in self.model.callers))


class CallCentre(RuleBasedStateMachine):
    model = None

    @initialize(plan=plans())
    def open(self, plan):
        self.model = Model(plan, NOON + 3570)
        self.engine = Engine(plan, self.model.now)
        self.late = []
        self.set_phones(plan.agents, DeviceState.IDLE)

    def tell(self, event):
        self.model.note_staffing()
        for command in self.engine.handle(event, self.model.wall):
            if isinstance(command, CallRecord) and command.result:
                self.model.callers[int(command.id)].results.append(command.result)
            elif isinstance(command, Ring | Hold | Finish):
                heard = {Ring: self.offered, Hold: self.held, Finish: self.finished}[type(command)]
                heard(self.model.callers[int(command.call)], command)

    def offered(self, caller, ring):
        model, name = self.model, ring.offers[0].agent
        assert model.free(name), "only a free agent gets an offer, and within their capacity"
        assert caller.state in ("asking", "waiting")
        ahead = [one for one in model.waiting() if model.may_take(name, one) and not self.is_stranded(one)]
        if caller.state == "asking" and not caller.stranded:
            assert not ahead, "a new call overtakes nobody"
        else:
            assert all(model.turn(caller) <= model.turn(one) for one in ahead), "the line is served in order"
        if Rule.STICKY in dict(ring.reason):
            assert name in (caller.awaits, model.sticky_agent(caller))
        else:
            self.check_choice(caller, ring)
            if model.plan.groups[ring.group].strategy == "equal":
                model.marks[caller.flow.id, ring.group, model.plan.groups[ring.group].member(name).tier] = (
                    int(model.plan.agents[name].number),
                    name,
                )
        model.count(caller, ring.group)
        assert ring.ticket.group == caller.group
        caller.state, caller.awaits = "offered", None
        caller.unacknowledged = replace(caller.claim, ticket=ring.ticket, rings=ring.offers[0].ring, agents=(name,))

    def check_choice(self, caller, ring):
        model = self.model
        self.leave_sticky(caller)
        allowed = model.takers(caller)
        order = sorted(model.distribution_order(caller), key=lambda group: group != caller.group)
        choices = [(group, model.strategy_choice(caller, group)) for group in order if group in allowed]
        untried = [choice for choice in choices if choice[1]]
        if untried:
            assert ring.group == untried[0][0]
            assert ring.offers[0].agent in untried[0][1]
        else:
            assert ring.group in allowed
            assert ring.offers[0].agent in caller.rung

    def leave_sticky(self, caller):
        ticket = caller.claim.ticket
        if caller.awaits or (ticket and ticket.stage == "sticky") or caller.was_sticky:
            caller.group, caller.awaits, caller.was_sticky = None, None, False

    def is_stranded(self, caller):
        """Its wait for a sticky agent ends at this very instant."""
        return caller.awaits and self.model.now >= caller.arrived + caller.flow.sticky_wait

    def held(self, caller, hold):
        reason = dict(hold.reason)
        if Rule.STICKY_BUSY in reason:
            caller.awaits = self.model.sticky_agent(caller)
            assert self.model.present(caller.awaits)
        else:
            self.leave_sticky(caller)
            if hold.ticket.group:
                self.model.count(caller, hold.ticket.group)
        caller.state, caller.claim = "waiting", replace(caller.claim, ticket=hold.ticket)

    def finished(self, caller, finish):
        assert caller.state not in ("ringing", "talking"), "a call outlasts its legs"
        if finish.result == "timeout":
            assert self.model.now >= caller.arrived + caller.flow.max_wait
        if finish.result == "unstaffed":
            assert self.model.is_deserted(caller)
        caller.state = "done"

    def pick(self, index, *states):
        callers = [one for one in self.model.callers if one.state in states and not one.gone]
        return callers[index % len(callers)]

    def set_phones(self, names, state):
        for name in names:
            if name in self.model.plan.agents:
                self.model.phones[name] = state
                self.tell(events.DeviceChanged(Device("pbx", name), state))

    @rule(
        number=some(FLOWS),
        identities=st.lists(some(["555", "556", None]), min_size=1, max_size=3),
        skills=some([(), (), SKILL]),
    )
    def calls_arrive(self, number, identities, skills):
        for identity in identities:
            self.time_passes(0.25)
            claim = Claim(str(len(self.model.callers)), Origin(number, identity, "pbx", skills=skills))
            self.model.callers.append(Caller(claim, self.model.plan.flows[number], self.model.now))
            self.tell(events.CallAsked(claim))

    def dial(self, caller):
        if caller.state == "offered":
            caller.state, caller.claim, caller.unacknowledged = "ringing", caller.unacknowledged, None
            self.tell(events.OfferDialled(caller.claim))

    def leg_ends(self, caller, outcome):
        claim, model = caller.claim, self.model
        rest = 0
        if caller.state == "talking":
            self.note_talk(caller)
            rest = self.engine.floor.agents[claim.agents[0]].plan.wrapup
        elif outcome.missed:
            rest = caller.flow.cooldown
        model.resting[claim.agents[0]] = max(model.resting[claim.agents[0]], model.now + rest)
        caller.state = "away"
        caller.rung.append(claim.agents[0])
        ended = events.OfferEnded(claim.offers[0], outcome)
        self.late += [events.OfferDialled(claim), events.OfferAnswered(claim.offers[0]), ended]
        return ended

    def note_talk(self, caller):
        if caller.flow.sticky and caller.claim.origin.identity:
            self.model.talked[caller.flow.id, caller.claim.origin.identity] = (caller.claim.agents[0], self.model.now)

    @with_a_call("offered", "ringing")
    @rule(index=st.integers(0, 9), briefly=st.booleans())
    def agent_answers(self, index, briefly):
        caller = self.pick(index, "offered", "ringing")
        self.dial(caller)
        caller.state = "talking"
        self.note_talk(caller)
        self.tell(events.OfferAnswered(caller.claim.offers[0]))
        if briefly:
            self.tell(self.leg_ends(caller, Outcome.TALKED))

    @with_a_call("offered", "ringing")
    @rule(index=st.integers(0, 9), heard_first_from=some(["ami", "agi", "ami alone"]))
    def ring_is_missed(self, index, heard_first_from):
        caller = self.pick(index, "offered", "ringing")
        self.dial(caller)
        ended = self.leg_ends(caller, Outcome.NO_ANSWER)
        if heard_first_from != "agi":
            self.tell(ended)
        if heard_first_from != "ami alone":
            self.ask(caller)

    def ask(self, caller):
        caller.state, caller.stranded = "asking", False
        self.tell(events.CallAsked(caller.claim))

    @with_a_call("away")
    @rule(index=st.integers(0, 9))
    def call_asks_again(self, index):
        self.ask(self.pick(index, "away"))

    @with_a_call("waiting", "offered")
    @rule(index=st.integers(0, 9))
    def request_breaks(self, index):
        caller = self.pick(index, "waiting", "offered")
        caller.was_sticky = (caller.unacknowledged or caller.claim).ticket.stage == "sticky"
        caller.claim = replace(caller.claim, ticket=(caller.unacknowledged or caller.claim).ticket)
        caller.state, caller.unacknowledged, caller.awaits = "away", None, None
        self.tell(events.RequestsDropped((caller.claim.call,)))

    @with_a_call("waiting", "offered", "ringing", "talking", "away")
    @rule(index=st.integers(0, 9), leg_lingers=st.booleans())
    def caller_hangs_up(self, index, leg_lingers):
        caller = self.pick(index, "waiting", "offered", "ringing", "talking", "away")
        caller.gone = True
        if caller.state in ("offered", "waiting"):
            caller.state = "away"
        self.late.append(events.CallerLeft(caller.claim.call))
        self.tell(self.late[-1])
        if not leg_lingers:
            self.lingering_legs_end()

    @rule()
    def lingering_legs_end(self):
        for caller in self.model.callers:
            if caller.gone and caller.state in ("ringing", "talking"):
                self.tell(self.leg_ends(caller, Outcome.CANCELLED))

    @precondition(lambda self: self.late)
    @rule(index=st.integers(0, 99))
    def an_event_comes_late(self, index):
        self.tell(self.late[index % len(self.late)])

    @rule(names=st.lists(some(AGENTS), min_size=1), state=some(DeviceState))
    def phones_change(self, names, state):
        self.set_phones(names, state)

    @rule(name=some(AGENTS), on=st.booleans())
    def agent_switches(self, name, on):
        (self.model.off.discard if on else self.model.off.add)(name)
        self.tell(events.Decided(SwitchRecord(name, on)))

    @rule(plan=plans())
    def file_is_reloaded(self, plan):
        model = self.model
        model.plan = plan
        model.phones = {name: state for name, state in model.phones.items() if name in plan.agents}
        for caller in model.callers:
            caller.flow = plan.flows[caller.flow.id]
            if caller.state == "waiting" and caller.awaits and caller.awaits != model.sticky_agent(caller):
                caller.state, caller.awaits, caller.stranded = "asking", None, True
        self.tell(events.Replanned(plan))
        self.set_phones(sorted(plan.agents.keys() - model.phones.keys()), DeviceState.IDLE)

    @rule(seconds=some([1, 4, 9, 25]))
    def time_passes(self, seconds):
        """The engine is woken only when it asked to be."""
        end = self.model.now + seconds
        while (deadline := self.engine.deadline - self.model.stepped) <= end:
            self.model.now = max(self.model.now, deadline)
            self.tell(events.TimePassed())
        self.model.now = end
        self.model.note_staffing()

    @rule(by=some([600, -600, 3600, -9 * 3600, 365 * 86400, -0.5]))
    def clock_is_stepped(self, by):
        self.tell(events.TimePassed())
        self.model.step_clock(by)
        self.engine.step_clock(by)
        self.tell(events.TimePassed())

    @invariant()
    def nobody_is_free_while_a_call_that_they_may_take_waits(self):
        for caller in self.model.waiting():
            assert not any(self.model.free(name) and self.model.may_take(name, caller) for name in AGENTS)

    @invariant()
    def nobody_waits_in_a_flow_that_has_been_unstaffed_for_them_for_long_enough(self):
        assert not any(self.model.is_deserted(one) for one in self.model.waiting() if not one.awaits)

    @invariant()
    def agents_are_held_exactly_while_they_have_a_leg(self):
        for name, held in self.engine.floor.agents.items():
            assert len(held.offers) == len(self.model.offers(name))
            assert held.free == self.model.free(name)

    @invariant()
    def every_request_is_answered_and_no_call_ends_twice(self):
        for caller in self.model.callers:
            assert caller.state != "asking"
            assert len(caller.results) == (caller.state == "done")

    def teardown(self):
        if self.model and not sys.exception():
            while any(one.state != "done" and not one.gone for one in self.model.callers):
                self.caller_hangs_up(0, leg_lingers=False)
            self.lingering_legs_end()
            assert [len(caller.results) for caller in self.model.callers] == [1] * len(self.model.callers)
            assert not self.engine.floor.calls


TestCallCentre = CallCentre.TestCase
TestCallCentre.settings = settings(
    max_examples=250,
    stateful_step_count=60,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],  # Shrinking a run of this length takes minutes.
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)
