"""Opening hours."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

DAY = 24 * 60

Spans = tuple[tuple[int, int], ...]
"""From and until, in minutes after a day's midnight. One that runs past the next midnight ends above DAY."""


@dataclass(frozen=True, slots=True)
class Schedule:
    weekly: tuple[Spans, ...]
    """From Monday."""
    dates: Mapping[date, Spans] = field(default_factory=dict)
    """Holidays and exceptions. A night shift belongs to the day on which it begins."""

    def is_open(self, local: datetime) -> bool:
        minute, today = 60 * local.hour + local.minute, local.date()
        days = (today, minute), (today - timedelta(1), minute + DAY)
        return any(
            start <= at < end for day, at in days for start, end in self.dates.get(day, self.weekly[day.weekday()])
        )
