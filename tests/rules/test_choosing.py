"""Strategies, sticky agents and distributions, beyond the worked examples."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from engine.commands import StickyExpired
from engine.distribution import split_places
from engine.plan import NEVER, GroupPlan, MemberPlan
from tests.rules.office import Office, agent, flow, plan

AB = {"A": "a", "B": "b"}
FRENCH = (("fr", 1),)


def test_the_ring_is_in_order_of_value_then_id():
    numbered = [agent("a", "100"), agent("b", "99"), agent("c", "+0100"), agent("d", "007")]
    assert Office(plan({"A": "cabd"}, agents=numbered)).talks(5) == "dbacd"


def test_in_order_always_starts_at_the_top_and_keeps_no_mark():
    office = Office(plan({"A": GroupPlan("A", tuple("cab"), "in_order")}))
    assert office.talks(2) == "cc"
    assert [office.call().now for _ in range(3)] == ["c", "a", "b"]
    assert office.mark() is None


def test_a_flow_is_reached_by_number_or_name_and_nothing_else():
    office = Office(plan(AB, numbers={"+442079460000": "main"}))
    assert [office.call(number).now for number in ("+442079460000", "main", "123")] == ["a", "b", "unknown_number"]


def test_ring_time_comes_from_the_agent_then_the_group_then_the_flow():
    groups = {"A": GroupPlan("A", ("a", "b"), ring=8), "B": "c"}
    office = Office(plan(groups, flow("AB", ring=9), agents=[agent("a", ring=7)]))
    assert [office.call().answers[-1].seconds for _ in range(3)] == [7, 8, 9]


def test_every_decision_says_why():
    office = Office(plan({"A": "ab", "B": "c"}, flow("AB", shares=[70, 30], waiting=1)))
    assert [office.call().why for _ in range(5)] == [
        "A has had no call this hour; a is the lowest free agent and there is no mark",
        "B has had no call this hour; c is the lowest free agent and there is no mark",
        "A is furthest below its share, with 1 of 2 calls this hour; b is the first free agent after the mark at a",
        "no agent who may take the call is free",
        "no agent is free and there is no room to wait",
    ]


def stuck_to_b(groups=None, **options):
    groups = groups or {"A": "abc"}
    office = Office(plan(groups, flow(list(groups), sticky=100, **options), flow(list(groups), "other", sticky=100)))
    office.busy("a")
    assert office.call(caller="555").talk() == "b"
    office.idle("a")
    return office


def test_stickiness_lasts_as_long_as_stated_from_the_last_talk():
    office = stuck_to_b()
    office.wait(100)
    assert office.call(caller="555").talk() == "b"
    office.wait(101)
    assert office.call(caller="555").talk() == "c"


def test_expired_sticky_callers_are_forgotten():
    office = stuck_to_b()
    office.wait(200)
    assert office.records[-1] == StickyExpired("main", "555")


def test_stickiness_belongs_to_one_flow():
    assert stuck_to_b().call("other", caller="555").now == "a"


def test_an_agent_who_left_the_flow_is_not_sticky():
    office = stuck_to_b()
    office.reload(plan({"A": "ac", "B": "b"}, flow("A", sticky=100)))
    assert office.call(caller="555").now == "c"


def test_a_ring_is_no_talk():
    office = Office(plan({"A": "abc"}, flow("A", sticky=100)))
    office.call(caller="555").hang_up()
    assert office.call(caller="555").now == "b"


def test_a_busy_sticky_agent_means_the_usual_routing():
    office = stuck_to_b()
    office.busy("b")
    assert office.call(caller="555").now == "c"


def test_after_the_sticky_agent_misses_the_cascade_starts_from_the_top():
    call = stuck_to_b({"A": "a", "B": "bc"}).call(caller="555")
    assert (call.now, call.group) == ("b", "B")
    assert [call.miss().now for _ in range(3)] == ["a", "c", "waits"]


def test_a_sticky_call_counts_once_for_the_first_listed_of_the_agents_groups():
    office = stuck_to_b({"A": "a", "B": "b", "C": "b"}, distribution="fair")
    office.call(caller="555").miss()
    floor = office.engine.floor
    assert floor.counts(floor.flows["main"]) == {"B": 2}


@pytest.mark.parametrize(
    ("then", "rung"),
    [
        (lambda office: office.idle("b"), "b"),
        (lambda office: office.wait(10), "c"),
        (lambda office: office.off("b"), "c"),
        (lambda office: office.unplug("b"), "c"),
        (lambda office: office.reload(plan({"A": "ac"}, flow("A", sticky=100, sticky_wait=10))), "c"),
    ],
)
def test_sticky_wait_needs_no_room_and_ends(then, rung):
    office = stuck_to_b(sticky_wait=10, waiting=0)
    office.busy("b")
    call = office.call(caller="555")
    assert call.now == "waits"
    then(office)
    assert call.now == rung


def test_sticky_only_tries_nobody_else():
    office = stuck_to_b(sticky_only=True)
    assert office.call(caller="555").miss().now == "no_answer"
    assert office.call(caller="555").now == "full"
    assert office.call(caller="556").now == "c"


def test_a_share_of_zero_is_the_last_resort():
    office = Office(plan(AB, flow("AB", shares=[0, 100])))
    assert office.talks(3) == "bbb"
    office.busy("b")
    assert office.talks(1) == "a"


def test_an_unstaffed_group_is_passed_over_while_a_staffed_one_is_open():
    office = Office(plan(AB, flow("AB", places=[5, 1])))
    office.off("a")
    office.busy("b")
    assert [office.call().group for _ in range(2)] == ["B", "A"]


def test_a_call_in_the_shared_line_counts_for_the_group_that_takes_it():
    office = Office(plan(AB, flow("AB", distribution="fair")))
    office.busy("a", "b")
    call = office.call()
    office.idle("b", "a")
    assert call.talk() + office.talks(2) == "baa"


@pytest.mark.parametrize(
    ("places", "weights", "split"),
    [
        (100, [1, 1, 1], [34, 33, 33]),
        (10, [15, 35, 50], [2, 3, 5]),
        (1, [0, 50, 50], [0, 1, 0]),
        (NEVER, [1, 0], [NEVER, 0]),
    ],
)
def test_places_are_split_by_largest_remainder(places, weights, split):
    assert split_places(places, weights) == split


@pytest.mark.parametrize(
    ("zone", "start", "turns_after"),
    [
        ("Asia/Kolkata", "2030-06-03T12:10Z", 20 * 60),
        ("Asia/Kathmandu", "2030-06-03T12:10Z", 5 * 60),
        ("Europe/London", "2030-03-31T00:10Z", 50 * 60),
        ("Europe/London", "2030-10-27T00:10Z", 50 * 60),
        ("Europe/London", "2030-10-27T01:10Z", 50 * 60),
    ],
)
def test_counts_reset_on_the_local_hour(zone, start, turns_after):
    site = plan(AB, flow("AB", distribution="fair"), timezone=ZoneInfo(zone))
    office = Office(site, datetime.fromisoformat(start).timestamp())
    office.off("b")
    office.talks(5)
    office.on("b")
    office.wait(turns_after - 1)
    assert office.talks(1) == "b"
    office.wait(1)
    assert office.talks(2) == "ab"


def test_relaxing_takes_no_tier_away():
    tiers = GroupPlan("A", ("a", "b"), members={"b": MemberPlan(tier=2)}, tiers={1: 0, 2: 60})
    office = Office(
        plan({"A": tiers}, flow(["A"], skills=FRENCH, relax=((10, ()),)), agents=[agent("b", skills=FRENCH)])
    )
    office.busy("a", "b")
    call = office.call()
    office.wait(11)
    office.idle("b")
    assert call.now == "b"


def test_a_call_takes_no_place_in_a_group_that_lacks_its_skill():
    skilled = [agent("b", skills=FRENCH)]
    office = Office(plan({"A": "a", "B": "b"}, flow(["A", "B"], places=4, skills=FRENCH), agents=skilled))
    assert office.call().now == "b"


def test_weights_hold_across_reloads():
    weighted = plan({"A": GroupPlan("A", ("a", "b"), strategy="weighted", members={"a": MemberPlan(weight=9)})})
    office, talks = Office(weighted), ""
    for _ in range(10):
        talks += office.talks(3)
        office.reload(weighted)
    assert talks.count("b") == 3
