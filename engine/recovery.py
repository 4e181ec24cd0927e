"""Completes the records of a call that no router saw in full, from what the PBX noted of it.

When the engine has missed part of a call, it frees the agent at once and marks its records `provisional`. The program
holds those back, and returns them here with the PBX's notes. So each record is published once, with its true times.
"""

from engine import sticking, workload
from engine.commands import CallRecord, Entered, Finish, OfferRecord
from engine.events import CallRecovered
from engine.floor import Floor
from engine.ledger import WHY_LEFT, Ledger
from engine.past import PastCall, PastRing
from engine.plan import FlowPlan
from engine.reasons import Rule, because
from engine.words import Outcome, Result

TURNED_AWAY = Result.CLOSED, Result.FULL, Result.UNKNOWN_NUMBER, Result.UNSTAFFED
"""A call that ends so with no ring and no ticket was never let in."""


def recover(floor: Floor, ledger: Ledger, event: CallRecovered) -> None:
    """A call that is over gets its final records. One that goes on gets only the missed rings that we did not see."""
    past, offers = event.past, {offer.id: offer for offer in event.offers}
    if not event.is_over:
        for ring in past.rings if past else ():
            known = offers.get(ring.offer)
            if ring.outcome.missed and (known is None or known.provisional):
                floor.out.append(_offer_record(ring, known))
        return

    is_provisional = event.record is not None and event.record.provisional
    if past and past.claim.call in ledger.ended and not is_provisional:
        return  # Its own events came in while its notes were being read.
    call = _reopen(floor, event.record, past)
    saw_the_answer = any(offer.answered_at is not None for offer in offers.values())
    if past and not saw_the_answer and not (event.record and event.record.ended_at):
        # The wait ended unseen, so both of its ends are taken from one clock, the PBX's.
        call = call._replace(arrived_at=past.arrived_at)
    call = _publish_open(floor, call, past)
    for ring in past.rings if past else ():
        known = offers.get(ring.offer)
        if known is None or not _is_final(known):
            offer = _offer_record(ring, known)
            if ring.answered_at is not None and (known is None or known.answered_at is None):
                # No router saw the answer, so the talk's beginning is published before its end.
                floor.out.append(offer._replace(ended_at=None, outcome=None, ending=None, leg=ring.leg))
            offers[ring.offer] = _finish_offer(floor, call, offer)
    for name, offer in offers.items():
        if offer.provisional or offer.outcome is None:
            offers[name] = _finish_offer(floor, call, offer)

    talk = next((offer for offer in offers.values() if offer.outcome is Outcome.TALKED), None)
    call = _conclude(call, event.record, past, talk)._replace(provisional=False)
    assert call.result, "a call that is over has a result"
    ledger.ended.note(call.id, Finish(call.id, call.result, call.reason, call.key or "", call.flow))
    floor.out.append(call)


def _is_final(offer: OfferRecord) -> bool:
    """A withdrawn offer is not final: if the PBX has a note of it, the phone rang after all."""
    return offer.outcome not in (None, Outcome.WITHDRAWN) and not offer.provisional


def _flow_plan(floor: Floor, name: str | None) -> FlowPlan:
    """The flow may have left the file since."""
    return floor.plan.flows.get(name or "") or FlowPlan(name or "", ())


def _reopen(floor: Floor, known: CallRecord | None, past: PastCall | None) -> CallRecord:
    """The call as it stood before its end."""
    call = known or _first_record(floor, past)
    if past:
        rings = max([call.rings, *(ring.offer.ring for ring in past.rings)])
        call = _with_noted_caller(floor, call, past)._replace(rings=rings)
    return call._replace(ended_at=None, result=None, provisional=False)


def _publish_open(floor: Floor, call: CallRecord, past: PastCall | None) -> CallRecord:
    """With its entry into the flow, if no router published that."""
    is_let_in = past and (past.rings or past.claim.ticket or past.result not in TURNED_AWAY)
    if call.flow and is_let_in and not call.first_position:
        ticket = past.claim.ticket if past else None
        call = call._replace(first_position=max(1, ticket.position if ticket else 0))
        floor.out += call, Entered(call, late=True)
    else:
        floor.out.append(call)
    return call


