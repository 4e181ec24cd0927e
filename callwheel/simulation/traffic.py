"""The calls of a simulation, and how the agents treat their phones."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from random import Random
from statistics import fmean
from typing import NamedTuple

from callwheel.problem import Problem
from callwheel.show import clock
from engine.claims import Origin
from engine.plan import NEVER
from engine.words import Result

HOUR = 3600
MOST_CALLS = 2_000_000
LEAVING = Result.ABANDONED, Result.KEY

Onward = Mapping[tuple[str | None, str], str]
"""The flow to which a flow sends the calls that end with a result."""


class Visit(NamedTuple):
    """One call as its caller would have it, whichever file routes it."""

    at: float
    origin: Origin
    flow: str
    """For a file that does not know its number."""
    talk: float
    patience: float
    pickup: float
    """How long the agent who answers lets it ring."""
    leaves_as: Result = Result.ABANDONED


class Seen(NamedTuple):
    """One call as a record has it."""

    at: float
    origin: Origin
    flow: str
    wait: float
    left: Result | None = None
    """How the caller ended the wait, if they did."""
    talk: float | None = None
    pickup: float | None = None


class Habit(NamedTuple):
    """The shares of their rings that an agent answers and refuses. The rest ring out."""

    answers: float = 1
    refuses: float = 0


class Duty(Enum):
    ON = auto()
    OFF = auto()
    BUSY = auto()
    """On a call that was not routed."""
    ABSENT = auto()
    """ON, but away from the phone. Whether that pauses them is up to the file."""


class Shift(NamedTuple):
    at: float
    agent: str
    duty: Duty
    away: frozenset[str] = frozenset()
    """The groups in which they are OFF."""


@dataclass
class Traffic:
    source: str
    start: float
    end: float
    calls: float
    """In each run, on average."""
    visits: Callable[[Random], list[Visit]]
    """In order of arrival. What is not known is drawn anew for each run."""
    habits: Mapping[str, Habit] = field(default_factory=dict)
    usual: Habit = field(default_factory=Habit)
    shifts: Sequence[Shift] = ()
    """In order. An agent is ON until one says otherwise."""
    assumed: list[str] = field(default_factory=list)
    """Of the callers."""
    assumed_of_agents: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    rates: Mapping[int, float] = field(default_factory=dict)
    """Calls in each hour of the day, where that is stated and need not be counted."""
    pickups: Sequence[float] = ()
    """To draw from for a call's later rings."""
    period: tuple[float, float] = (-NEVER, NEVER)
    """That the record covers."""


def check_count(source: str, calls: float, more: str = "") -> None:
    if calls < 1:
        raise Problem(f"{source} has no calls{more}")
    if calls > MOST_CALLS:
        raise Problem(f"{source} has {calls:,.0f} calls, and a simulation takes at most {MOST_CALLS:,}")


def drawn(dice: Random, mean: float) -> float:
    return mean if mean == NEVER else dice.expovariate(1 / mean)


def from_records(
    source: str, period: tuple[float, float], seen: list[Seen], rings: Mapping[str, Counter[str]], shifts: list[Shift]
) -> Traffic:
    """`rings` counts each agent's as answered, refused or missed."""
    talks = [one.talk for one in seen if one.talk is not None]
    if not talks:
        raise Problem(f"{source} has no call that was answered, so there is nothing to tell a talk's length by")
    seen.sort(key=lambda one: one.at)
    pickups = [one.pickup for one in seen if one.pickup is not None] or [0.0]
    gave_up = sum(one.left is Result.ABANDONED for one in seen)
    patience = max(1.0, sum(one.wait for one in seen) / gave_up) if gave_up else NEVER

    def visits(dice: Random) -> list[Visit]:
        return [
            Visit(
                at,
                origin,
                flow,
                dice.choice(talks) if talk is None else talk,
                wait if left else wait + drawn(dice, patience),
                dice.choice(pickups) if pickup is None else pickup,
                left or Result.ABANDONED,
            )
            for at, origin, flow, wait, left, talk, pickup in seen
        ]

    def habit(counts: Counter[str]) -> Habit:
        return Habit(counts["answered"] / counts.total(), counts["refused"] / counts.total()) if counts else Habit()

    usual = habit(sum(rings.values(), Counter()))
    assumed = [
        f"A call with no talk on record ({len(seen) - len(talks):,} of {len(seen):,}) gets one drawn from the others, "
        f"which average {clock(fmean(talks))}."
    ] * (len(talks) < len(seen))
    assumed += [
        f"A caller who did not give up would have waited {clock(patience)} more, on average: "
        f"that is all of the waiting, divided by the {gave_up:,} who gave up."
        if gave_up
        else "Nobody gave up on record, so nobody does here.",
    ]
    return Traffic(
        source,
        seen[0].at,
        seen[-1].at + 1,
        len(seen),
        visits,
        habits={agent: habit(counts) for agent, counts in rings.items() if counts},
        usual=usual,
        shifts=sorted(shifts, key=lambda shift: shift.at),
        assumed=assumed,
        assumed_of_agents=[
            f"Each agent answers the share of their rings that they did; one with none on record, {usual.answers:.0%}."
        ],
        pickups=pickups,
        period=period,
    )
