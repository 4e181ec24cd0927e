"""The routing rules once more, as slowly and plainly as they can be put. It shares no logic with the engine."""

from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction

from engine.claims import Claim
from engine.plan import FlowPlan
from engine.words import DeviceState


@dataclass(eq=False)
class Caller:
    claim: Claim
    flow: FlowPlan
    arrived: float
    state: str = "asking"  # or waiting, offered, ringing, talking, away, done
    group: str | None = None
    counted: bool = False
    rung: list = field(default_factory=list)
    awaits: str | None = None
    was_sticky: bool = False
    stranded: bool = False
    gone: bool = False
    unacknowledged: Claim | None = None
    results: list = field(default_factory=list)


class Model:
    def __init__(self, plan, now):
        self.plan = plan
        self.now = now
        """No step of the clock changes this, so no step changes the length of anything."""
        self.stepped = 0
        self.off = set()
        self.phones = {}
        self.resting = Counter()
        self.callers = []
        self.marks = {}
        self.counts = Counter()
        self.talked = {}
        self.began = now
        self.last_staffed = {}

    @property
    def wall(self):
        return self.now + self.stepped

    def step_clock(self, by):
        """The counts of the hour that was under way become those of the hour that the clock now shows."""
        counts = {key[:2]: calls for key, calls in self.counts.items() if key[2] == self.wall // 3600}
        self.stepped += by
        self.counts = Counter({(*key, self.wall // 3600): calls for key, calls in counts.items()})

    def present(self, agent):
        reachable = self.phones.get(agent, DeviceState.UNREACHABLE) is not DeviceState.UNREACHABLE
        return agent in self.plan.agents and agent not in self.off and reachable

    def offers(self, agent):
        return [
            one for one in self.callers if one.state in ("offered", "ringing", "talking") and self.agent(one) == agent
        ]

    def agent(self, caller):
        return (caller.unacknowledged or caller.claim).agents[0]

    def free(self, agent):
        if not self.present(agent) or self.now < self.resting[agent]:
            return False
        capacity = self.plan.agents[agent].capacity
        return len(self.offers(agent)) < capacity and (capacity > 1 or self.phones[agent] is DeviceState.IDLE)

    def members(self, group):
        return self.plan.groups[group].agents

    def groups_of(self, caller):
        return [stake.group for stake in caller.flow.stakes]

    def takers(self, caller):
        """The groups that may take a waiting call."""
        bound = (
            caller.flow.waiting is None
            and caller.group in self.groups_of(caller)
            and not caller.rung
            and self.now < caller.arrived + caller.flow.overflow_after
            and any(self.present(one) and self.skilled(one, caller) for one in self.members(caller.group))
        )
        return [caller.group] if bound else self.groups_of(caller)

    def skilled(self, agent, caller):
        relaxed = any(self.now >= caller.arrived + after for after, _ in caller.flow.relax)
        return relaxed or not self.asks_for_a_skill(caller) or bool(self.plan.agents[agent].skills)

    def asks_for_a_skill(self, caller):
        return bool(caller.flow.skills or caller.claim.origin.skills)

    def is_staffed(self, flow, with_the_skill):
        members = (one for stake in flow.stakes for one in self.members(stake.group))
        return any(self.present(one) and (self.plan.agents[one].skills or not with_the_skill) for one in members)

    def note_staffing(self):
        """Whenever time has passed, and after every change."""
        for flow in self.plan.flows.values():
            for with_the_skill in (False, True):
                if self.is_staffed(flow, with_the_skill):
                    self.last_staffed[flow.id, with_the_skill] = self.now

    def is_deserted(self, caller):
        """Nobody on duty could take the call, even when it has relaxed, and that has been so for long enough."""
        flow, with_the_skill = caller.flow, self.asks_for_a_skill(caller) and not caller.flow.relax
        since = self.last_staffed.get((flow.id, with_the_skill), self.began)
        return not self.is_staffed(flow, with_the_skill) and self.now >= since + flow.unstaffed_wait

    def tiers(self, caller, group):
        """The skilled agents of each tier that has joined."""
        plan = self.plan.groups[group]
        first, second = (
            [one for one in plan.agents if plan.member(one).tier == tier and self.skilled(one, caller)]
            for tier in (1, 2)
        )
        joined = self.now >= caller.arrived + plan.tiers.get(2, 0) or not any(map(self.present, first))
        return [first, second] if joined else [first]

    def may_take(self, agent, caller):
        if caller.awaits:
            return agent == caller.awaits
        return any(agent in tier for group in self.takers(caller) for tier in self.tiers(caller, group))

    def waiting(self):
        return [one for one in self.callers if one.state == "waiting"]

    def turn(self, caller):
        return -caller.flow.priority, caller.arrived

    def sticky_agent(self, caller):
        agent, when = self.talked.get((caller.flow.id, caller.claim.origin.identity), (None, 0))
        in_flow = any(agent in self.members(group) for group in self.groups_of(caller)) and self.skilled(agent, caller)
        return agent if in_flow and caller.flow.sticky and self.now - when <= caller.flow.sticky else None

    def strategy_choice(self, caller, group):
        """The agents of whom the strategy may choose any, in the lowest tier that has some."""
        free = [
            [one for one in tier if self.free(one) and one not in caller.rung] for tier in self.tiers(caller, group)
        ]
        untried = next(filter(None, free), [])
        if self.plan.groups[group].strategy == "equal":
            ring = sorted((int(self.plan.agents[one].number), one) for one in untried)
            mark = self.marks.get((caller.flow.id, group, 1 if free[0] else 2), (-1, ""))
            untried = [one for _, one in [place for place in ring if place > mark] + ring]
        return untried[:1] if self.plan.groups[group].strategy in ("equal", "in_order") else untried

    def distribution_order(self, caller):
        flow = caller.flow
        if flow.distribution == "cascade":
            return self.groups_of(caller)
        had = {group: self.counts[flow.id, group, self.wall // 3600] for group in self.groups_of(caller)}
        shares = {stake.group: Fraction(stake.weight, sum(one.weight for one in flow.stakes)) for stake in flow.stakes}
        fresh = [group for group in had if not had[group]]
        behind = sorted(
            set(had) - set(fresh), key=lambda g: (Fraction(had[g], sum(had.values())) - shares[g], list(had).index(g))
        )
        return sorted(fresh + behind, key=lambda group: shares[group] == 0)

    def count(self, caller, group):
        caller.group = caller.group or group
        if not caller.counted:
            caller.counted = True
            self.counts[caller.flow.id, group, self.wall // 3600] += 1
