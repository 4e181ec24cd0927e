"""The strategies that go by more than the ring, and tiers, skills, priorities and pauses."""

from collections import Counter

import pytest

from engine import events, floor
from engine.commands import SwitchRecord
from engine.plan import GroupPlan, MemberPlan
from engine.words import Outcome
from tests.rules.office import Office, agent, flow, plan
from tests.rules.test_mishaps import restarted


def office_with(strategy, names="abc", agents=(), members=None, tiers=None, **options):
    group = GroupPlan("A", tuple(names), strategy, members=members or {}, tiers=tiers or {1: 0})
    return Office(plan({"A": group}, flow("A", **options), agents=agents))


def after_uneven_work(strategy):
    """a has talked once, for long and lately; b twice, briefly; c thrice, for a while and long ago."""
    office = office_with(strategy)
    for name, talks in (("c", [20, 20, 20]), ("b", [1, 1]), ("a", [100])):
        office.off(*set("abc") - {name})
        for seconds in talks:
            call = office.call().answer()
            office.wait(seconds)
            call.hang_up()
        office.on(*"abc")
    return office


@pytest.mark.parametrize(
    ("strategy", "order"), [("longest_idle", "cba"), ("fewest_calls", "abc"), ("least_talk", "bca")]
)
def test_tallies_rank_the_agents_and_survive_a_restart(strategy, order):
    for office in (after_uneven_work(strategy), restarted(after_uneven_work(strategy))):
        assert "".join(office.call().now for _ in range(3)) == order


def test_tallies_start_afresh_at_midnight():
    office = after_uneven_work("fewest_calls")
    office.wait(12 * 3600)
    assert office.call().now == "c"


def test_a_silent_agent_does_not_stay_the_longest_idle():
    office = office_with("longest_idle", cooldown=0)
    office.call().miss().talk()
    assert office.call().now == "c"


def test_random_is_even_and_not_a_rotation():
    order = office_with("random").talks(900)
    assert all(250 < calls < 350 for calls in Counter(order).values())
    assert {order[at : at + 2] for at in range(899)} == {one + other for one in "abc" for other in "abc"}


def test_weights_are_met_and_nothing_is_owed_after_an_absence():
    office = office_with("weighted", members={"a": MemberPlan(weight=3), "b": MemberPlan(weight=2)})
    assert Counter(office.talks(60)) == {"a": 30, "b": 20, "c": 10}
    office.off("c")
    office.talks(100)
    office.on("c")
    assert office.talks(12).count("c") in (2, 3)


def test_ring_all_holds_everyone_until_their_own_leg_ends():
    office = office_with("ring_all")
    call, waiting = office.call(), office.call()
    assert (call.now, waiting.now) == ("abc", "waits")
    a, b, c = call.claim.offers
    office.tell(events.OfferDialled(call.claim))
    office.tell(events.OfferEnded(a, Outcome.REFUSED))
    office.tell(events.OfferAnswered(b))
    assert waiting.now == "waits"
    office.tell(events.OfferEnded(c, Outcome.CANCELLED))
    assert waiting.now == "c"
    office.tell(events.OfferEnded(b, Outcome.TALKED))
    assert (office.results(call), office.free()) == (["answered"], "b")


def test_those_who_rang_out_together_ring_together_again():
    office = office_with("ring_all")
    call = office.call()
    office.tell(events.OfferDialled(call.claim))
    for offer in call.claim.offers:
        office.tell(events.OfferEnded(offer, Outcome.NO_ANSWER))
        office.wait(0.01)
    call.ask()
    office.wait(5)
    assert call.now == "abc"


def tiered(**options):
    members = {"c": MemberPlan(tier=2), "d": MemberPlan(tier=3)}
    return office_with("equal", "abcd", members=members, tiers={1: 0, 2: 30, 3: 60}, **options)


