"""The opening times that the fallback gets, held against the rule that the engine follows."""

from datetime import UTC, datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from asterisk_conf.opening_times import WEEK, opening_times
from callwheel.config.hours import Opening

NEW_YEAR = datetime(2030, 1, 1, tzinfo=UTC).timestamp()
AWKWARD = {
    "weekly": {"mon-fri": ["09:00-12:00", "12:00-17:30"], "sat": "22:00-01:30", "sun": ["02:10-02:20", "23:00-00:40"]},
    "dates": {"2030-03-04..2030-03-20": "closed", "2030-07-03": "20:00-08:00", "2030-12-24": "09:00-13:00"},
}


def published(opening, zone):
    schedule = Opening.model_validate(opening).schedule
    plan = SimpleNamespace(schedules={"day": schedule}, timezone=ZoneInfo(zone))
    return schedule, opening_times(plan, NEW_YEAR)


def spans_of(entry):
    return [range(*map(int, span.split("-"))) for span in entry.split("|")]


@pytest.mark.parametrize("zone", ["UTC", "Europe/London", "Europe/Paris", "America/Santiago", "Australia/Lord_Howe"])
def test_every_ten_minutes_of_a_year_are_as_the_engine_has_them(zone):
    schedule, entries = published(AWKWARD, zone)
    spans = {key: spans_of(entry) for key, entry in entries.items()}
    for instant in range(int(NEW_YEAR) - WEEK, int(NEW_YEAR) + 366 * 86400, 600):
        week, second = divmod(instant, WEEK)
        is_open = any(second // 60 in span for span in spans[f"open/day/{week}"])
        local = datetime.fromtimestamp(instant, ZoneInfo(zone))
        assert is_open == schedule.is_open(local), local


def test_a_week_with_christmas_in_it():
    _, entries = published({"weekly": {"mon-fri": "09:00-17:00"}, "dates": {"2030-12-25": "closed"}}, "Europe/Paris")
    thursday_the_19th = datetime(2030, 12, 19, tzinfo=UTC).timestamp()
    assert entries[f"open/day/{thursday_the_19th / WEEK:.0f}"] == "480-960|1920-2400|6240-6720|7680-8160"
