"""Times as people type them, in the site's zone."""

from datetime import date, datetime, time, timedelta, tzinfo

from callwheel.config.values import duration
from callwheel.problem import Problem
from callwheel.store.figures import HOUR
from engine.distribution import hour_of

DAYS_AGO = {"today": 0, "yesterday": 1}
EARLIEST, LATEST = 86400, 1e10


def _moment(text: str, zone: tzinfo, now: float, days_on: int) -> float:
    word = text.strip().lower()
    try:
        if word in DAYS_AGO:
            day = datetime.fromtimestamp(now, zone).date() - timedelta(DAYS_AGO[word])
        elif word[-1:].isalpha() and "-" not in word:
            return now - duration(word)
        elif len(word) <= len("2030-06-03"):
            day = date.fromisoformat(word)
        else:
            stated = datetime.fromisoformat(word.upper())
            return stated.replace(tzinfo=stated.tzinfo or zone).timestamp()
        return datetime.combine(day + timedelta(days_on), time(), zone).timestamp()
    except (ValueError, OverflowError):
        examples = "2030-06-03, 2030-06-03T14:00, today, yesterday, or 7d for so long ago"
        raise Problem(f"{text!r} is not a time: write one such as {examples}") from None


def period(since: str | None, until: str | None, zone: tzinfo, now: float) -> tuple[float, float]:
    """A day given as `until` is included whole."""
    start = _moment(since, zone, now, 0) if since else EARLIEST
    end = _moment(until, zone, now, 1) if until else max(now, start) + 1
    if end <= start:
        raise Problem(f"the period ends ({until}) before it begins ({since})")
    return min(max(start, EARLIEST), LATEST), min(max(end, EARLIEST), LATEST)


def whole_hours(since: str | None, until: str | None, zone: tzinfo, now: float) -> tuple[float, float]:
    """The period, widened to the hours that it touches."""
    start, end = period(since, until, zone, now)
    shift = hour_of(now, zone) % HOUR
    return (start - shift) // HOUR * HOUR + shift, -((shift - end) // HOUR) * HOUR + shift
