"""The call centre as it stands: who is free, which groups are staffed, and what has just changed."""

from collections import defaultdict

from engine.agenda import Agenda
from engine.commands import Command, CountRecord, MarkRecord, StickyRecord
from engine.distribution import hour_of
from engine.memory import Memory
from engine.model import Agent, Call, Flow, Group
from engine.plan import NEVER, AgentPlan, Device, Plan
from engine.words import DeviceState


class Floor:
    def __init__(self, now: float) -> None:
        self.now = now
        self.plan = Plan({}, {}, {})
        self.memory = Memory()
        self.agenda: Agenda[Agent | Call | Flow | Memory] = Agenda()
        self.out: list[Command] = []

        self.agents: dict[str, Agent] = {}
        self.groups: dict[str, Group] = {}
        self.flows: dict[str, Flow] = {}
        self.calls: dict[str, Call] = {}
        self.waiting = 0
        self.off: set[str] = set()
        self.devices: dict[Device, DeviceState] = {}
        self.watchers: defaultdict[Device, list[Agent]] = defaultdict(list)

        # Left for the dispatcher, which empties them before the engine returns.
        self.stirred: dict[Group | Agent, None] = {}
        """Groups and agents that may now be both free and waited for."""
        self.restaffed: dict[Group, None] = {}
        """Groups that gained their first present agent, or lost their last."""
        self.stranded: list[Call] = []
        """Calls whose sticky agent is no longer worth waiting for."""

    def agent(self, name: str) -> Agent:
        """Also one who is not in the plan, but whom a call is known to be ringing."""
        if name not in self.agents:
            self.agents[name] = Agent(AgentPlan(name, "0"))
        return self.agents[name]

    def counts(self, flow: Flow) -> dict[str, int]:
        return self.memory.counts(flow.plan.id, self.hour)

    @property
    def hour(self) -> float:
        return hour_of(self.now, self.plan.timezone)

    def remember(self, record: MarkRecord | CountRecord | StickyRecord) -> None:
        self.memory.keep(record)
        self.out.append(record)

    def switch(self, name: str, on: bool) -> None:
        (self.off.discard if on else self.off.add)(name)
        if name in self.agents:
            self.refresh(self.agents[name])

    def observe(self, device: Device, state: DeviceState) -> None:
        self.devices[device] = state
        for agent in self.watchers.get(device, ()):
            agent.phone = self.phone_state(agent.plan)
            self.refresh(agent)

    def phone_state(self, agent: AgentPlan) -> DeviceState:
        """Busy if any device is; otherwise idle if any can be rung. One never heard of cannot."""
        states = [self.devices.get(device) for device in agent.devices]
        if DeviceState.BUSY in states:
            return DeviceState.BUSY
        return DeviceState.IDLE if agent.unwatched or DeviceState.IDLE in states else DeviceState.UNREACHABLE

    def refresh(self, agent: Agent) -> None:
        """Work out whether the agent is free, after anything about them has changed."""
        plan = agent.plan
        present = agent.listed and plan.id not in self.off and agent.phone is not DeviceState.UNREACHABLE
        free = (
            present
            and agent.rest is None
            and len(agent.offers) < plan.capacity
            and (plan.capacity > 1 or agent.phone is DeviceState.IDLE)
        )
        if present != agent.present:
            agent.present = present
            for group, _ in agent.memberships.values():
                group.present += 1 if present else -1
                if group.present == (1 if present else 0):
                    self.restaffed[group] = None
            if not present:
                self.stranded += [turn[-1] for turn in agent.line]
        if free != agent.free:
            agent.free = free
            for group, rank in agent.memberships.values():
                if free:
                    group.strategy.add(rank)
                    self.stirred[group] = None
                else:
                    group.strategy.remove(rank)
            if free and agent.line:
                self.stirred[agent] = None

    def check_staffing(self, flow: Flow) -> None:
        staffed = any(stake.group.present for stake in flow.stakes)
        flow.unstaffed_since = NEVER if staffed else min(flow.unstaffed_since, self.now)
        self.agenda.set(flow, flow.deserted_at)
