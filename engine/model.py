"""The live things that the rules act on, and how they point at each other."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import Counter
from dataclasses import dataclass, field

from engine.claims import OfferId, Origin, Ticket
from engine.commands import CallRecord, OfferRecord, StateRecord, TallyRecord
from engine.plan import NEVER, AgentPlan, Device, FlowPlan, GroupPlan, Skills, StakePlan
from engine.reasons import Reason
from engine.strategies import Memo, Strategy
from engine.words import CallState, DeviceState, Outcome, Rest, Result, Stage

Turn = tuple[int, float, int, "Call"]
"""Sorts the highest priority first, then the earliest arrival."""


class Line(list[Turn]):
    """Calls in their order; the next is first."""

    __slots__ = ()

    def join(self, turn: Turn) -> None:
        insort(self, turn)

    def leave(self, turn: Turn) -> None:
        del self[bisect_left(self, turn)]

    def position(self, turn: Turn) -> int:
        return bisect_left(self, turn) + 1


@dataclass(eq=False, slots=True)
class Agent:
    plan: AgentPlan
    tally: TallyRecord
    listed: bool = False
    """In the current plan. One who was deleted stays known, since they may still be talking."""
    devices: tuple[Device, ...] = ()
    """Their own, or those of the desk at which they are logged in."""
    phone: DeviceState = DeviceState.UNREACHABLE
    offers: list[Offer] = field(default_factory=list)
    rest: Rest | None = None
    rest_until: float = 0
    unseen_talk: OfferId | None = None
    """Their latest talk, if nobody saw when it ended."""
    present: bool = False
    """ON and reachable, busy or not."""
    free: bool = False
    groups: dict[str, Group] = field(default_factory=dict)
    """Those that they have not stepped out of."""
    pools: dict[Pool, int] = field(default_factory=dict)
    """With the agent's position in that group's list."""
    line: Line = field(default_factory=Line)
    """Those who wait for this agent alone."""
    shown: StateRecord | None = None
    """Their state as it was last reported."""


@dataclass(eq=False, slots=True)
class Pool:
    """The agents of one tier of a group who have some skills, and the waiting calls that they may take."""

    group: Group
    tier: int
    strategy: Strategy
    present: int = 0
    line: Line = field(default_factory=Line)

    @property
    def free(self) -> bool:
        return bool(self.strategy.free)

    @property
    def name(self) -> str:
        """What its mark is kept under. Each tier goes round by itself."""
        return self.group.plan.id if self.tier == 1 else f"{self.group.plan.id}#{self.tier}"


@dataclass(eq=False, slots=True)
class Group:
    plan: GroupPlan
    present: int = 0
    on_duty: Counter[Skills] = field(default_factory=Counter)
    """How many of its present agents have each set of skills. A set that none of them has is left out."""
    stakes: list[Stake] = field(default_factory=list)
    pools: dict[Skills, list[Pool]] = field(default_factory=dict)
    """For each demand that calls have made, one pool for each tier, the lowest first."""
    memos: dict[Skills, dict[int, Memo]] = field(default_factory=dict)
    """What the pools' strategies keep across a reload."""


@dataclass(eq=False, slots=True)
class Stake:
    """A group's part in one flow."""

    plan: StakePlan
    flow: Flow
    group: Group
    placed: dict[Call, None] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Flow:
    plan: FlowPlan
    made_at: float
    stakes: list[Stake] = field(default_factory=list)
    waiting: dict[Call, None] = field(default_factory=dict)
    """The calls that take up its room."""
    unanswered: Line = field(default_factory=Line)
    """Ringing ones too: a caller's position does not jump about while those ahead of them ring."""
    pace: float | None = None
    """Seconds of waiting for each position, as lately seen."""
    missing_since: dict[Skills, float] = field(default_factory=dict)
    """Since when no agent with each set of skills has been on duty; NEVER while one is."""

    def stake_of(self, group: str | None) -> Stake | None:
        return next((stake for stake in self.stakes if stake.plan.group == group), None)


@dataclass(eq=False, slots=True, weakref_slot=True)
class Call:
    id: str
    origin: Origin
    flow: Flow
    arrived: float
    serial: int
    heard_at: float
    """When it last gave a sign of life."""
    turn: Turn = field(init=False)
    state: CallState = CallState.AWAY
    stage: Stage = Stage.NEW
    group: str | None = None
    counted: bool = False
    waited: bool = False
    callback: bool = False
    """It stands in for a caller who has hung up, so it waits whatever the flow's limits."""
    first_position: int = 0
    """0 until it has been let in."""
    rung: dict[str, None] = field(default_factory=dict)
    """The agents whom it has rung, the latest last."""
    tiers: dict[str, dict[Skills, int]] = field(default_factory=dict)
    """The highest that it reached in each group with each demand, where its skills relax."""
    rings: int = 0
    """How many of its rings are known to be over."""
    offers: list[Offer] = field(default_factory=list)
    """Of one ring. There are several only with `ring_all`."""
    rang_out_at: float | None = None
    talk: Offer | None = None
    picked_up_at: float | None = None
    """When somebody answered it from another phone than the one that rang. No agent is credited with that talk."""
    ending: str | None = None
    """Who ended that talk, and how."""
    awaits: Agent | None = None
    """The busy sticky agent for whom it is waiting."""
    lines: list[Line] = field(default_factory=list)
    key: str = ""
    """The key by which the caller wants to leave."""
    left: Result | None = None
    """The caller has gone; the call ends so, unless an offer turns out to have been answered."""
    has_gap: bool = False
    """Whether part of it happened while no router was watching."""
    end_unseen: bool = False
    """Whether it ended while no router was watching."""
    ticketed: bool = False
    """Whether the engine knows at least as much as the call's ticket."""
    dated: bool = False
    """Whether its arrival has been checked against its age on the PBX. Until then it may be by another clock."""

    def take_turn(self) -> None:
        """Once its flow and arrival are known, and while it stands in no line."""
        priority = self.flow.plan.priority_of(self.origin.identity, self.origin.priority)
        self.turn = -priority, self.arrived, self.serial, self
        if not self.is_answered:
            self.flow.unanswered.join(self.turn)

    @property
    def is_answered(self) -> bool:
        return self.talk is not None or self.picked_up_at is not None

    @property
    def priority(self) -> int:
        return -self.turn[0]

    @property
    def position(self) -> int:
        return self.flow.unanswered.position(self.turn)

    @property
    def timeout_at(self) -> float:
        return NEVER if self.callback else self.arrived + self.flow.plan.max_wait

    @property
    def ticket(self) -> Ticket:
        return Ticket(
            self.flow.plan.id,
            self.group,
            self.arrived,
            self.stage,
            self.counted,
            tuple(self.rung),
            self.first_position,
            self.waited,
            self.callback,
        )

    @property
    def record(self) -> CallRecord:
        flow = self.flow.plan
        return CallRecord(
            self.id,
            self.origin,
            flow.id,
            self.group,
            self.arrived,
            self.rings,
            self.first_position,
            flow.service_level,
            self.callback,
            answered_at=self.picked_up_at,
        )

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

    def record(
        self,
        ended_at: float | None = None,
        outcome: Outcome | None = None,
        ending: str | None = None,
        leg: str | None = None,
    ) -> OfferRecord:
        return OfferRecord(
            self.id, self.group, self.offered_at, self.reason, self.answered_at, ended_at, outcome, ending, leg
        )
