"""The figures, on a history whose right answers can be counted by eye."""

from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from callwheel.history import forgetting, listing, reports
from callwheel.history.lens import Lens
from callwheel.history.periods import whole_hours
from callwheel.history.reading import read
from callwheel.problem import Problem
from callwheel.store import summing
from callwheel.store.database import Database
from callwheel.store.records import CallbackRecord
from engine.claims import OfferId, Origin
from engine.commands import CallRecord, ContactRecord, OfferRecord, StateRecord
from engine.distribution import hour_of
from engine.words import AgentState, Outcome, Result

ZONE = ZoneInfo("Asia/Kolkata")
NINE = datetime(2030, 6, 3, 9, tzinfo=ZONE).timestamp()
NOW = NINE + 3 * 3600


def call(name, at, wait, result="answered", agent=None, group="A", caller=None, missed=(), **more):
    at, talk = NINE + at, 60 if agent else 0
    origin = Origin("+442079460000", caller, caller=caller or "")
    record = CallRecord(name, origin, "main", group, at, service_level=20, ended_at=at + wait + talk)
    yield record._replace(result=Result(result), agent=agent, answered_at=at + wait if agent else None, **more)
    for ring, one in enumerate(missed):
        yield OfferRecord(OfferId(name, ring, one), group, at, (), None, at + 1, Outcome.NO_ANSWER)
    if agent:
        yield OfferRecord(OfferId(name, 9, agent), group, at, (), at + wait, at + wait + talk, Outcome.TALKED)


@pytest.fixture
def database(store):
    with closing(Database(store)) as database:
        database.write(
            [
                *call("1", 0, 20, agent="a"),
                *call("2", 3599, 40, agent="a", missed="b"),
                *call("3", 3600, 90, "abandoned", group=None, caller="+447700900001"),
                *call("4", 3700, 5, "abandoned", caller="+447700900002"),
                *call("5", 3800, 0, agent="b", group="B", caller="+447700900002"),
                *call("6", 3900, 5, "abandoned", caller="+447700900003"),
                ContactRecord("+447700900003", NINE + 4000),
                *call("7", 4000, 0, "closed", group=None),
                *call("8", 4100, 0, "full", group=None),
                *call("9", 4200, 0, agent="a", callback=True),
                StateRecord(NINE, "a", AgentState.FREE),
                StateRecord(NINE + 600, "a", AgentState.OFF, "lunch"),
                StateRecord(NINE + 3600, "a", AgentState.OFF, "lunch"),
                StateRecord(NINE + 6600, "a", AgentState.FREE),
                StateRecord(NINE + 6000, "b", AgentState.FREE),
            ]
        )
        yield database


def ask(store, question, *arguments, zone=ZONE, **lens):
    whole = Lens(zone, NOW, *whole_hours("2030-06-03", "2030-06-03", zone, NOW), {})
    return read(store, question, whole._replace(**lens), *arguments)


def sum_up(database, zone=ZONE):
    while database.change(summing.sum_an_hour, hour_of(NOW, zone)):
        pass


@pytest.mark.parametrize("summed", [False, True])
def test_each_figure(store, database, summed):
    if summed:
        sum_up(database)
    report = ask(store, reports.of_calls, "hour", {})
    assert [(row["key"], row["offered"]) for row in report["rows"]] == [
        ("2030-06-03T09:00:00+05:30", 2),
        ("2030-06-03T10:00:00+05:30", 6),
    ]
    assert report["total"] == {
        "key": "total",
        "offered": 8,
        "answered": 3,
        "abandoned": 3,
        "closed": 1,
        "other": 1,
        "service_level": 28.6,
        "average_wait": 20,
        "longest_wait": 90,
        "average_talk": 60,
        "missed_rings": 1,
        "share": 100,
        "evenness": None,
    }
    agents = ask(store, reports.of_agents, ["a", "b"], {})
    figures = [[row[name] for name in ("offered", "answered", "missed_rings", "free", "off")] for row in agents["rows"]]
    assert figures == [[3, 3, 0, 1200, 6000], [2, 1, 1, 1200, 0]]
    assert agents["evenness"] == 75
    assert ask(store, reports.of_calls, "flow", {"main": {"A": 1, "B": 1}})["rows"][0]["evenness"] == 70
    theirs = ask(store, reports.of_calls, "group", {}, groups={"B"}, flows=["main"])["rows"]
    assert [(row["key"], row["offered"]) for row in theirs] == [("", 3), ("B", 1)]
    assert [row["caller"] for row in ask(store, listing.page_of_unreached, None, 9)["rows"]] == ["+447700900001"]