def _with_noted_caller(floor: Floor, call: CallRecord, past: PastCall) -> CallRecord:
    """An attended transfer may have put the customer in the place of the agent who dialled."""
    origin, noted = call.origin, past.claim.origin
    if origin.amended:
        return call
    if origin.identity != noted.identity and past.talk:
        flow, agent = _flow_plan(floor, call.flow), floor.agent(past.talk.offer.agent)
        sticking.undo_talk(floor, flow, origin.identity, agent)
        sticking.after_past_talk(floor, flow, noted.identity, agent, past.talk.ended_at or past.talk.offered_at)
    origin = origin._replace(identity=noted.identity, caller=noted.caller, caller_name=noted.caller_name)
    return call._replace(origin=origin)


def _first_record(floor: Floor, past: PastCall | None) -> CallRecord:
    assert past, "a call that is in no store is known from the PBX's notes"
    claim, ticket = past.claim, past.claim.ticket
    flow = past.flow or floor.plan.flow_of(claim.hop or claim.origin.number)
    return CallRecord(
        claim.call,
        claim.origin,
        None if past.result is Result.UNKNOWN_NUMBER else flow,
        ticket.group if ticket else None,
        past.arrived_at,
        service_level=_flow_plan(floor, flow).service_level,
        callback=bool(ticket and ticket.callback),
    )


def _offer_record(ring: PastRing, known: OfferRecord | None) -> OfferRecord:
    """Of a talk whose beginning a router saw, only the length is taken from the PBX, whose clock may have moved."""
    offered_at, answered_at, ended_at = ring.offered_at, ring.answered_at, ring.ended_at
    if known and known.answered_at is not None and answered_at is not None:
        ended_at = None if ended_at is None else known.answered_at + ended_at - answered_at
        offered_at, answered_at = known.offered_at, known.answered_at
    return OfferRecord(
        ring.offer,
        known.group if known and known.group else ring.group,
        offered_at,
        known.reason if known else because(Rule.UNSEEN, ring.offer.agent),
        answered_at,
        ended_at,
        ring.outcome,
        ring.ending,
        late=True,
    )


def _finish_offer(floor: Floor, call: CallRecord, offer: OfferRecord) -> OfferRecord:
    """A talk counts for its agent only now, when its length is known."""
    outcome = offer.outcome or (Outcome.LOST if offer.answered_at is None else Outcome.TALKED)
    offer = offer._replace(outcome=outcome, provisional=False, late=True)
    floor.out.append(offer)
    if offer.answered_at is not None:
        agent = floor.agent(offer.id.agent)
        workload.count_past_talk(floor, agent, offer)
        last_heard = offer.ended_at or offer.answered_at
        sticking.after_past_talk(floor, _flow_plan(floor, call.flow), call.origin.identity, agent, last_heard)
    return offer


def _conclude(
    call: CallRecord, known: CallRecord | None, past: PastCall | None, talk: OfferRecord | None
) -> CallRecord:
    if talk:
        return call._replace(
            group=talk.group or call.group,
            agent=talk.id.agent,
            answered_at=talk.answered_at,
            ended_at=talk.ended_at,
            result=Result.ANSWERED,
            reason=because(Rule.TALKED, talk.id.agent),
            last_position=None,
        )
    if past and past.picked_up_at is not None:
        call = call._replace(answered_at=past.picked_up_at, ending=past.ending, last_position=None)
        return call._replace(ended_at=past.ended_at, result=Result.ANSWERED, reason=because(Rule.PICKED_UP))
    if known and known.result and (known.ended_at is not None or past is None):
        return call._replace(ended_at=known.ended_at, result=known.result)
    if call.answered_at is not None:  # It was picked up, and so has a talk but no agent.
        ended_at = (past.talk or past).ended_at if past else None
        return call._replace(ended_at=ended_at, result=Result.ANSWERED, reason=because(Rule.PICKED_UP))
    result = past.result if past and past.result else Result.LOST
    key = past.key if past and past.key else None
    if result is Result.KEY:
        reason = because(Rule.KEY, key)
    elif result is Result.CLOSED and call.flow:
        reason = because(Rule.CLOSED, call.flow)
    elif result is Result.UNKNOWN_NUMBER:
        reason = because(Rule.NO_FLOW, call.origin.number)
    elif result is Result.ANSWERED:  # The note of its talk was past the journal's limit.
        result, reason = Result.LOST, because(Rule.VANISHED)
    else:
        reason = because(WHY_LEFT.get(result, Rule.DIALPLAN))
    return call._replace(
        group=call.group or next((ring.group for ring in (past.rings if past else ()) if ring.group), None),
        ended_at=past.ended_at if past else None,
        result=result,
        reason=reason,
        key=key,
        last_position=call.last_position or call.first_position,
    )
