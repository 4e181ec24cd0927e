"""What the engine missed of a call is held back as provisional, and completed once from the PBX's notes."""

from dataclasses import replace

from engine import events
from engine.claims import Claim, OfferId, Origin
from engine.commands import CallRecord, Entered, OfferRecord
from engine.past import PastCall, PastRing
from engine.words import Outcome, Result
from tests.rules.office import NOON, Office, agent, flow, plan

HOUR = 3600


def vanish(office):
    """Returns the provisional records of a call that a survey no longer finds."""
    office.records.clear()
    office.tell(events.Surveyed("pbx", office.now, set(), set()))
    [record] = [one for one in office.records if isinstance(one, CallRecord)]
    offers = [one for one in office.records if isinstance(one, OfferRecord)]
    assert all(one.provisional and one.ended_at is None for one in (record, *offers))
    office.records.clear()
    return record, offers


def talk(claim, agent, answered_at, ended_at, ring=1):
    return PastRing(OfferId(claim.call, ring, agent), "A", answered_at, Outcome.TALKED, ended_at, answered_at)


def published(office, kind):
    assert not any(getattr(one, "provisional", False) for one in office.records)
    return [one for one in office.records if isinstance(one, kind)]


def test_a_short_talk_that_ended_in_a_long_outage_counts_for_its_true_length():
    office = Office(plan({"A": "a"}, agents=[agent("a", wrapup=30)]))
    call = office.call().answer()
    office.wait(8 * HOUR)
    record, offers = vanish(office)
    assert office.free() == "", "until the true end is known, the wrap-up runs from now"
    past = PastCall(call.claim, "main", NOON, (talk(call.claim, "a", NOON, NOON + 1),))
    office.tell(events.CallRecovered(past, record, offers))
    tally = office.engine.floor.agents["a"].tally
    assert (tally.calls, tally.talk, office.free()) == (1, 1, "a")
    assert [(one.outcome, one.ended_at) for one in published(office, OfferRecord)] == [("talked", NOON + 1)]
    assert (published(office, CallRecord)[-1].ended_at, published(office, Entered)) == (NOON + 1, [])


def test_a_wait_that_the_router_saw_is_kept_though_the_pbxs_clock_was_stepped_during_it():
    office = Office(plan({"A": "a"}))
    call = office.call()
    office.wait(8)
    call.answer()
    office.wait(100)
    record, offers = vanish(office)
    past = PastCall(call.claim, "main", NOON - 600, (talk(call.claim, "a", NOON + 9, NOON + 39),))
    office.tell(events.CallRecovered(past, record, offers))
    final = published(office, CallRecord)[-1]
    assert (final.arrived_at, final.answered_at, final.ended_at) == (NOON, NOON + 8, NOON + 38)


def test_with_no_notes_the_end_stays_unknown_and_adds_no_talk_time():
    office = Office(plan({"A": "a"}))
    office.call().answer()
    office.wait(HOUR)
    office.tell(events.CallRecovered(None, *vanish(office)))
    final, tally = published(office, CallRecord)[-1], office.engine.floor.agents["a"].tally
    assert (final.result, final.agent, final.ended_at, tally.calls, tally.talk) == ("answered", "a", None, 1, 0)


def test_a_call_that_no_router_saw_is_entered_once_and_leaves_a_newer_sticky_pair_alone():
    office = Office(plan({"A": "ab"}, flow("A", sticky=HOUR)))
    assert office.call(caller="+447700900001").talk() == "a"
    office.records.clear()
    claim = Claim("unseen", Origin("main", "+447700900001", "pbx"), rings=1, agents=("b",))
    past = PastCall(claim, "", NOON - 60, (talk(claim, "b", NOON - 50, NOON - 40),), Result.ANSWERED, NOON - 40)
    office.tell(events.CallRecovered(past, None, []))
    office.tell(events.OfferDialled(claim))
    assert (len(published(office, Entered)), office.free()) == (1, "ab"), "a late event does not open it again"
    assert [one.outcome for one in published(office, OfferRecord)] == [None, "talked"]
    assert office.call(caller="+447700900001").talk() == "a"


def test_a_call_that_the_engine_saw_end_is_not_recorded_again():
    office = Office(plan({"A": "a"}))
    call = office.call().answer().hang_up()
    past = PastCall(call.claim, "main", NOON, (talk(call.claim, "a", NOON, NOON),))
    office.tell(events.CallRecovered(past, None, []))
    assert (office.results(call), office.engine.floor.agents["a"].tally.calls) == (["answered"], 1)


def test_a_ring_that_was_missed_in_an_outage_is_added_to_a_call_that_goes_on():
    office = Office(plan({"A": "ab"}))
    call = office.call()
    office.tell(events.OfferDialled(call.claim))
    office.wait(30)
    office.tell(events.OfferDialled(replace(call.claim, rings=2, agents=("b",), group="A", ring_age=10)))
    [held] = [one for one in office.records if isinstance(one, OfferRecord) and one.provisional]
    office.records.clear()
    missed = PastRing(held.id, "A", NOON, Outcome.NO_ANSWER, NOON + 20)
    office.tell(events.CallRecovered(PastCall(call.claim, "main", NOON, (missed,)), None, [held], is_over=False))
    [completed] = published(office, OfferRecord)
    assert (completed.outcome, completed.ended_at, completed.reason) == ("no_answer", NOON + 20, held.reason)
    assert office.engine.floor.agents["b"].offers[0].offered_at == NOON + 20


def test_a_talk_that_was_taken_up_halfway_gets_its_caller_from_the_pbxs_notes():
    """The list of channels can be taken in the middle of a transfer, and then names the agent as the caller."""
    office = Office(plan({"A": "ab"}, flow("A", sticky=HOUR)))
    claim = Claim("unseen", Origin("main", None, "pbx", caller="s"), rings=1, agents=("b",), ring_age=2)
    office.tell(events.OfferDialled(claim))
    office.tell(events.OfferEnded(claim.offers[0], Outcome.TALKED))
    record = [one for one in office.records if isinstance(one, CallRecord)][-1]
    offer = [one for one in office.records if isinstance(one, OfferRecord)][-1]
    assert record.provisional
    office.records.clear()
    noted = replace(claim, origin=Origin("main", "+447700900001", "pbx", caller="07700900001"))
    office.tell(events.CallRecovered(PastCall(noted, "main", NOON, (talk(claim, "b", NOON, NOON),)), record, [offer]))
    assert published(office, CallRecord)[-1].origin.caller == "07700900001"
    assert office.call(caller="+447700900001").talk() == "b"
