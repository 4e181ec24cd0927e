"""Falling through, rests, capacity and the line."""

from engine.plan import NEVER, GroupPlan
from tests.rules.office import Office, agent, flow, plan

AB = {"A": "a", "B": "b"}


def test_a_missed_ring_cools_the_agent_down_for_every_flow():
    office = Office(plan({"A": "a"}, flow("A", cooldown=5), flow("A", "other")))
    first = office.call().miss()
    second = office.call("other")
    office.wait(4.9)
    assert (first.now, second.now) == ("waits", "waits")
    office.wait(0.1)
    assert (first.now, second.now) == ("a", "waits")


def test_a_ring_that_the_caller_ends_brings_no_cool_down():
    office = Office(plan({"A": "a"}))
    call = office.call().hang_up()
    assert (office.results(call), office.free()) == (["abandoned"], "a")


def test_with_no_room_a_call_ends_when_everyone_has_been_tried():
    call = Office(plan({"A": "ab"}, flow("A", waiting=0, cooldown=0))).call()
    assert [call.miss().now, call.miss().now] == ["b", "no_answer"]


def test_a_call_that_fell_through_waits_in_a_full_line_and_keeps_its_turn():
    office = Office(plan({"A": "ab"}, flow("A", waiting=1)))
    office.busy("b")
    first = office.call()
    office.wait(1)
    second = office.call()
    assert (first.miss().now, office.call().now) == ("waits", "full")
    office.idle("b")
    assert (first.now, second.now) == ("b", "waits")


def test_retries_go_round_everyone_even_in_order():
    call = Office(plan({"A": GroupPlan("A", tuple("abc"), "in_order")}, flow("A", cooldown=0))).call()
    assert call.now + "".join(call.miss().now for _ in range(6)) == "abcabca"


def test_max_wait_ends_a_waiting_call_but_lets_a_ring_finish():
    office = Office(plan({"A": "a"}, flow("A", max_wait=30)))
    ringing, waiting = office.call(), office.call()
    office.wait(30)
    assert (ringing.now, waiting.now) == ("a", "timeout")
    assert ringing.miss().now == "timeout"


def test_a_freed_agent_takes_the_highest_priority_then_the_oldest_across_flows():
    office = Office(plan({"A": "a", "B": "a"}, flow("A"), flow("B", "other"), flow("B", "urgent", priority=1)))
    office.busy("a")
    calls = []
    for number in ("other", "main", "urgent", "other"):
        calls.append(office.call(number))
        office.wait(1)
    office.idle("a")
    for index in (2, 0, 1, 3):
        assert [call.now for call in calls].index("a") == index
        calls[index].talk()


def test_wrap_up_holds_the_agent_after_a_talk():
    office = Office(plan({"A": "a"}, agents=[agent("a", wrapup=10)]))
    office.talks(1)
    call = office.call()
    office.wait(9.9)
    assert call.now == "waits"
    office.wait(0.1)
    assert call.now == "a"


def test_capacity_counts_offers_and_not_the_phone():
    office = Office(plan({"A": "a"}, agents=[agent("a", capacity=2)]))
    office.busy("a")
    calls = [office.call() for _ in range(3)]
    assert [call.now for call in calls] == ["a", "a", "waits"]
    calls[0].talk()
    assert calls[2].now == "a"


def test_a_place_overflows_after_the_stated_time():
    office = Office(plan(AB, flow("AB", places=10, overflow_after=30)))
    office.busy("a")
    call = office.call()
    office.wait(29)
    assert call.now == "waits"
    office.wait(1)
    assert call.now == "b"


def test_a_place_is_open_to_all_only_while_its_group_is_unstaffed():
    office = Office(plan(AB, flow("AB", places=10)))
    office.busy("a", "b")
    call = office.call()
    office.off("a")
    office.on("a")
    office.idle("b")
    assert call.now == "waits"
    office.off("a")
    assert call.now == "b"


def test_callers_leave_once_the_flow_has_been_unstaffed_for_long_enough():
    office = Office(plan(AB))
    office.off("a")
    office.unplug("b")
    office.wait(30)
    call = office.call()
    office.wait(29)
    assert call.now == "waits"
    office.reload(plan(AB))
    office.wait(1)
    assert (call.now, office.call().now) == ("unstaffed", "unstaffed")
    office.on("a")
    assert office.call().now == "a"


def test_limits_can_be_lifted():
    office = Office(plan(AB, flow("AB", waiting=NEVER, max_wait=NEVER, unstaffed_wait=NEVER)))
    office.off("a", "b")
    calls = [office.call() for _ in range(200)]
    office.wait(86400)
    assert {call.now for call in calls} == {"waits"}


def test_the_routers_own_limit_on_waiting_holds_even_for_unlimited_flows(monkeypatch):
    monkeypatch.setattr("engine.routing.MOST_WAITING", 2)
    office = Office(plan({"A": "a"}, flow("A", waiting=NEVER), flow("A", "other", places=NEVER)))
    assert [office.call(number).now for number in ("main", "main", "other", "main")] == ["a", "waits", "waits", "full"]
