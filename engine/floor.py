"""The call centre as it stands: who is free, which groups are staffed, and what has just changed."""

from collections import defaultdict
from datetime import datetime

from engine.agenda import Agenda
from engine.commands import (
    Command,
    CountRecord,
    LoginRecord,
    MarkRecord,
    OverrideRecord,
    StickyRecord,
    SwitchRecord,
    TallyRecord,
)
from engine.distribution import hour_of
from engine.memory import Memory
from engine.model import Agent, Call, Flow, Group, Offer, Pool
from engine.plan import NEVER, AgentPlan, Device, Plan, Skills
from engine.strategies import STRATEGIES, THROWS
from engine.words import DeviceState

MOST_DEMANDS = 32
"""For each group. Past this, the pools that nobody waits for are dropped, since every event pays for each."""

Subject = Agent | Call | Flow | Memory | SwitchRecord | OverrideRecord


class Floor:
    def __init__(self, now: float) -> None:
        self.now = self._born = now
        self.plan = Plan({}, {}, {})
        self.read_the_clock()
        self.memory = Memory()
        self.agenda: Agenda[Subject] = Agenda()
        self.out: list[Command] = []

        self.agents: dict[str, Agent] = {}
        self.groups: dict[str, Group] = {}
        self.flows: dict[str, Flow] = {}
        self.calls: dict[str, Call] = {}
        self.waiting = 0
        self.off: dict[str, SwitchRecord] = {}
        self.away: dict[str, set[str]] = {}
        """The groups in which each agent is OFF."""
        self.logins: dict[str, LoginRecord] = {}
        self.sitting: dict[str, Agent] = {}
        """By desk."""
        self.overrides: dict[str, OverrideRecord] = {}
        self.closed_since: dict[str, float] = {}
        self.ahead_of_pbx: dict[str, float] = {}
        """Seconds by which our clock is ahead of each PBX's."""
        self.callback_offers: dict[Offer, str] = {}
        """The live offers of callbacks, each with its customer's number."""
        self.engaged_customers: set[str] = set()
        """Numbers that may still be on the line of a callback."""
        self.held_back: dict[Call, None] = {}
        """Callbacks that wait in no line, because their customer is being called back for another."""
        self.devices: dict[Device, DeviceState] = {}
        self.watchers: defaultdict[Device, list[Agent]] = defaultdict(list)

        self.touched: dict[Agent, None] = {}
        """Those whose state may have changed since `Presence` last looked."""

        # Left for the dispatcher, which empties them before the engine returns.
        self.stirred: dict[Pool | Agent, None] = {}
        """Pools and agents that may now be both free and waited for."""
        self.restaffed: dict[Group | Pool, None] = {}
        """Those that gained their first present agent, or lost their last."""
        self.reskilled: dict[tuple[Group, Skills], None] = {}
        """The same, for a group's agents with one set of skills."""
        self.stranded: list[Call] = []
        """Calls whose sticky agent is no longer worth waiting for."""

    def agent(self, name: str) -> Agent:
        """Also one who is not in the plan, but whom a call is known to be ringing."""
        if name not in self.agents:
            self.agents[name] = Agent(AgentPlan(name, "0"), TallyRecord(name))
        return self.agents[name]

    def counts(self, flow: Flow) -> dict[str, int]:
        return self.memory.counts(flow.plan.id, self.hour)

    def read_the_clock(self) -> None:
        """Whenever `now` has reached `clock_good_until`, and when the time zone may have changed."""
        self.hour = hour_of(self.now, self.plan.timezone)
        self.day = datetime.fromtimestamp(self.now, self.plan.timezone).toordinal()
        self.clock_good_until = (self.now // 60 + 1) * 60

    def shuts_out(self, hours: str | None, call: Call) -> bool:
        return hours in self.closed_since and call.arrived >= self.closed_since[hours]

    def all_shut_out(self, call: Call) -> bool:
        return all(self.shuts_out(stake.group.plan.hours, call) for stake in call.flow.stakes)

    def is_held_back(self, call: Call) -> bool:
        if not call.callback:
            return False
        return call.origin.identity in self.engaged_customers or call.origin.identity in self.callback_offers.values()

    def may_take(self, group: Group, call: Call) -> bool:
        """A call that the hunt or an override let in is served, even if by the hours nobody should have."""
        if self.is_held_back(call):
            return False
        return not self.shuts_out(group.plan.hours, call) or group.plan.id == call.group or self.all_shut_out(call)

    def remember(self, record: MarkRecord | CountRecord | StickyRecord) -> None:
        self.memory.keep(record)
        self.out.append(record)

    def switch(self, switch: SwitchRecord) -> None:
        name = switch.agent
        was = self.off.pop(name, None)
        if was:
            self.agenda.set(was, NEVER)
        if not switch.is_on:
            self.off[name] = switch
            self.agenda.set(switch, switch.until or NEVER)
        if was != self.off.get(name):
            self.out.append(switch)
        if agent := self.agents.get(name):
            if was and switch.is_on and agent.tally.misses:
                self.retally(agent, agent.tally._replace(misses=0))
            self.refresh(agent)

    def observe(self, device: Device, state: DeviceState) -> None:
        self.devices[device] = state
        for agent in self.watchers.get(device, ()):
            agent.phone = self.phone_state(agent)
            self.refresh(agent)

    def phone_state(self, agent: Agent) -> DeviceState:
        """Busy if any device is; otherwise idle if any can be rung. One never heard of cannot."""
        states = [self.devices.get(device) for device in agent.devices]
        if DeviceState.BUSY in states:
            return DeviceState.BUSY
        return DeviceState.IDLE if agent.plan.unwatched or DeviceState.IDLE in states else DeviceState.UNREACHABLE

    def refresh(self, agent: Agent) -> None:
        """Work out whether the agent is free, after anything about them has changed."""
        plan = agent.plan
        self.touched[agent] = None
        present = agent.listed and plan.id not in self.off and agent.phone is not DeviceState.UNREACHABLE
        free = (
            present
            and agent.rest is None
            and len(agent.offers) < plan.capacity
            and (plan.capacity > 1 or agent.phone is DeviceState.IDLE)
        )
        if present != agent.present:
            agent.present = present
            self._count_presence(agent, 1 if present else -1)
            if not present:
                self.stranded += [turn[-1] for turn in agent.line]
        self._set_free(agent, free)

    def _count_presence(self, agent: Agent, change: int) -> None:
        skills, first_or_last = agent.plan.skills, max(change, 0)
        for group in agent.groups.values():
            group.on_duty[skills] += change
            if group.on_duty[skills] == first_or_last:
                self.reskilled[group, skills] = None
            if not group.on_duty[skills]:
                del group.on_duty[skills]
        teams: list[Group | Pool] = [*agent.groups.values(), *agent.pools]
        for team in teams:
            team.present += change
            if team.present == first_or_last:
                self.restaffed[team] = None

    def _set_free(self, agent: Agent, free: bool) -> None:
        if free != agent.free:
            agent.free = free
            for pool, listed in agent.pools.items():
                if free:
                    pool.strategy.add(agent.plan, listed, agent.tally)
                    self.stirred[pool] = None
                else:
                    pool.strategy.remove(agent.plan.id)
            if free and agent.line:
                self.stirred[agent] = None

    def retally(self, agent: Agent, tally: TallyRecord) -> None:
        """Strategies rank by the tally, so a free agent steps out and in again."""
        self._set_free(agent, False)
        agent.tally = tally
        self.out.append(tally)
        self.refresh(agent)

    def pools(self, group: Group, needs: Skills) -> list[Pool]:
        """Gathered when a call first makes this demand, and kept up from then on."""
        if needs not in group.pools:
            if len(group.pools) >= MOST_DEMANDS:
                self._drop_idle_pools(group)
            plan, memos = group.plan, group.memos.setdefault(needs, {})
            strategy = STRATEGIES[plan.strategy]
            pools = {
                tier: Pool(group, tier, strategy(plan, memos.setdefault(tier, {THROWS: self._born})))
                for tier in sorted(plan.tiers)
            }
            for listed, name in enumerate(plan.agents):
                agent, pool = self.agents[name], pools[plan.member(name).tier]
                if plan.id in agent.groups and agent.plan.has(needs):
                    agent.pools[pool] = listed
                    pool.present += agent.present
                    if agent.free:
                        pool.strategy.add(agent.plan, listed, agent.tally)
            group.pools[needs] = list(pools.values())
        return group.pools[needs]

    def _drop_idle_pools(self, group: Group) -> None:
        for needs, pools in list(group.pools.items()):
            if needs and not any(pool.line for pool in pools):
                del group.pools[needs], group.memos[needs]
                for name in group.plan.agents:
                    for pool in pools:
                        self.agents[name].pools.pop(pool, None)
