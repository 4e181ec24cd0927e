"""The fewest agents with whom each hour of the day meets a service level."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import cache
from itertools import cycle, islice
from math import ceil
from random import Random
from statistics import fmean

from callwheel import shapes
from callwheel.config.site import Site
from callwheel.problem import Problem
from callwheel.simulation.jobs import Job, Spread
from callwheel.simulation.run import Run
from callwheel.simulation.stated import arrivals
from callwheel.simulation.traffic import HOUR, Traffic, Visit
from engine.claims import Origin
from engine.plan import NEVER, Plan

CALLS = 10_000
"""For each trial of a number of agents."""
WARM_UP = 5
"""Talks' lengths, before which nothing is counted."""
LEAST_SEEN = 900
"""Seconds. A smaller part of an hour would give a wild rate."""


def read_target(text: str) -> tuple[float, float]:
    match = re.fullmatch(r"([0-9]{1,2}(?:\.[0-9]+)?)%?/([0-9]{1,4})s?", text.replace(" ", ""))
    if not match or not float(match[1]):
        raise Problem(
            f"--staff-for: {text!r} will not do: write 80/20 for 80% within 20 s, with a share above 0 and below 100"
        )
    return float(match[1]), float(match[2])


def _line_up(plan: Plan, flows: set[str]) -> list[str]:
    """The agents whom these flows ring, ordered so that any number from the start has each kind in proportion."""
    kinds = defaultdict(list)
    groups = {stake.group: plan.groups[stake.group] for flow in sorted(flows) for stake in plan.flows[flow].stakes}
    parts = defaultdict(list)
    for group in groups.values():
        for name in group.agents:
            parts[name].append((group.id, group.member(name).tier))
    for name, memberships in parts.items():
        kinds[plan.agents[name].skills, *memberships].append(name)
    return [
        name for _, name in sorted((at / len(alike), name) for alike in kinds.values() for at, name in enumerate(alike))
    ]


def _staffed(plan: Plan, line_up: list[str], size: int, within: float) -> Plan:
    """With copies of the file's agents, and always open."""
    models = {str(serial): name for serial, name in enumerate(islice(cycle(line_up), size))}
    groups = {}
    for name, group in plan.groups.items():
        listed = set(group.agents)
        members = {copy: group.member(model) for copy, model in models.items() if model in listed}
        groups[name] = replace(group, agents=tuple(members), members=members, hours=None)
    return replace(
        plan,
        agents={copy: replace(plan.agents[model], id=copy, number=copy) for copy, model in models.items()},
        groups=groups,
        flows={
            name: replace(flow, service_level=within, hours=None, pause_after=NEVER)
            for name, flow in plan.flows.items()
        },
        schedules={},
    )


def _fewest(meets: Callable[[int], bool], guess: int, most: int) -> int | None:
    """In widening steps from the guess, and then by halves."""
    low, high, step = guess - 1, guess, 1
    while not meets(high):
        if high >= most:
            return None
        low, high, step = high, min(most, high + step), 2 * step
    while low and meets(low):
        low, high, step = max(0, low - step), low, 2 * step
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if meets(middle) else (middle, high)
    return high


def _staff_an_hour(
    plan: Plan, traffic: Traffic, hour: int, like: list[Visit], rate: float, target: tuple[float, float], seed: int
) -> shapes.HourStaffed:
    dice, work = Random(seed), fmean(visit.talk + visit.pickup for visit in like)
    start, length = traffic.start, WARM_UP * work + max(CALLS / rate * HOUR, WARM_UP * work)
    visits = [dice.choice(like)._replace(at=at) for at in arrivals(dice, start, length, rate)]
    steady = Traffic(
        "", start, start + length, len(visits), lambda _: visits, usual=traffic.usual, pickups=traffic.pickups
    )
    line_up = _line_up(plan, {plan.flow_of(one.origin.number) or one.flow for one in like} & plan.flows.keys())

    @cache
    def level(size: int) -> float:
        run = Run(
            _staffed(plan, line_up, size, target[1]), {}, steady, Random(seed), counted_from=start + WARM_UP * work
        )
        return run.play(visits).figures().get(("total", "", "service_level"), 0)

    load = ceil(rate * (work + max((plan.agents[name].wrapup for name in line_up), default=0)) / HOUR) or 1
    size = _fewest(lambda size: level(size) >= target[0], load + 1, 3 * load + len(line_up) + 10) if line_up else None
    return {
        "hour": hour,
        "calls": round(rate, 1),
        "average_talk": round(fmean(visit.talk for visit in like), 1),
        "agents": size,
        "service_level": size and round(level(size), 1),
    }


def _as_a_new_caller(plan: Plan, visit: Visit) -> Visit:
    """Each is drawn many times, and must not be taken for one who keeps coming back."""
    origin, flow = visit.origin, plan.flows.get(visit.flow)
    priority = flow.priority_of(origin.identity, origin.priority) if flow else None
    return visit._replace(origin=Origin(origin.number, priority=priority, skills=origin.skills))


def _seen_of(hour: int, days: set[datetime], traffic: Traffic) -> float:
    """The seconds of this hour that the record covers, on the days that had calls."""
    since, until = traffic.period
    starts = (day.replace(hour=hour).timestamp() for day in days)
    return max(LEAST_SEEN, sum(max(0, min(until, start + HOUR) - max(since, start)) for start in starts))


def staff(site: Site, traffic: Traffic, goal: str, seed: int, spread: Spread) -> shapes.Staffing:
    target, plan = read_target(goal), site.plan
    hours, days = defaultdict(list), set[datetime]()
    # Stated traffic is drawn until each hour has enough calls to stand for it.
    for draw in range(ceil(CALLS * len(traffic.rates) / traffic.calls) or 1):
        for visit in traffic.visits(Random(seed + draw)):
            local = datetime.fromtimestamp(visit.at, plan.timezone)
            hours[local.hour].append(_as_a_new_caller(plan, visit) if visit.origin.identity else visit)
            days.add(local.replace(hour=0, minute=0, second=0, microsecond=0))
    rates = traffic.rates or {hour: HOUR * len(like) / _seen_of(hour, days, traffic) for hour, like in hours.items()}

    def job(hour: int) -> Job:
        return lambda _progress: _staff_an_hour(plan, traffic, hour, hours[hour], rates[hour], target, seed)

    assumed = [
        f"Each hour is run alone, for {CALLS:,} calls at its own average rate and talks, and may be one agent out.",
        "Agents are copies of the file's, in proportion by group, tier and skills. All are ON, with no breaks.",
        f"Each answers {traffic.usual.answers:.0%} of rings. No caller is sticky, or goes on to another flow.",
    ]
    return {
        "source": traffic.source,
        "target": f"{target[0]:g}% within {target[1]:g} s",
        "hours": list(spread([job(hour) for hour in sorted(hours)])),
        "assumed": assumed + traffic.assumed,
        "skipped": dict(traffic.skipped),
    }
