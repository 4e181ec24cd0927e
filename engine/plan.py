"""What the admin has decided: agents, groups and flows. Times are seconds; `NEVER` is no limit."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from enum import StrEnum
from math import inf
from typing import NamedTuple

from engine.hours import Schedule

NEVER = inf

Skills = tuple[tuple[str, int], ...]
"""Names with their levels, sorted."""


def covers(skills: Skills, needs: Skills) -> bool:
    return not needs or all(dict(skills).get(skill, 0) >= level for skill, level in needs)


class Device(NamedTuple):
    """Something on one PBX whose state tells whether an agent's phone is in use."""

    pbx: str
    name: str


class Distribution(StrEnum):
    CASCADE = "cascade"
    FAIR = "fair"
    CUSTOM = "custom"


@dataclass(frozen=True, slots=True)
class AgentPlan:
    id: str
    number: str
    devices: tuple[Device, ...] = ()
    unwatched: bool = False
    """Some phone of theirs has no device to watch, so they always count as reachable."""
    capacity: int = 1
    wrapup: float = 0
    ring: float | None = None
    skills: Skills = ()
    hotdesk: bool = False
    sticky: bool = True
    """Whether callers stick to them."""

    def has(self, needs: Skills) -> bool:
        return covers(self.skills, needs)


class MemberPlan(NamedTuple):
    """An agent's part in one group."""

    tier: int = 1
    weight: int = 1


ORDINARY = MemberPlan()


@dataclass(frozen=True, slots=True)
class GroupPlan:
    id: str
    agents: tuple[str, ...]
    strategy: str = "equal"
    ring: float | None = None
    members: Mapping[str, MemberPlan] = field(default_factory=dict)
    """Those who are not ordinary."""
    tiers: Mapping[int, float] = field(default_factory=lambda: {1: 0})
    """The wait after which each tier joins."""
    at_once: int = 50
    """The most that `ring_all` rings."""
    hours: str | None = None

    def member(self, agent: str) -> MemberPlan:
        return self.members.get(agent, ORDINARY)


@dataclass(frozen=True, slots=True)
class StakePlan:
    """A group's part in one flow."""

    group: str
    weight: int = 1
    """Its share, as a whole number so that the arithmetic is exact."""
    places: float = 0


@dataclass(frozen=True, slots=True)
class FlowPlan:
    id: str
    stakes: tuple[StakePlan, ...]
    distribution: Distribution = Distribution.CASCADE
    ring: float = 20
    cooldown: float = 5
    waiting: float | None = 100
    """The length of the shared line, or None where callers wait in the groups' places."""
    max_wait: float = 300
    overflow_after: float = NEVER
    unstaffed_wait: float = 60
    sticky: float = 0
    sticky_wait: float = 0
    sticky_only: bool = False
    priority: int = 0
    priority_callers: Mapping[str, int] = field(default_factory=dict)
    skills: Skills = ()
    relax: tuple[tuple[float, Skills], ...] = ()
    """After each wait, the most that a call may still ask."""
    pause_after: float = NEVER
    """Missed rings in a row."""
    pause_for: float = NEVER
    hours: str | None = None
    sticky_pool: str | None = None
    sticky_outgoing: bool = False
    service_level: float = 20

    @property
    def sticky_book(self) -> str:
        """What its sticky callers are kept under."""
        return f"pool:{self.sticky_pool}" if self.sticky_pool else self.id

    @property
    def sticky_books(self) -> tuple[str, str]:
        """Where they are looked for: a flow that joins a pool still has the pairs that it had before."""
        return self.sticky_book, self.id

    def priority_of(self, caller: str | None, asked_for: int | None) -> int:
        return self.priority_callers.get(caller or "", self.priority) if asked_for is None else asked_for

    @property
    def has_room(self) -> bool:
        return bool(self.waiting) or any(stake.places for stake in self.stakes)


class Range(NamedTuple):
    length: int
    first: str
    last: str
    flow: str
    label: str = ""


@dataclass(frozen=True, slots=True)
class Plan:
    agents: Mapping[str, AgentPlan]
    groups: Mapping[str, GroupPlan]
    flows: Mapping[str, FlowPlan]
    numbers: Mapping[str, str] = field(default_factory=dict)
    """The flow of each number, in the one spelling that calls also arrive with."""
    timezone: tzinfo = UTC
    ranges: tuple[Range, ...] = ()
    """Sorted. They do not overlap."""
    schedules: Mapping[str, Schedule] = field(default_factory=dict)
    desks: Mapping[str, tuple[Device, ...]] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    """Of single numbers."""

    def label_of(self, number: str) -> str:
        if number in self.labels:
            return self.labels[number]
        return found.label if (found := self.range_of(number)) else ""

    def range_of(self, number: str) -> Range | None:
        before = bisect_right(self.ranges, (len(number), number), key=lambda one: (one.length, one.first))
        found = self.ranges[before - 1] if before and number.lstrip("+").isdecimal() else None
        return found if found and found.length == len(number) and number <= found.last else None

    def is_flow_id(self, dialled: str) -> bool:
        """And not also one of the site's numbers."""
        return dialled in self.flows and dialled not in self.numbers

    def flow_of(self, dialled: str) -> str | None:
        """The flow that a number, or a flow's own name, stands for."""
        if flow := self.numbers.get(dialled) or (dialled if dialled in self.flows else None):
            return flow
        return found.flow if (found := self.range_of(dialled)) else None
