"""The beginning and the end of calls and offers: what each holds, frees and leaves on record."""

from itertools import count
from typing import Any

from engine import calling_back, clock, sticking, waiting, workload
from engine.claims import Claim, OfferId, Origin
from engine.commands import CallRecord, Entered, Finish
from engine.floor import Floor
from engine.model import Call, Flow, Offer
from engine.reasons import Reason, Rule, because
from engine.recent import Recent
from engine.words import CallState, Outcome, Result, Stage

WHY_LEFT = {
    Result.ABANDONED: Rule.CALLER_LEFT,
    Result.ANSWERED: Rule.PICKED_UP,
    Result.CALLBACK: Rule.CALLBACK,
    Result.LOST: Rule.VANISHED,
    Result.UNAVAILABLE: Rule.NO_ROUTER,
}
PACE_WEIGHT = 0.25
"""How far each answered wait moves a flow's pace."""


def _has_new_caller(known: Origin, said: Origin) -> bool:
    """Whether the call's channel or caller id has changed, as after an attended transfer that no router saw."""
    return not known.amended and bool(known.uniqueid) and (known.uniqueid, known.caller) != (said.uniqueid, said.caller)


def _handed_to(customer: Origin, origin: Origin) -> Origin:
    caller = {name: getattr(customer, name) for name in ("identity", "caller", "caller_name", "linkedid")}
    return origin._replace(**caller, amended=True)


def _may_have_missed_answer(offer: Offer) -> bool:
    """Whether a ring that looks cancelled may in fact have been answered.

    That is so if AMI has not reported the ring yet, or if we did not choose the agent and so may have come in halfway.
    It is so too if a transfer has changed the caller, since Asterisk's events may then come in any order.
    """
    return not offer.dialled or offer.reason == because(Rule.UNSEEN, offer.id.agent) or offer.call.origin.amended


