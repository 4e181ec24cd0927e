"""The live things that the rules act on, and how they point at each other."""

from __future__ import annotations

from bisect import bisect_left, insort
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.commands import CallRecord, OfferRecord
from engine.events import OfferId, Origin, Ticket
from engine.plan import NEVER, AgentPlan, FlowPlan, GroupPlan, StakePlan
from engine.reasons import Reason
from engine.strategies import Rank, Strategy
from engine.words import CallState, DeviceState, Rest, Result, Stage

Turn = tuple[int, float, int, "Call"]
"""Sorts the highest priority first, then the earliest arrival."""


class Line(list[Turn]):
    """The waiting calls that one group, or one sticky agent, may take; the next is first."""

    __slots__ = ()

    def join(self, turn: Turn) -> None:
        insort(self, turn)

    def leave(self, turn: Turn) -> None:
        del self[bisect_left(self, turn)]


@dataclass(eq=False, slots=True)
class Agent:
    plan: AgentPlan
    listed: bool = False
    """In the current plan. One who was deleted stays known, since they may still be talking."""
    phone: DeviceState = DeviceState.UNREACHABLE
    offers: list[Offer] = field(default_factory=list)
    rest: Rest | None = None
    rest_until: float = 0
    present: bool = False
    """ON and reachable, busy or not."""
    free: bool = False
    memberships: dict[str, Membership] = field(default_factory=dict)
    line: Line = field(default_factory=Line)


class Membership(NamedTuple):
    group: Group
    rank: Rank


@dataclass(eq=False, slots=True)
class Group:
    plan: GroupPlan
    strategy: Strategy
    present: int = 0
    stakes: list[Stake] = field(default_factory=list)
    line: Line = field(default_factory=Line)

    @property
    def free(self) -> bool:
        return bool(self.strategy.free)


@dataclass(eq=False, slots=True)
class Stake:
    """A group's part in one flow."""

    plan: StakePlan
    flow: Flow
    group: Group
    placed: dict[Call, None] = field(default_factory=dict)

    @property
    def open(self) -> bool:
        return self.group.free or len(self.placed) < self.plan.places


@dataclass(eq=False, slots=True)
class Flow:
    plan: FlowPlan
    stakes: list[Stake] = field(default_factory=list)
    waiting: dict[Call, None] = field(default_factory=dict)
    """The calls that take up its room."""
    unstaffed_since: float = NEVER

    @property
    def deserted_at(self) -> float:
        return self.unstaffed_since + self.plan.unstaffed_wait

    def stake_of(self, group: str | None) -> Stake | None:
        return next((stake for stake in self.stakes if stake.plan.group == group), None)


@dataclass(eq=False, slots=True)
class Call:
    id: str
    origin: Origin
    flow: Flow
    arrived: float
    serial: int
    heard_at: float
    """When it last gave a sign of life."""
    state: CallState = CallState.AWAY
    stage: Stage = Stage.NEW
    group: str | None = None
    counted: bool = False
    rung: dict[str, None] = field(default_factory=dict)
    """The agents whom it has rung, the latest last."""
    rings: int = 0
    """How many of its rings are known to be over."""
    offer: Offer | None = None
    awaits: Agent | None = None
    """The busy sticky agent for whom it is waiting."""
    lines: list[Line] = field(default_factory=list)
    left: Result | None = None
    """The caller has gone; the call ends so, unless its offer turns out to have been answered."""
    ticketed: bool = False
    """Whether the engine knows at least as much as the call's ticket."""

    @property
    def turn(self) -> Turn:
        return -self.flow.plan.priority, self.arrived, self.serial, self

    @property
    def timeout_at(self) -> float:
        return self.arrived + self.flow.plan.max_wait

    @property
    def ticket(self) -> Ticket:
        return Ticket(self.flow.plan.id, self.group, self.arrived, self.stage, self.counted, tuple(self.rung))

    @property
    def record(self) -> CallRecord:
        return CallRecord(self.id, self.origin, self.flow.plan.id, self.group, self.arrived, self.rings)

    def note_rung(self, agent: str) -> None:
        self.rung.pop(agent, None)
        self.rung[agent] = None


@dataclass(eq=False, slots=True)
class Offer:
    id: OfferId
    call: Call
    agent: Agent
    group: str | None
    offered_at: float
    reason: Reason
    dialled: bool = False
    answered_at: float | None = None

    @property
    def record(self) -> OfferRecord:
        return OfferRecord(self.id, self.group, self.offered_at, self.reason, self.answered_at)
