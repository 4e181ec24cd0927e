"""A ring that seems cancelled is checked against the PBX's notes, unless the engine followed it from its start."""

from dataclasses import replace

import pytest

from engine import events
from engine.claims import Claim, Origin
from engine.commands import CallRecord, OfferRecord
from engine.past import PastCall
from engine.words import Outcome
from tests.rules.office import NOON, Office, plan
from tests.rules.test_recovery import talk


def overtaken(office):
    """AMI is behind. The call is answered, transferred and asks for its next flow before AMI tells of its ring."""
    claim = office.call().claim
    office.wait(1)
    office.tell(events.CallerLeft(claim.call))
    return claim


def adopted(office):
    """A new router lists the channels in the middle of a transfer, and so does not match the answer to the ring."""
    claim = Claim("unseen", Origin("main", None, "pbx"), rings=1, agents=("a",))
    office.tell(events.OfferDialled(replace(claim, ring_age=0.1)))
    office.wait(1)
    office.tell(events.CallerLeft(claim.call))
    office.tell(events.OfferEnded(claim.offers[0], Outcome.CANCELLED))
    return claim


def latest(office, kind):
    return [one for one in office.records if isinstance(one, kind)][-1]


@pytest.mark.parametrize("play", [overtaken, adopted])
@pytest.mark.parametrize("was_answered", [True, False])
def test_the_notes_decide_whether_it_was_answered(play, was_answered):
    office = Office(plan({"A": "a"}))
    claim = play(office)
    record, offer = latest(office, CallRecord), latest(office, OfferRecord)
    assert (record.provisional, offer.provisional, office.free()) == (True, True, "a")
    past = PastCall(claim, "main", NOON, (talk(claim, "a", NOON + 0.2, NOON + 0.8),)) if was_answered else None
    office.tell(events.CallRecovered(past, record, [offer]))
    record, offer = latest(office, CallRecord), latest(office, OfferRecord)
    expected = ("answered", "talked", NOON + 0.8) if was_answered else ("abandoned", "cancelled", NOON + 1)
    assert (record.result, offer.outcome, record.ended_at) == expected
    assert (offer.ended_at, record.provisional, offer.provisional) == (record.ended_at, False, False)


def test_a_ring_that_was_followed_throughout_is_final_at_once():
    office = Office(plan({"A": "a"}))
    call = office.call()
    office.tell(events.OfferDialled(call.claim))
    call.hang_up()
    assert not latest(office, CallRecord).provisional
