"""Steps of the wall clock, and times that another clock wrote down."""

from dataclasses import replace

import pytest

from engine.commands import CallRecord, LoginRecord, OverrideRecord, RestRecord, StickyRecord, SwitchRecord
from engine.events import Decided, Surveyed
from engine.plan import NEVER, AgentPlan, Device
from engine.plausible import plausible
from engine.presence import Presence
from engine.restoring import Saved
from engine.words import Rest
from tests.rules.office import NOON, Office, agent, flow, plan
from tests.rules.test_sites import UNTIL_ONE

HOUR, YEAR = 3600, 365 * 86400
any_step = pytest.mark.parametrize("by", [600, -600, 9 * HOUR, YEAR, -YEAR, 1000 - NOON])


def changes_after(office, seconds, look):
    """What `look` shows one second before that time is up, and then when it is up."""
    office.wait(seconds - 1)
    before = look()
    office.wait(1)
    return before, look()


@any_step
def test_a_caller_waits_for_max_wait_and_no_longer(by):
    office = Office(plan({"A": "a"}, flow("A", max_wait=300)))
    office.busy("a")
    call = office.call()
    office.wait(100)
    office.step_clock(by)
    assert changes_after(office, 200, lambda: call.now) == ("waits", "timeout")


@any_step
def test_a_caller_in_an_unstaffed_flow_waits_for_unstaffed_wait(by):
    office = Office(plan({"A": "a"}, flow("A", unstaffed_wait=60)))
    office.off("a")
    call = office.call()
    office.wait(20)
    office.step_clock(by)
    assert changes_after(office, 40, lambda: call.now) == ("waits", "unstaffed")


@any_step
def test_callers_keep_their_order(by):
    office = Office(plan({"A": "a"}))
    office.busy("a")
    early = office.call()
    office.wait(1)
    office.step_clock(by)
    late = office.call()
    office.idle("a")
    assert (early.now, late.now) == ("a", "waits")
    assert office.engine.turn_of(early.claim, office.now) < office.engine.turn_of(late.claim, office.now)


@any_step
def test_a_wait_a_talk_and_a_wrap_up_keep_their_lengths(by):
    office = Office(plan({"A": "a"}, agents=[agent("a", wrapup=30)]))
    call = office.call()
    for seconds, then in ((4, call.answer), (50, call.hang_up)):
        office.wait(seconds)
        office.step_clock(by if seconds == 4 else HOUR)
        then()
    [stored] = [one for one in office.records if isinstance(one, CallRecord) and one.result]
    assert (stored.answered_at - stored.arrived_at, stored.ended_at - stored.answered_at) == (4, 50)
    office.step_clock(-HOUR)
    assert office.engine.floor.agents["a"].tally[2:4] == (1, 50)
    assert changes_after(office, 30, office.free) == ("", "a")


@any_step
def test_an_automatic_pause_keeps_its_length(by):
    office = Office(plan({"A": "a"}, flow("A", pause_after=1, pause_for=60)))
    office.call().miss().hang_up()
    office.step_clock(by)
    assert changes_after(office, 60, office.free) == ("", "a")


@any_step
def test_an_override_keeps_its_length(by):
    office = Office(plan({"A": "a"}, flow("A", hours="day"), schedules={"day": UNTIL_ONE}))
    office.tell(Decided(OverrideRecord("day", False, office.now, office.now + 90)))
    office.step_clock(by)
    assert changes_after(office, 90, lambda: "day" in office.engine.floor.overrides) == (True, False)


@any_step
def test_a_sticky_pair_keeps_its_age(by):
    office = Office(plan({"A": "ab"}, flow("A", sticky=300)))
    office.call(caller="555").talk()
    office.step_clock(by)
    floor = office.engine.floor
    office.wait(300)
    assert floor.memory.sticky_agent(floor.plan.flows["main"], "555", office.now) == "a"
    office.wait(61)
    assert not floor.memory.pairs(None, "555")


@any_step
def test_the_agent_who_was_idle_longest_still_is_and_the_shares_go_on(by):
    groups = {"A": replace(plan({"A": "ab"}).groups["A"], strategy="longest_idle"), "B": "c"}
    office = Office(plan(groups, flow("AB", distribution="fair")))
    talked = ""
    for _ in range(6):
        talked += office.call().talk()
        office.wait(1)
        office.step_clock(by)
        by = -by
    assert talked == "acbcac"


