"""Late and repeated events, broken requests, reloads and restarts."""

from dataclasses import replace
from itertools import permutations

import pytest

from engine import events
from engine.commands import CallRecord, CountRecord, MarkRecord, OfferRecord, RestRecord, StickyRecord, TallyRecord
from engine.plan import Device
from engine.restoring import Saved
from engine.words import DeviceState, Outcome
from tests.rules.office import Call, Office, agent, flow, plan


def test_an_agent_of_two_groups_gets_one_of_two_simultaneous_calls():
    office = Office(plan({"A": "a", "B": "a"}, flow("A"), flow("B", "other")))
    assert (office.call().now, office.call("other").now) == ("a", "waits")


def test_a_stale_idle_state_does_not_free_a_held_agent():
    office = Office(plan({"A": "a"}))
    office.call()
    office.idle("a")
    assert office.call().now == "waits"


def test_the_end_of_an_old_call_does_not_free_a_newer_offer():
    office = Office(plan({"A": "a"}))
    old = office.call()
    old.talk()
    office.call()
    old.answer().hang_up()
    assert (office.free(), office.results(old)) == ("", ["answered"])


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_wrap_up_holds_whatever_the_order_of_the_closing_events(order):
    office = Office(plan({"A": "a", "B": "a"}, flow("A"), flow("B", "other"), agents=[agent("a", wrapup=10)]))
    talk = office.call().answer()
    office.busy("a")
    waiting = office.call("other")
    closing = [
        events.DeviceChanged(Device("pbx", "a"), DeviceState.IDLE),
        events.CallerLeft(talk.claim.call),
        events.OfferEnded(talk.claim.offers[0], Outcome.TALKED),
    ]
    for index in order:
        office.tell(closing[index])
    office.wait(9.9)
    assert waiting.now == "waits"
    office.wait(0.1)
    assert waiting.now == "a"


def test_a_silent_sticky_agent_rings_again_only_after_the_others():
    office = Office(plan({"A": "abc"}, flow("A", sticky=100, cooldown=0)))
    office.call(caller="555").talk()
    call = office.call(caller="555")
    assert call.now + "".join(call.miss().now for _ in range(3)) == "abca"


def test_a_younger_call_gets_an_agent_whom_the_oldest_cannot_use():
    office = Office(plan({"A": "a", "B": "b"}, flow("B"), flow("A", "other")))
    office.busy("a", "b")
    oldest, younger = office.call(), office.call("other")
    office.idle("a")
    assert (oldest.now, younger.now) == ("waits", "a")


def test_no_timer_frees_an_agent_from_a_twelve_hour_talk():
    office = Office(plan({"A": "a"}))
    office.call().answer()
    office.wait(12 * 3600)
    assert office.call().now == "waits"


def test_the_first_report_of_a_ring_wins_and_later_ones_change_nothing():
    office = Office(plan({"A": "ab"}))
    call = office.call()
    first = call.claim
    assert call.ask().now == "b"
    office.wait(5)
    for late in (events.OfferDialled(first), events.OfferEnded(first.offers[0], Outcome.NO_ANSWER)):
        office.tell(late)
    assert office.free() == "a"


def test_an_unacknowledged_offer_is_released_and_the_call_keeps_its_turn():
    office = Office(plan({"A": "a"}))
    office.busy("a")
    first = office.call()
    before_the_offer = first.claim
    office.wait(1)
    second, third = office.call(), office.call()
    office.idle("a")
    office.tell(events.RequestsDropped((first.claim.call,)))
    assert second.now == "a"
    first.claim = before_the_offer
    assert first.ask().now == "waits"
    second.talk()
    assert (first.now, third.now, office.results(first)) == ("a", "waits", [])


def test_a_result_that_was_not_heard_is_repeated_and_recorded_once():
    office = Office(plan({"A": "a"}, flow("A", waiting=0)))
    office.busy("a")
    call = office.call()
    office.idle("a")
    assert (call.ask().now, office.results(call)) == ("full", ["full"])


def test_a_ring_that_the_router_did_not_offer_holds_its_agent():
    office = Office(plan({"A": "ab"}))
    call = office.call()
    office.tell(events.OfferDialled(replace(call.claim, agents=("b",))))
    assert office.free() == "a"


