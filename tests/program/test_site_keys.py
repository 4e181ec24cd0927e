"""The keys for desks, hours, destinations and ranges; PINs; and logging out by the clock."""

from contextlib import closing
from datetime import UTC, datetime

import pytest

from callwheel.access.pins import LOCKED_FOR, Pins
from callwheel.config import load, schema
from callwheel.problem import Problem
from callwheel.routing.desks import latest
from callwheel.store.database import Database
from callwheel.store.store import Store
from callwheel.waiting.callback_numbers import allowed
from tests.program.command import callwheel

BASE = "pbx: {main: {secret: s}}\nagents: {a: {number: 101}}\ngroups: {g: {agents: [a]}}\n"
FLOW = "flows: {one: {groups: [g]}}\n"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "flows:\n  one: {groups: g, then: {full: {flow: two}}}\n  two: {groups: g, then: {closed: {flow: one}}}",
            "round for ever",
        ),
        ("flows: {one: {groups: g, then: {full: {flow: one, message: beep}}}}", "name one of"),
        ("flows: {one: {groups: g, hours: day}}", "schedule"),
        ("flows: {one: {groups: g, numbers: 100..199}, two: {groups: g, numbers: 150..250}}", "overlaps"),
        (FLOW + "schedules: {day: {weekly: {sat, sun: 10:00-14:00}}}", "a comma does not join days"),
        (FLOW + "schedules: {day: {weekly: {mon: 9:00-5:30}}}", "24-hour clock"),
        (FLOW + "schedules: {day: {weekly: {mon: 09:00-17:00}, holidays: GB}}", "GB-ENG"),
        ("flows: {one: {groups: g, numbers: 02079460100-199}}", "two dots"),
        (FLOW + "desks: [201..210]", "list each desk"),
        (FLOW + "desks: [101]", "is a shared desk"),
        (FLOW + "schedules: {day: {weekly: {mon-fri: 9-5}}}", "is not a time"),
        (FLOW + "schedules: {day: {weekly: {mon: 09:00-17:00}, holidays: GB-XX}}", "no region"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, said):
    (tmp_path / "site.yaml").write_text(BASE + text)
    with pytest.raises(Problem, match=said):
        load(tmp_path / "site.yaml")


@pytest.mark.parametrize("words", [[], ["--freepbx"]])
def test_a_starting_file_is_short_and_sound(tmp_path, words):
    callwheel("init", *words, cwd=tmp_path)
    assert len((tmp_path / "callwheel.yaml").read_text().splitlines()) < 40
    watched = load(tmp_path / "callwheel.yaml").plan.agents["a"].devices[0].name
    assert watched == ("hint:101@ext-local" if words else "PJSIP/101")


async def test_five_wrong_guesses_lock_a_pin_even_across_a_restart(tmp_path):
    with closing(Database(tmp_path / "store.db")) as database:
        store = Store(database)
        pins = Pins([], store, lambda: 0)
        await pins.set("a", "4321")
        assert [await pins.check("a", pin) for pin in ["4321", *["0000"] * 5, "4321"]] == [True, *[False] * 6]
        await store.commit()
        for now, accepted in ((LOCKED_FOR - 1, False), (LOCKED_FOR, True)):
            assert await Pins(database.read().pins, store, lambda now=now: now).check("a", "4321") == accepted


def test_the_latest_logout_time_may_be_yesterdays():
    assert (
        latest([3 * 60, 18 * 60], datetime(2030, 6, 4, 2, tzinfo=UTC))
        == datetime(2030, 6, 3, 18, tzinfo=UTC).timestamp()
    )


@pytest.mark.parametrize(("slot", "number"), [("{number}", None), ("{e164}", "+442079460123")])
def test_a_foreign_number_is_never_dialled_without_its_prefix(slot, number):
    rules = schema.Callback.model_validate({"route": f"PJSIP/{slot}@trunk", "allow": "+44"})
    assert allowed("SG", "+442079460123", rules) == number
