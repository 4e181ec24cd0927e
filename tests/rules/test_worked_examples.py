"""The numbered rows of docs/routing.md."""

from collections import Counter

from tests.rules.office import Office, flow, plan

ABC = {"A": "a", "B": "b", "C": "c"}
AB = {"A": "a", "B": "b"}


def ring_of_four(mark="", **options):
    office = Office(plan({"A": "dbac"}, flow("A", **options), flow("A", "other")))
    office.talks("_abcd".index(mark or "_"))
    assert office.mark() == (mark or None)
    return office


def test_1_with_no_mark_the_lowest_rings():
    office = ring_of_four()
    assert (office.call().now, office.mark()) == ("a", "a")


def test_2_the_agent_after_the_mark_rings():
    office = ring_of_four(mark="a")
    assert (office.call().now, office.mark()) == ("b", "b")


def test_3_the_ring_wraps_past_a_busy_agent():
    office = ring_of_four(mark="d")
    office.busy("a")
    assert (office.call().now, office.mark()) == ("b", "b")


def test_4_free_agents_before_the_mark_wait():
    office = ring_of_four(mark="b")
    assert (office.call().now, office.mark()) == ("c", "c")


def test_5_turning_on_gives_no_head_start():
    office = ring_of_four(mark="d")
    office.off("c")
    office.on("c")
    assert (office.call().now, office.mark()) == ("a", "a")


def test_6_a_sticky_call_leaves_the_mark():
    office = ring_of_four(mark="b", sticky=60)
    assert office.call(caller="555").talk() + office.talks(1) == "cd"
    assert (office.call(caller="555").now, office.mark()) == ("c", "d")
    assert (office.call().now, office.mark()) == ("a", "a")


def test_7_the_mark_holds_on_a_busy_agent():
    office = ring_of_four(mark="b")
    office.busy("b")
    assert (office.call().now, office.mark()) == ("c", "c")


def test_8_a_fall_through_moves_the_mark():
    office = ring_of_four(mark="a")
    call = office.call()
    assert call.now == "b"
    assert (call.miss().now, office.mark()) == ("c", "c")


def test_9_the_mark_outlasts_its_agent():
    office = ring_of_four(mark="b")
    office.reload(plan({"A": "dac"}))
    assert (office.call().now, office.mark()) == ("c", "c")


def test_10_each_flow_has_its_own_mark():
    office = ring_of_four(mark="c")
    assert (office.call("other").now, office.call().now) == ("a", "d")
    assert (office.mark(), office.mark("other")) == ("d", "a")


def test_11_a_cascade_with_no_room():
    office = Office(plan(ABC, flow("ABC", waiting=0)))
    office.off("a")
    assert [office.call().now for _ in range(3)] == ["b", "c", "full"]


def places_given(office, calls):
    office.busy(*office.engine.floor.agents)
    placed = [office.call() for _ in range(calls)]
    assert placed[-1].now == "full"
    assert {call.now for call in placed[:-1]} == {"waits"}
    return "".join(call.group for call in placed[:-1])


def test_12_a_cascade_fills_its_places_in_order():
    office = Office(plan(ABC, flow("ABC", places=[50, 30, 20])))
    assert places_given(office, 101) == "A" * 50 + "B" * 30 + "C" * 20


def test_13_a_place_comes_before_the_next_groups_free_agent():
    office = Office(plan(ABC, flow("ABC", places=[50, 30, 20])))
    office.busy("a")
    call = office.call()
    assert (call.now, call.group) == ("waits", "A")


def test_14_fair_deals_the_places_round():
    office = Office(plan(ABC, flow("ABC", distribution="fair", places=100)))
    assert places_given(office, 101) == "ABC" * 33 + "A"


def test_15_custom_shares():
    order = Office(plan(ABC, flow("ABC", shares=[50, 35, 15]))).talks(100)
    assert order[:10] == "abcababaca"
    assert Counter(order[:6]) == {"a": 3, "b": 2, "c": 1}
    assert Counter(order) == {"a": 50, "b": 35, "c": 15}


def lagging_b():
    office = Office(plan(AB, flow("AB", shares=[50, 50])))
    office.off("b")
    assert office.talks(10) == "a" * 10
    return office


def test_16_a_group_catches_up():
    office = lagging_b()
    office.on("b")
    assert office.talks(14) == "b" * 10 + "abab"


def test_17_nothing_is_owed_after_the_hour():
    office = lagging_b()
    office.wait(3600)
    office.on("b")
    assert office.talks(4) == "abab"


def test_18_places_need_not_follow_the_shares():
    office = Office(plan(AB, flow("AB", shares=[50, 50], places=[50, 20])))
    assert places_given(office, 71) == "AB" * 20 + "A" * 30


def test_19_an_unanswered_call_goes_to_the_next_group_whatever_the_room():
    for room in ({"waiting": 0}, {"waiting": 100}, {"places": 10}):
        call = Office(plan(AB, flow("AB", **room))).call()
        assert (call.now, call.miss().now) == ("a", "b")


def test_20_the_shared_line_is_served_by_any_group():
    office = Office(plan(AB))
    office.busy("a", "b")
    call = office.call()
    assert call.now == "waits"
    office.idle("b")
    assert call.now == "b"
