"""Opening hours, desks and memberships."""

from datetime import UTC, date, datetime

import pytest

from engine.commands import LoginRecord, MembershipRecord, OverrideRecord
from engine.events import Decided
from engine.hours import Schedule
from engine.plan import NEVER, AgentPlan, Device, GroupPlan
from tests.rules.office import NOON, Office, agent, flow, plan

UNTIL_ONE = Schedule((((9 * 60, 13 * 60),),) * 7, {})
PATIENT = {"max_wait": NEVER, "unstaffed_wait": NEVER}


@pytest.mark.parametrize(
    ("moment", "is_open"),
    [("03 21:59", False), ("03 22:00", True), ("04 05:59", True), ("04 06:00", False), ("11 01:00", False)],
)
def test_a_night_shift_belongs_to_the_day_on_which_it_begins(moment, is_open):
    monday_nights = Schedule((((22 * 60, 30 * 60),), *[()] * 6), {date(2030, 6, 10): ()})
    assert monday_nights.is_open(datetime.fromisoformat(f"2030-06-{moment}").replace(tzinfo=UTC)) == is_open


def test_closing_time_comes_by_itself_and_the_line_is_still_served():
    office = Office(plan({"A": "a"}, flow(["A"], hours="day", **PATIENT), schedules={"day": UNTIL_ONE}))
    office.busy("a")
    early = office.call()
    office.wait(3601)
    assert office.call().now == "closed"
    office.idle("a")
    assert early.now == "a"


def test_a_group_that_opens_takes_those_who_wait_and_an_override_ends():
    groups = {"A": "a", "B": GroupPlan("B", ("b",), hours="day")}
    office = Office(plan(groups, flow(["A", "B"], **PATIENT), schedules={"day": UNTIL_ONE}))
    office.tell(Decided(OverrideRecord("day", False, office.now, office.now + 90)))
    office.busy("a")
    call = office.call()
    office.wait(89)
    assert call.now == "waits"
    office.wait(1)
    assert call.now == "b"


def test_a_login_displaces_both_ways():
    desks = {name: (Device("pbx", name),) for name in "xy"}
    people = [AgentPlan(name, str(number), hotdesk=True) for number, name in enumerate("ab")]
    office = Office(plan({"A": "ab"}, agents=people, desks=desks))
    office.idle("x", "y")
    seen = [office.free()]
    for name, desk in ("ax", "by", "ay", "bx"):
        office.tell(Decided(LoginRecord(name, desk, office.now)))
        seen.append(office.free())
    office.busy("x")
    assert [*seen, office.free()] == ["", "a", "ab", "a", "ab", "a"]


def test_rejoining_a_group_serves_its_line():
    office = Office(plan({"A": "a"}))
    office.tell(Decided(MembershipRecord("a", "A", False)))
    call = office.call()
    assert call.now == "waits"
    office.tell(Decided(MembershipRecord("a", "A", True)))
    assert call.now == "a"


def test_nobody_sticks_to_a_partner():
    office = Office(plan({"A": "ab"}, flow(["A"], sticky=60), agents=[agent("a", sticky=False)]))
    assert [office.call(caller="+1").talk() for _ in range(3)] == ["a", "b", "b"]


def test_a_call_that_was_let_in_after_hours_is_still_served_after_a_restart():
    late = plan({"A": GroupPlan("A", ("a",), hours="day")}, flow(["A"], **PATIENT), schedules={"day": UNTIL_ONE})
    office = Office(late, now=NOON + 7200)
    office.tell(Decided(OverrideRecord("day", True, office.now)))
    office.busy("a")
    call = office.call()
    call.office = restarted = Office(late, now=office.now + 60)
    restarted.calls = office.calls
    assert call.ask().now == "a"


def test_a_closed_group_is_staff_only_to_those_who_came_in_time():
    groups = {"A": "a", "B": GroupPlan("B", ("b",), hours="day")}
    office = Office(plan(groups, flow(["A", "B"], max_wait=NEVER, unstaffed_wait=60), schedules={"day": UNTIL_ONE}))
    office.off("a")
    office.busy("b")
    early = office.call()
    office.wait(3601)
    late = office.call()
    office.wait(60)
    assert (early.now, late.now) == ("waits", "unstaffed")
    office.off("b")
    office.wait(0)
    assert early.now == "unstaffed"


def test_a_flow_that_joins_a_pool_keeps_its_sticky_callers():
    office = Office(plan({"A": "ab"}, flow(["A"], sticky=60)))
    office.call(caller="+1").talk()
    office.reload(plan({"A": "ab"}, flow(["A"], sticky=60, sticky_pool="shop")))
    assert office.call(caller="+1").now == "a"