def test_a_survey_ends_what_is_gone_and_spares_what_is_newer():
    office = Office(plan({"A": "abc"}))
    kept, gone = office.call().answer(), office.call()
    office.wait(5)
    newer = office.call()
    office.tell(events.Surveyed("pbx", office.now - 1, {kept.claim.call}, {kept.claim.offers[0]}))
    assert (office.free(), office.results(gone), office.results(newer)) == ("b", ["lost"], [])


@pytest.mark.parametrize(
    "reloaded",
    [
        plan({"A": "abc"}),
        plan({"A": "bc"}),
        plan({"B": "abc"}),
        plan({"B": "abc"}, flow("B", "renamed"), numbers={"main": "renamed"}),
        plan({"B": "abc"}, flow("B", "unrelated")),
        plan({"A": "abc"}, flow("A", places=1)),
    ],
    ids=["same", "agent deleted", "group deleted", "flow renamed", "flow deleted", "places"],
)
def test_a_reload_drops_no_call_and_keeps_order_and_switches(reloaded):
    office = Office(plan({"A": "abc"}))
    office.off("b")
    office.busy("c")
    talk, first = office.call().answer(), office.call()
    office.wait(1)
    second = office.call()
    office.reload(reloaded)
    assert (first.now, second.now, office.free()) == ("waits", "waits", "")
    office.idle("c")
    assert (first.now, second.now) == ("c", "waits")
    first.talk()
    assert second.now == "c"
    assert office.results(talk.hang_up()) == ["answered"]


def test_an_agent_deleted_and_restored_in_mid_talk_is_still_held():
    office = Office(plan({"A": "ab"}))
    office.call().answer()
    office.reload(plan({"A": "b"}))
    office.reload(plan({"A": "ab"}))
    office.idle("a")
    assert office.free() == "b"


def restarted(office):
    def latest(kind):
        return {one.id: one for one in office.records if isinstance(one, kind)}.values()

    saved = Saved(
        office.engine.floor.off.values(),
        [one for one in office.records if isinstance(one, MarkRecord | CountRecord | StickyRecord)],
        [one for one in office.records if isinstance(one, RestRecord)],
        [one for one in latest(CallRecord) if not one.result],
        [one for one in latest(OfferRecord) if not one.outcome],
        [one for one in office.records if isinstance(one, TallyRecord)],
    )
    successor = Office(office.engine.floor.plan, office.now + 1, saved)
    successor.calls = {name: Call(successor, call.claim) for name, call in office.calls.items()}
    return successor


def test_a_new_engine_takes_up_talks_wrap_up_and_the_line_in_its_old_order():
    office = Office(plan({"A": "ab"}, agents=[agent("a", wrapup=60)]))
    office.talks(1)
    office.call().answer()
    for _ in range(2):
        office.call()
        office.wait(1)
    office = restarted(office)
    _, talk, first, second = office.calls.values()
    assert (second.ask().now, first.ask().now) == ("waits", "waits")
    talk.hang_up()
    assert (first.now, second.now, office.results(talk)) == ("b", "waits", ["answered"])


def test_a_call_that_is_known_only_by_its_ticket_goes_on_record_with_it():
    first, second = Office(plan({"A": "a"})), Office(plan({"A": "a"}))
    Call(second, first.call().claim).answer()
    assert [(one.group, one.first_position) for one in second.records if isinstance(one, CallRecord)] == [("A", 1)]


def test_requests_that_break_together_do_not_pass_an_agent_among_themselves():
    office = Office(plan({"A": "a"}))
    calls = [office.call() for _ in range(3)]
    office.tell(events.RequestsDropped(tuple(office.calls)))
    assert ([call.now for call in calls], office.free()) == (["a", "waits", "waits"], "a")


def test_time_going_back_undoes_no_overflow():
    office = Office(plan({"A": "a", "B": "b"}, flow("AB", places=2, overflow_after=5)))
    office.busy("a", "b")
    call = office.call()
    office.wait(5)
    office.now -= 1
    office.idle("b")
    assert call.now == "b"


def test_a_phone_that_fails_at_once_is_not_redialled_without_pause():
    office = Office(plan({"A": "a"}, flow("A", cooldown=0)))
    call = office.call().ask(Outcome.UNREACHABLE)
    assert call.now == "waits"
    office.wait(0.25)
    assert call.now == "a"
