"""Traffic from a few figures: arrivals at random, and talks and patience that are exponential about their means."""

import re
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from random import Random
from statistics import fmean

from callwheel.config.mistakes import suggest
from callwheel.config.values import DECIMAL, duration, or_no_limit
from callwheel.problem import Problem
from callwheel.show import clock
from callwheel.simulation.traffic import HOUR, Habit, Traffic, Visit, check_count, drawn
from engine.claims import Origin
from engine.plan import NEVER, Plan

FIRST_HOUR = 9
DAY = 24 * HOUR


def _seconds(option: str, text: str, least: float = 0, most: float = DAY) -> float:
    try:
        seconds = (or_no_limit(duration) if most == NEVER else duration)(text.strip())
    except ValueError as error:
        raise Problem(f"{option}: {error}") from None
    if not least <= seconds <= most:
        raise Problem(f"{option}: {text} is impossible: write {'1d or less' if seconds > most else 'more than 0'}")
    return seconds


def _rates(texts: Sequence[str], plan: Plan, hours: int | None) -> dict[str, list[float]]:
    rates = {}
    for text in texts:
        flow, _, figures = text.rpartition("=")
        if not flow and len(plan.flows) != 1:
            raise Problem(f"--calls-per-hour: say which flow, as in {next(iter(plan.flows), 'main')}={figures}")
        if (flow := flow or next(iter(plan.flows))) not in plan.flows:
            raise Problem(f"--calls-per-hour: there is no flow {flow}; {suggest(flow, plan.flows)}")
        if re.fullmatch(r"[0-9]{1,3}(,0[0-9]{2})+", figures):
            raise Problem(f"--calls-per-hour: a comma starts the next hour, so write {figures.replace(',', '')}")
        if not all(re.fullmatch(DECIMAL, one.strip()) for one in figures.split(",")) or flow in rates:
            raise Problem(
                f"--calls-per-hour: {text!r} will not do: write 120, or 60,120,90 for hours in turn, once a flow"
            )
        rates[flow] = [float(one) for one in figures.split(",")]
    lengths = {len(some) for some in rates.values() if len(some) > 1} | ({hours} if hours else set())
    if len(lengths) > 1:
        raise Problem("--calls-per-hour: every list must have as many hours as the others, and as --hours")
    length = lengths.pop() if lengths else 8
    return {flow: some * length if len(some) == 1 else some for flow, some in rates.items()}


def _habits(texts: Sequence[str], plan: Plan) -> dict[str, Habit]:
    habits = {"": Habit()}
    for text in texts:
        agent, _, figure = text.rpartition("=")
        if agent and agent not in plan.agents:
            raise Problem(f"--answer-rate: there is no agent {agent}; {suggest(agent, plan.agents)}")
        if not re.fullmatch(f"{DECIMAL}%", figure) or float(figure[:-1]) > 100 or not (agent or float(figure[:-1])):
            raise Problem(
                f"--answer-rate: {figure!r} is impossible: write a percentage above 0 and up to 100, such as 90%"
            )
        habits[agent] = Habit(float(figure[:-1]) / 100)
    return habits


def _first_open_day(plan: Plan, now: float, hour: int) -> datetime:
    """A Monday that is no holiday."""
    today = datetime.fromtimestamp(now, plan.timezone).date()
    day = today + timedelta(7 - today.weekday())
    while any(day in schedule.dates for schedule in plan.schedules.values()):
        day += timedelta(7)
    return datetime.combine(day, time(hour), plan.timezone)


def arrivals(dice: Random, start: float, length: float, per_hour: float) -> list[float]:
    times, at = [], start
    while per_hour and (at := at + dice.expovariate(per_hour / HOUR)) < start + length:
        times.append(at)
    return times


def stated(
    plan: Plan,
    now: float,
    calls_per_hour: Sequence[str],
    talk: str,
    patience: str = "never",
    answer_rate: Sequence[str] = (),
    answer_after: str = "3s",
    hours: int | None = None,
    first_hour: int = FIRST_HOUR,
) -> Traffic:
    rates, habits = _rates(calls_per_hour, plan, hours), _habits(answer_rate, plan)
    mean_talk, pickup = _seconds("--talk", talk, 0.001), _seconds("--answer-after", answer_after)
    mean_patience = _seconds("--patience", patience, 0.001, NEVER)
    calls, length = sum(map(sum, rates.values())), HOUR * len(next(iter(rates.values())))
    check_count("that traffic", calls)
    rings = [one.ring or 0 for part in (plan.agents, plan.groups, plan.flows) for one in part.values()]
    if pickup >= max(rings):
        raise Problem(f"--answer-after: every ring is over before {answer_after}, so nobody would ever answer")
    begins = _first_open_day(plan, now, first_hour)
    start = begins.timestamp()

    def visits(dice: Random) -> list[Visit]:
        made = [
            Visit(at, origin, flow, drawn(dice, mean_talk), drawn(dice, mean_patience), pickup)
            for flow, origin in ((flow, Origin(flow)) for flow in rates)
            for hour, rate in enumerate(rates[flow])
            for at in arrivals(dice, start + hour * HOUR, HOUR, rate)
        ]
        return sorted(made, key=lambda visit: visit.at)

    waits = (
        "Nobody gives up."
        if mean_patience == NEVER
        else f"Patience varies at random, averaging {clock(mean_patience)}."
    )
    assumed = [
        f"Calls come at random for {length // HOUR} h from {begins:%A %H:%M}, each from a new caller.",
        f"Talks vary at random (exponentially), averaging {clock(mean_talk)}. {waits}",
        f"A phone that is answered rings for {pickup:g} s.",
    ]
    of_agents = [
        f"Every agent is ON, and answers {habits[''].answers:.0%} of rings"
        + (", but for those named." if len(habits) > 1 else "."),
    ]
    hourly = [sum(some) for some in zip(*rates.values(), strict=True)]
    by_hour = {(first_hour + hour) % 24: fmean(hourly[hour::24]) for hour in range(min(24, len(hourly)))}
    return Traffic(
        "stated traffic",
        start,
        start + length,
        calls,
        visits,
        habits,
        habits[""],
        (),
        assumed,
        of_agents,
        rates=by_hour,
    )


def check_bearable(plan: Plan, traffic: Traffic) -> None:
    """With nobody giving up and no limit on waiting, too many calls make a line that only grows."""
    endless = {name for name, flow in plan.flows.items() if flow.max_wait == NEVER and flow.waiting == NEVER}
    visits = traffic.visits(Random(0)) if endless else []
    load = sum(one.talk for one in visits if one.patience == NEVER and one.flow in endless) / (
        traffic.end - traffic.start
    )
    if load > (capacity := sum(agent.capacity for agent in plan.agents.values())):
        raise Problem(
            f"these calls would keep {load:,.1f} agents talking, and there are {capacity:,}: with no --patience, "
            "max_wait or limit on waiting, the line would grow without end"
        )
