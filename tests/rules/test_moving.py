"""Waiting calls that a person moves."""

from engine.events import CallMoved
from engine.plan import GroupPlan, MemberPlan
from tests.rules.office import Office, flow, plan


def move(office, call, **where):
    office.tell(CallMoved(call.claim.call, **where))
    return call.now


def test_a_caller_at_the_front_still_waits_for_their_sticky_agent_alone():
    office = Office(plan({"A": "ab"}, flow(["A"], waiting=0, sticky=999, sticky_wait=60)))
    assert office.call(caller="1").talk() == office.call(caller="1").talk() == "a"
    office.off("b")
    assert office.call(caller="2").talk() == "a"
    office.on("b")
    office.busy("a")
    first, second = office.call(caller="1"), office.call(caller="2")
    assert move(office, second) == "waits"
    office.idle("a")
    assert (first.now, second.now) == ("waits", "a")


def test_a_caller_goes_only_to_a_flow_that_would_let_them_wait_and_keeps_their_arrival():
    flows = flow(["A"]), flow(["B"], "small", waiting=2), flow(["B"], "brief", max_wait=30)
    office = Office(plan({"A": "a", "B": "b"}, *flows))
    office.busy("a", "b")
    early, second = office.call(), office.call()
    office.wait(15)
    late = office.call("small")
    for call, to in ((early, "brief"), (early, "small"), (second, "small")):
        move(office, call, flow=to)
    assert [call.claim.ticket.flow for call in (early, second)] == ["small", "main"]
    office.idle("b")
    assert (early.now, late.now) == ("b", "waits")


def test_a_caller_is_given_only_to_a_free_agent_of_their_flow():
    tiered = GroupPlan("A", ("a", "b"), members={"b": MemberPlan(tier=2)}, tiers={1: 0, 2: 60})
    office = Office(plan({"A": tiered, "Z": "z"}, flow(["A"])))
    office.busy("a")
    call = office.call()
    assert [move(office, call, agent=name) for name in "azb"] == ["waits", "waits", "b"]
    assert call.why == "a person gave the call to b"