def test_higher_tiers_join_as_the_wait_grows():
    office = tiered()
    calls = [office.call() for _ in range(4)]
    seen = []
    for _ in range(3):
        seen.append([call.now for call in calls[2:]])
        office.wait(30)
    assert seen == [["waits", "waits"], ["c", "waits"], ["c", "d"]]


def test_a_tier_joins_at_once_while_nobody_below_it_is_there():
    office = tiered()
    office.busy("a")
    office.off("b")
    call = office.call()
    assert call.now == "waits"
    office.off("a")
    assert (call.now, "tier 2 has joined" in call.why) == ("c", True)


SKILLED = [agent("b", skills=(("spanish", 1),)), agent("c", skills=(("billing", 1), ("spanish", 3)))]


def test_a_demand_relaxes_with_time():
    office = office_with("equal", agents=SKILLED, skills=(("spanish", 2),), relax=((10, (("spanish", 1),)), (20, ())))
    calls = [office.call() for _ in range(3)]
    seen = []
    for _ in range(3):
        seen.append([call.now for call in calls])
        office.wait(10)
    assert seen == [["c", "waits", "waits"], ["c", "b", "waits"], ["c", "b", "a"]]


def test_a_single_call_can_ask_for_skills_and_blocks_nobody():
    office = office_with("equal", agents=SKILLED)
    calls = [office.call(skills=(("billing", 1),)), office.call(skills=(("billing", 1),)), office.call()]
    assert [call.now for call in calls] == ["c", "waits", "a"]


def test_ever_new_demands_do_not_pile_up():
    office = office_with("equal", agents=SKILLED)
    waiting = office.call(skills=(("spanish", 9),))
    for level in range(10, 200):
        office.call(skills=(("spanish", level),)).hang_up()
    assert len(office.engine.floor.groups["A"].pools) <= floor.MOST_DEMANDS
    office.reload(plan({"A": "a"}, agents=[agent("a", skills=(("spanish", 9),))]))
    assert waiting.now == "a"


def test_priority_comes_from_the_dialplan_then_the_caller_then_the_flow():
    office = office_with("equal", "a", priority=1, priority_callers={"555": 2})
    talk = office.call()
    calls = [office.call(caller="555", priority=0), office.call(), office.call(caller="555"), office.call(priority=3)]
    for call in reversed(calls):
        talk.talk()
        talk = call
        assert call.now == "a"


def test_missed_rings_in_a_row_pause_the_agent_for_a_while():
    office = office_with("equal", "a", cooldown=0, pause_after=2, pause_for=60, unstaffed_wait=600)
    office.call().miss().talk()
    call = office.call().miss().miss()
    assert (call.now, office.engine.floor.off["a"].reason) == ("waits", "missed rings")
    office = restarted(office)
    call = office.calls[call.claim.call].ask()
    office.wait(59)
    assert call.now == "a"
    assert call.miss().now == "a"


def test_switching_by_hand_cancels_the_automatic_return():
    office = office_with("equal", "a", pause_after=1, pause_for=60)
    office.call().miss().hang_up()
    office.tell(events.Decided(SwitchRecord("a", False, "lunch")))
    office.wait(3600)
    assert office.free() == ""


def test_wrap_up_can_be_extended_and_ended_but_a_cool_down_cannot():
    office = office_with("equal", "a", agents=[agent("a", wrapup=10)])
    office.talks(1)
    office.tell(events.WrapupChanged("a", 10))
    office.wait(19)
    call = office.call()
    assert call.now == "waits"
    office.tell(events.WrapupChanged("a", None))
    assert call.now == "a"
    call.miss()
    office.tell(events.WrapupChanged("a", None))
    assert call.now == "waits"


def test_a_key_during_a_ring_takes_effect_only_if_nobody_answers():
    office = office_with("equal", "a")
    office.busy("a")
    first, second = office.call(), office.call()
    office.idle("a")
    for call in (first, second):
        office.tell(events.KeyChosen(call.claim.call, "0"))
    assert (first.now, second.now) == ("a", "key")
    assert first.miss().now == "key"
