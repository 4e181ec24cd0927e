"""Schedules as they are written."""

import re
from datetime import date
from typing import Annotated

from pydantic import BeforeValidator, Field

from callwheel.config.mistakes import suggest
from callwheel.config.values import Digit, Listed, Section, read_by
from engine.hours import DAY, Schedule, Spans

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
CLOCK = re.compile(r"([01]?[0-9]|2[0-4])[:.]([0-5][0-9])")
DASH = re.compile(r"\s*[-\u2013]\s*")
YEARS_OF_HOLIDAYS = 15


def time_of_day(text: str) -> int:
    clock = CLOCK.fullmatch(text)
    if not clock or (minute := 60 * int(clock[1]) + int(clock[2])) > DAY:
        raise ValueError(f"{text!r} is not a time: write one such as 09:00 or 17:30")
    return minute


def span(text: str) -> Spans:
    if text.lower() == "closed":
        return ()
    times = DASH.split(text)
    if re.fullmatch(r"[1-9][:.][0-9]{2}", times[-1]) and time_of_day(times[0]) in range(
        time_of_day(times[-1]), 13 * 60
    ):
        raise ValueError(f"use the 24-hour clock; or write 0{times[-1]} if {text} does run past midnight")
    if len(times) != 2 or times[0] == times[1]:
        raise ValueError(
            f"{text!r} will not do: write hours such as 09:00-17:30, 22:00-06:00 or 00:00-24:00, or closed"
        )
    start, end = map(time_of_day, times)
    return ((start, end if end > start else end + DAY),)


def weekdays(text: str) -> tuple[int, ...]:
    ends = [
        next((at for at, day in enumerate(DAYS) if len(word) > 2 and day.startswith(word)), None)
        for word in DASH.split(text.lower())
    ]
    first, last = ends[0], ends[-1]
    if len(ends) > 2 or first is None or last is None:
        raise ValueError(f"{text!r} is not a day: write one such as sat, or a range such as mon-fri")
    return tuple((first + step) % 7 for step in range((last - first) % 7 + 1))


def calendar_days(text: str) -> tuple[date, ...]:
    try:
        first, *_, last = (date.fromisoformat(part.strip()).toordinal() for part in text.split("..") * 2)
    except ValueError:
        raise ValueError(f"{text!r} is not a date: write 2030-12-24, or 2030-12-24..2031-01-02") from None
    if not 0 <= last - first <= 366:
        raise ValueError("a range of dates runs forwards, for a year at most")
    return tuple(map(date.fromordinal, range(first, last + 1)))


def public_holidays(text: str) -> tuple[date, ...]:
    """`GB`, or with a region `GB-ENG`."""
    import holidays  # It takes a tenth of a second, which a site without holidays need not spend.

    country, _, region = text.upper().partition("-")
    known = holidays.list_supported_countries(include_aliases=False)
    if country not in known:
        raise ValueError(f"no holidays are known for {country!r}: write a code such as FR or GB-ENG")
    regions = {name.upper(): name for name in known[country]}
    if region and region not in regions:
        raise ValueError(f"{country} has no region {region}; {suggest(region, regions)}")
    if country == "GB" and not region:
        raise ValueError("the nations' bank holidays differ: write GB-ENG, GB-WLS, GB-SCT or GB-NIR")
    years = range(date.today().year - 1, date.today().year + YEARS_OF_HOLIDAYS)
    return tuple(holidays.country_holidays(country, subdiv=regions.get(region), years=years))


def stated(value: object) -> object:
    """`{sat, sun: 10:00-14:00}` is YAML for a Saturday with no hours."""
    if not value:
        raise ValueError("give each day or range its own hours, or write closed: a comma does not join days")
    return value


Hours = Annotated[Listed[Annotated[Spans, read_by(span)]], BeforeValidator(stated)]


class Opening(Section):
    weekly: Annotated[dict[Annotated[tuple[int, ...], read_by(weekdays)], Hours], Field(min_length=1)]
    holidays: Annotated[tuple[date, ...], read_by(public_holidays)] = ()
    dates: dict[Annotated[tuple[date, ...], read_by(calendar_days)], Hours] = {}
    digit: Digit | None = None

    @property
    def schedule(self) -> Schedule:
        """A later line overrides an earlier one, so `mon-fri` may be followed by `wed`."""
        week = {day: sum(spans, ()) for days, spans in self.weekly.items() for day in days}
        dated = {day: sum(spans, ()) for days, spans in self.dates.items() for day in days}
        return Schedule(tuple(week.get(day, ()) for day in range(7)), dict.fromkeys(self.holidays, ()) | dated)
