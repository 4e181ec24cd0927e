"""`unstaffed_wait` for calls that need skills."""

import pytest

from engine.commands import MembershipRecord
from engine.events import Decided
from tests.rules.office import Office, agent, flow, plan

SPANISH, FLUENT = (("spanish", 1),), (("spanish", 3),)


def site(skills_of_a=FLUENT, skills_of_b=(), **options):
    people = [agent("a", skills=skills_of_a), agent("b", skills=skills_of_b)]
    return plan({"A": "ab"}, flow("A", unstaffed_wait=60, **options), agents=people)


@pytest.mark.parametrize(
    "a_leaves",
    [
        lambda office: office.off("a"),
        lambda office: office.unplug("a"),
        lambda office: office.tell(Decided(MembershipRecord("a", "A", False))),
        lambda office: office.reload(site(skills_of_a=SPANISH)),
    ],
)
def test_the_wait_runs_from_when_the_last_agent_with_the_skill_left(a_leaves):
    office = Office(site())
    office.busy("a", "b")
    office.wait(500)
    fluent, plain = office.call(skills=FLUENT), office.call()
    office.wait(100)
    a_leaves(office)
    office.wait(59)
    assert fluent.now == "waits"
    office.wait(1)
    assert (fluent.now, plain.now, office.call(skills=FLUENT).now) == ("unstaffed", "waits", "unstaffed")
    assert "with the skills that it needs" in fluent.why


def test_a_caller_stays_for_an_agent_whom_a_later_relax_step_reaches():
    office = Office(site(skills_of_b=SPANISH, skills=FLUENT, relax=((30, (("spanish", 2),)), (200, SPANISH))))
    office.off("a")
    call = office.call()
    office.wait(199)
    assert call.now == "waits"
    office.wait(1)
    assert call.now == "b"


def test_a_caller_leaves_before_a_relax_step_that_would_reach_nobody():
    office = Office(site(skills=FLUENT, relax=((200, SPANISH),)))
    office.off("a")
    call = office.call()
    office.wait(60)
    assert call.now == "unstaffed"


def test_an_agent_who_comes_back_starts_the_wait_again():
    office = Office(site(skills=FLUENT))
    office.busy("a")
    office.off("a")
    call = office.call()
    office.wait(59)
    office.on("a")
    office.off("a")
    office.wait(59)
    assert call.now == "waits"
    office.wait(1)
    assert call.now == "unstaffed"