def test_a_caller_who_was_cut_off_when_asterisk_died_is_still_to_be_reached(store, database):
    cut_off, rang_again, called_back = (f"+44770090001{last}" for last in "012")
    request = CallbackRecord("r", "main", "", called_back, "", NINE + 4900, NINE + 4900)
    database.write(
        [
            *call("10", 5000, 5, "abandoned", caller=cut_off),
            *call("11", 5100, 0, "lost", caller=cut_off, ended_at=None),
            *call("12", 5100, 0, "lost", caller=rang_again, ended_at=None),
            *call("13", 5200, 0, agent="a", caller=rang_again),
            *call("14", 5100, 0, "lost", caller=called_back, ended_at=None),
            request._replace(outcome="reached", ended_at=NINE + 5300),
        ]
    )
    rows = ask(store, listing.page_of_unreached, None, 9)["rows"]
    assert [(row["id"], row["tries"], row["wait"]) for row in rows] == [("11", 2, None), ("3", 1, 90)]


def test_sums_follow_a_late_record_another_time_zone_and_the_retention(store, database):
    def offered(zone=ZONE):
        return [row["offered"] for row in ask(store, reports.of_calls, "hour", {}, zone=zone)["rows"]]

    sum_up(database)
    database.write(call("late", 10, 5, "abandoned"))
    assert offered() == [3, 6]
    sum_up(database)
    assert offered() == [3, 6]
    assert offered(ZoneInfo("UTC")) == [2, 7]
    sum_up(database, ZoneInfo("UTC"))
    assert offered(ZoneInfo("UTC")) == [2, 7]
    while database.change(forgetting.prune, NOW):
        pass
    assert offered(ZoneInfo("UTC")) == []


def test_periods():
    london = ZoneInfo("Europe/London")
    since, until = whole_hours("2030-10-27", "2030-10-27", london, NOW)
    assert until - since == 25 * 3600
    assert whole_hours("2030-06-03 09:30", "30m", ZONE, NOW) == (NINE, NOW)
    for since, until in (("03/06/2030", None), ("today", "yesterday"), ("9999-12-31", "9999-12-31")):
        with pytest.raises(Problem):
            whole_hours(since, until, ZONE, NOW)


@pytest.mark.parametrize("summed", [False, True])
def test_an_end_that_is_not_known_is_left_out_of_averages_and_is_no_open_call(store, database, summed):
    cut_short = [record._replace(ended_at=None) for record in call("10", 100, 30, agent="a")]
    [lost] = [record._replace(ended_at=None) for record in call("11", 7300, 0, "lost")]
    database.write([*cut_short, lost])
    if summed:
        sum_up(database)
    total = ask(store, reports.of_calls, "flow", {})["total"]
    assert (total["offered"], total["answered"], total["average_wait"], total["average_talk"]) == (10, 4, 22.5, 60)
    listed = {row["id"]: (row["wait"], row["talk"]) for row in ask(store, listing.page_of_calls, None, 50)["rows"]}
    assert (listed["10"], listed["11"]) == ((30, None), (None, 0))
    saved = database.read().saved
    assert (saved.calls, saved.offers) == ([], [])
    while database.change(forgetting.prune, NOW):
        pass
    assert ask(store, listing.page_of_calls, None, 50)["rows"] == []
