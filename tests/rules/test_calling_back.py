"""One customer with a callback in each of two flows."""

from dataclasses import replace

import pytest

from engine import events
from engine.claims import Claim, Origin, Ticket
from engine.words import Outcome, Stage
from tests.rules.office import Call, Office, flow, plan


def stand_in(office, number, customer="555"):
    ticket = Ticket(number, None, office.now, Stage.ADMITTED, True, (), callback=True)
    claim = Claim(f"call{len(office.calls)}", Origin(number, customer, "pbx"), ticket=ticket)
    office.calls[claim.call] = Call(office, claim)
    office.wait(1)
    return office.calls[claim.call].ask()


@pytest.fixture
def office():
    return Office(plan({"A": "a", "B": "b"}, flow("A", "sales"), flow("B", "support")))


def test_one_that_waits_does_not_block_the_other(office):
    office.busy("a")
    assert (stand_in(office, "sales").now, stand_in(office, "support").now) == ("waits", "b")


def test_the_second_is_held_back_until_the_customers_line_is_free_and_holds_up_nobody(office):
    office.busy("a", "b")
    first, second = stand_in(office, "sales"), stand_in(office, "support")
    other = stand_in(office, "support", "556")
    office.idle("a", "b")
    assert (first.now, second.now, other.now) == ("a", "waits", "b")
    other.talk()
    office.tell(events.CallMoved(second.claim.call, agent="b"))
    first.talk()
    assert second.now == "waits"
    office.tell(events.CustomersEngaged(set()))
    assert second.now == "b"


def test_a_ring_that_no_agent_answers_lets_the_other_go_ahead(office):
    first, second = stand_in(office, "sales"), stand_in(office, "support")
    assert second.why == "its customer is being called back for another request"
    office.tell(events.OfferEnded(first.claim.offers[0], Outcome.NO_ANSWER))
    first.ask()
    office.wait(10)
    assert (first.now, second.now) == ("waits", "b")


def test_the_customers_own_call_is_not_held_back(office):
    stand_in(office, "sales")
    assert office.call("support", "555").now == "b"


def test_a_ring_from_before_a_restart_holds_the_other_back(office):
    ringing = Claim("old", Origin("sales", "555", "pbx"), rings=1, agents=("a",))
    ticket = Ticket("sales", "A", office.now, Stage.ADMITTED, True, (), callback=True)
    office.tell(events.OfferDialled(replace(ringing, ticket=ticket)))
    assert stand_in(office, "support").now == "waits"