class Ledger:
    def __init__(self, floor: Floor) -> None:
        self._floor = floor
        self._serial = count()
        self.ended: Recent[Finish] = Recent()
        self._customers: Recent[Origin] = Recent()
        """The customer of each call that was handed over before it had reached the engine."""

    def place_of(self, claim: Claim, now: float) -> tuple[Flow | None, float]:
        """The call's flow and its arrival. A ticket gives the arrival only of a call that is new to this engine."""
        flows, ticket = self._floor.flows, claim.ticket
        flow = (ticket and flows.get(ticket.flow)) or flows.get(
            self._floor.plan.flow_of(claim.hop or claim.origin.number) or ""
        )
        if ticket is None:
            return flow, now - claim.age
        known = self._floor.calls.get(claim.call)
        if known and known.dated:
            return flow, known.arrived
        return flow, clock.likely_arrival(self._floor, known.arrived if known else ticket.arrived, claim, now)

    def take_up(self, claim: Claim) -> Call | None:
        """The call, opened if it is new to this engine. None if no flow is there for it."""
        floor, ticket = self._floor, claim.ticket
        call = known = floor.calls.get(claim.call)
        is_on_record = True
        if call is None:
            flow, arrived = self.place_of(claim, floor.now)
            if flow is None:
                return None
            call = floor.calls[claim.call] = Call(
                claim.call, claim.origin, flow, arrived, next(self._serial), floor.now
            )
            call.take_turn()
            is_on_record = self.ended.pop(call.id, None) is not None
            if customer := self._customers.pop(call.id, None):
                call.origin = _handed_to(customer, call.origin)
        elif _has_new_caller(call.origin, claim.origin):
            self.hand_over(call.id, claim.origin)
        if known and call.state is not CallState.WAITING and not call.is_answered:
            if not call.dated:
                call.arrived = clock.likely_arrival(floor, call.arrived, claim, floor.now)
            if claim.age and not ticket and call.stage is Stage.NEW:  # It was first seen ringing in the plain hunt.
                call.arrived = min(call.arrived, floor.now - claim.age)
            if not call.ticketed and not call.origin.amended:
                call.origin = claim.origin
            call.flow.unanswered.leave(call.turn)
            call.take_turn()
        if ticket and not call.ticketed:
            call.group, call.stage, call.counted = ticket.group, ticket.stage, ticket.counted
            call.first_position, call.waited, call.callback = ticket.position, ticket.waited, ticket.callback
            call.rung = dict.fromkeys(ticket.rung)
        if call.first_position and not is_on_record:  # The router that let it in did not live to store that.
            floor.out.append(Entered(call.record))
        if known is None or (ticket and not call.ticketed):
            floor.out.append(call.record)
        call.ticketed = True
        call.dated = call.dated or claim.age > 0
        call.heard_at = floor.now
        return call

    def hand_over(self, name: str, customer: Origin) -> None:
        """The call keeps its turn. If it is talking, the customer takes over its sticky agent too."""
        call = self._floor.calls.get(name)
        if call is None:
            self._customers.note(name, customer)
            return
        if call.talk:
            sticking.undo_talk(self._floor, call.flow.plan, call.origin.identity, call.talk.agent)
        call.origin = _handed_to(customer, call.origin)
        self._floor.out.append(call.record)
        if call.talk:
            self._stick(call.talk)

    def pick_up(self, call: Call, ago: float = 0) -> None:
        if not call.is_answered:
            waiting.leave(self._floor, call)
            call.flow.unanswered.leave(call.turn)
            call.picked_up_at = self._floor.now - ago
            self._floor.out.append(call.record)

    def let_in(self, call: Call) -> None:
        """At its first ring or wait. A call that is turned away never gets this far."""
        if not call.first_position:
            call.first_position = call.position
            record = call.record
            self._floor.out += Entered(record), record

    def turn_away(self, claim: Claim) -> None:
        """End a call that has no flow."""
        now, reason = self._floor.now, because(Rule.NO_FLOW, claim.origin.number)
        self._close(
            CallRecord(claim.call, claim.origin, None, None, now - claim.age, ended_at=now),
            result=Result.UNKNOWN_NUMBER,
            reason=reason,
        )

    def finish(self, call: Call, result: Result, reason: Reason) -> None:
        waiting.leave(self._floor, call)
        del self._floor.calls[call.id]
        is_seen = not call.end_unseen and (call.talk is not None or call.left is not Result.LOST)
        ended_at = self._floor.now if is_seen else None
        record = call.record._replace(ended_at=ended_at, provisional=call.has_gap or not is_seen)
        if talk := call.talk:
            group = talk.group or call.group
            self._close(record, result, reason, group=group, agent=talk.id.agent, answered_at=talk.answered_at)
        elif call.picked_up_at is not None:
            self._close(record, result, reason, ending=call.ending)
        else:
            key = call.key if result in (Result.KEY, Result.CALLBACK) else None
            answered_at = self._floor.now if result is Result.ANSWERED else None
            self._close(record, result, reason, key=key, last_position=call.position, answered_at=answered_at)
            call.flow.unanswered.leave(call.turn)

    def _close(self, record: CallRecord, result: Result, reason: Reason, **more: Any) -> None:
        record = record._replace(result=result, reason=reason, **more)
        finish = Finish(record.id, result, reason, record.key or "", record.flow)
        self.ended.note(record.id, finish)
        self._floor.out += finish, record

    def caller_left(self, call: Call, result: Result) -> None:
        """A dialled offer goes on holding its agent, and the call's result, until its leg is gone."""
        call.left = Result.ANSWERED if call.left is Result.ANSWERED else result
        if not call.offers:
            self._conclude(call)
        for offer in [offer for offer in call.offers if not offer.dialled]:
            self.end_offer(offer, Outcome.CANCELLED)

    def _conclude(self, call: Call) -> None:
        if call.talk:
            self.finish(call, Result.ANSWERED, because(Rule.TALKED, call.talk.id.agent))
        elif call.left and call.picked_up_at is not None:
            self.finish(call, Result.ANSWERED, because(Rule.PICKED_UP))
        elif call.left:
            self.finish(call, call.left, because(WHY_LEFT.get(call.left, Rule.DIALPLAN)))

    def begin_offer(self, call: Call, offer_id: OfferId, group: str | None, reason: Reason, ago: float = 0) -> Offer:
        floor = self._floor
        waiting.leave(floor, call)
        self.let_in(call)
        offer = Offer(offer_id, call, floor.agent(offer_id.agent), group, floor.now - ago, reason)
        call.state, call.heard_at, call.rang_out_at = CallState.OFFERED, floor.now, None
        call.offers.append(offer)
        offer.agent.offers.append(offer)
        calling_back.offer_began(floor, offer)
        floor.refresh(offer.agent)
        floor.out.append(offer.record())
        return offer

    def begin_talk(self, offer: Offer, leg: str = "", ago: float = 0) -> None:
        call, flow, now = offer.call, offer.call.flow, max(self._floor.now - ago, offer.offered_at)
        if call.is_answered:
            return
        call.talk, offer.dialled, offer.answered_at = offer, True, now
        flow.unanswered.leave(call.turn)
        self._floor.touched[offer.agent] = None
        if call.waited and not call.callback:
            pace = (now - call.arrived) / call.first_position
            flow.pace = pace if flow.pace is None else flow.pace + PACE_WEIGHT * (pace - flow.pace)
        self._floor.out.append(offer.record(leg=leg))
        self._stick(offer)

    def end_offer(self, offer: Offer, outcome: Outcome, ending: str | None = None) -> None:
        floor, call = self._floor, offer.call
        is_seen = outcome is not Outcome.LOST
        if not is_seen:
            call.has_gap = True
            call.end_unseen |= call.talk is offer or call.left is not None
        if outcome is Outcome.TALKED:
            self.begin_talk(offer)
        if call.talk is offer:
            outcome = Outcome.TALKED
            if is_seen:
                self._stick(offer)
        elif outcome is Outcome.PICKED_UP:
            self.pick_up(call)
        if outcome is not Outcome.WITHDRAWN:
            call.rings = offer.id.ring
            call.note_rung(offer.id.agent)
        call.offers.remove(offer)
        record = offer.record(floor.now, outcome, ending)
        if outcome is Outcome.CANCELLED and not call.is_answered and _may_have_missed_answer(offer):
            call.has_gap, record = True, record._replace(provisional=True)
        floor.out.append(record if is_seen else record._replace(ended_at=None, provisional=True))
        workload.release(floor, offer, outcome, is_seen)
        calling_back.offer_ended(floor, offer)
        if not call.offers:
            call.state = CallState.AWAY
            self._conclude(call)

    def _stick(self, offer: Offer) -> None:
        sticking.after_talk(self._floor, offer.call.flow.plan, offer.call.origin.identity, offer.agent)
