"""The coming opening times of each schedule, as instants, so that the fallback needs no calendar and no time zone.

Time is cut into weeks that are counted from the epoch: week 0 began at midnight UTC on Thursday 1 January 1970. A
week's entry lists the spans in which the schedule is open, in minutes since that week began: `540-1050|1980-2490`.
"""

from datetime import date, datetime, time, timedelta, tzinfo
from itertools import pairwise

from engine.hours import DAY, Schedule
from engine.plan import Plan

WEEK = 7 * DAY * 60
"""Seconds."""
WEEKS_AHEAD = 53
CLOSED_ALL_WEEK = "0-0"
"""An empty entry would read as a week that was never published."""
CLOCK_CHANGE_GRID = 15 * 60
"""Every time zone changes its clocks on a quarter of an hour."""


def week_of(instant: float) -> int:
    return int(instant // WEEK)


def opening_times(plan: Plan, now: float) -> dict[str, str]:
    """The directory's entries for the year ahead. They begin last week, when a caller who still waits may have come."""
    weeks = range(week_of(now) - 1, week_of(now) + WEEKS_AHEAD + 1)
    return {
        f"open/{name}/{week}": entry
        for name, schedule in plan.schedules.items()
        for week, entry in zip(weeks, _entries(schedule, plan.timezone, weeks), strict=True)
    }


def _entries(schedule: Schedule, zone: tzinfo, weeks: range) -> list[str]:
    """Most weeks are like the one before, so only the others are worked out."""
    entries, known = [], dict[object, str]()
    for week in weeks:
        # A night shift that runs into this week began on the day before it.
        first, last = (datetime.fromtimestamp(edge * WEEK, zone) for edge in (week, week + 1))
        days = [first.date() + timedelta(offset) for offset in range(-1, 8)]
        clocks_change = first.utcoffset() != last.utcoffset()
        is_special = clocks_change or any(day in schedule.dates for day in days)
        kind = week if is_special else first.utcoffset()
        if kind not in known:
            turns = _turning_points(schedule, zone, days)
            if clocks_change:
                turns |= set(range(week * WEEK, (week + 1) * WEEK, CLOCK_CHANGE_GRID))
            known[kind] = _entry(schedule, zone, week, turns)
        entries.append(known[kind])
    return entries


def _turning_points(schedule: Schedule, zone: tzinfo, days: list[date]) -> set[int]:
    """The instants at which the clocks show an opening or a closing time. When they go back, some come twice."""
    shown = [
        datetime.combine(day, time(), zone) + timedelta(minutes=minute)
        for day in days
        for span in schedule.dates.get(day, schedule.weekly[day.weekday()])
        for minute in span
    ]
    return {int(local.replace(fold=fold).timestamp()) for local in shown for fold in (0, 1)}


def _entry(schedule: Schedule, zone: tzinfo, week: int, turns: set[int]) -> str:
    """The engine's own rule says whether each stretch between two turning points is open."""
    start, end = week * WEEK, (week + 1) * WEEK
    spans: list[list[int]] = []
    for since, until in pairwise([start, *sorted(turn for turn in turns if start < turn < end), end]):
        if not schedule.is_open(datetime.fromtimestamp(since, zone)):
            continue
        if spans and spans[-1][1] == since:
            spans[-1][1] = until
        else:
            spans.append([since, until])
    return "|".join(f"{(since - start) // 60}-{(until - start) // 60}" for since, until in spans) or CLOSED_ALL_WEEK