@any_step
def test_a_list_of_channels_that_was_taken_before_a_call_came_does_not_end_it(by):
    office = Office(plan({"A": "a"}))
    office.wait(1)
    call = office.call()
    office.step_clock(by)
    office.tell(Surveyed("pbx", NOON + by, set(), set()))
    assert call.now == "a"


def test_opening_hours_follow_the_clock_both_ways_and_the_line_is_still_served():
    office = Office(plan({"A": "a"}, flow("A", hours="day"), schedules={"day": UNTIL_ONE}))
    office.busy("a")
    early = office.call()
    office.wait(1)
    office.step_clock(9 * HOUR)
    assert (early.now, office.call().now) == ("waits", "closed")
    office.step_clock(-9 * HOUR)
    assert office.call().now == "waits"
    office.wait(1)
    office.step_clock(-9 * HOUR)
    office.idle("a")
    assert (early.now, office.call().now) == ("a", "closed")


def test_states_are_restated_each_hour_after_the_clock_went_back():
    office = Office(plan({"A": "a"}))
    presence = Presence(office.engine.floor)
    presence.changes()
    office.step_clock(-YEAR)
    assert [(one.at, one.state) for one in presence.restated_at(office.now)] == [(NOON - YEAR, "free")]
    office.wait(HOUR)
    assert [one.at for one in presence.restated()] == [NOON - YEAR + HOUR]


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(("router_off_by", "pbx_off_by"), [(600, 0), (-600, 0), (0, 600), (YEAR, 0), (-YEAR, 0)])
def test_a_ticket_from_another_clock_keeps_the_wait_and_the_order(router_off_by, pbx_off_by, stored):
    site = plan({"A": "a"}, flow("A", max_wait=300))
    office = Office(site)
    office.busy("a")
    early = office.call()
    office.wait(20)
    late = office.call()
    office.wait(80)
    calls = [call.record for call in office.engine.floor.calls.values()] if stored else []
    restarted = Office(site, office.now + router_off_by, Saved(calls=calls))
    restarted.busy("a")
    restarted.calls = office.calls
    for call, age in ((late, 80), (early, 100)):
        call.office, call.claim = restarted, replace(call.claim, age=age + pbx_off_by, entered=NOON + 100 - age)
        call.ask()
    assert changes_after(restarted, 200, lambda: (early.now, late.now)) == (("waits", "waits"), ("timeout", "waits"))


@pytest.mark.parametrize("by", [600, -600])
def test_callers_from_another_clock_keep_their_order_however_long_their_requests_were_held(by):
    office = Office(plan({"A": "a"}))
    office.busy("a")
    early, late = office.call(), office.call()
    restarted = Office(plan({"A": "a"}), NOON + 10 + by)
    restarted.busy("a")
    restarted.calls = office.calls
    # The earlier caller asked a second ago, and so says that they are the younger.
    for call, entered, age in ((early, NOON, 9), (late, NOON + 0.1, 9.9)):
        call.office, call.claim = restarted, replace(call.claim, entered=entered, age=age)
    restarted.engine.compare_clocks([early.claim, late.claim], restarted.now)
    early.ask()
    late.ask()
    restarted.idle("a")
    assert (early.now, late.now) == ("a", "waits")


def test_what_a_fast_clock_saved_is_limited_to_what_is_possible():
    people = [agent("a", wrapup=10), agent("b"), agent("c"), AgentPlan("d", "4", hotdesk=True)]
    main = flow("A", cooldown=5, pause_for=20, sticky=100, max_wait=NEVER)
    site = plan({"A": "abcd"}, main, agents=people, desks={"x": (Device("pbx", "x"),)}, schedules={"day": UNTIL_ONE})
    then = NOON + YEAR
    saved = Saved(
        rests=[RestRecord("a", Rest.WRAPUP, then), RestRecord("b", Rest.COOLDOWN, then)],
        decisions=[
            SwitchRecord("c", False, "missed rings", then),
            LoginRecord("d", "x", then),
            OverrideRecord("day", False, then, then + 50),
        ],
        memory=[StickyRecord("main", "555", "a", then)],
    )
    office = Office(site, NOON, plausible(saved, site, NOON))
    floor = office.engine.floor
    assert floor.logins["d"].since == floor.memory.pairs(None, "555")[0].talked_at == NOON
    assert changes_after(office, 5, office.free) == ("", "b")
    assert changes_after(office, 5, office.free) == ("b", "ab")
    assert changes_after(office, 10, office.free) == ("ab", "abc")
    assert changes_after(office, 30, lambda: "day" in floor.overrides) == (True, False)
