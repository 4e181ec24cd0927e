"""The beginning and the end of calls and offers: what each holds, frees and leaves on record."""

from itertools import count

from engine import waiting
from engine.commands import CallRecord, Finish, RestRecord, StickyRecord
from engine.events import Claim, OfferId
from engine.floor import Floor
from engine.model import Agent, Call, Flow, Offer
from engine.reasons import Reason, Rule, because
from engine.recent import Recent
from engine.words import CallState, Outcome, Rest, Result, Stage

LEAST_RETRY = 0.25
"""Even with no cool-down, a phone that fails at once is not dialled again sooner than this."""

WHY_LEFT = {Result.ABANDONED: Rule.CALLER_LEFT, Result.ANSWERED: Rule.PICKED_UP, Result.LOST: Rule.VANISHED}


class Ledger:
    def __init__(self, floor: Floor) -> None:
        self._floor = floor
        self._serial = count()
        self.ended: Recent[Finish] = Recent()

    def place_of(self, claim: Claim, now: float) -> tuple[Flow | None, float]:
        """The call's flow and its arrival, by its ticket if it has one."""
        flows, ticket = self._floor.flows, claim.ticket
        flow = (ticket and flows.get(ticket.flow)) or flows.get(self._floor.plan.flow_of(claim.origin.number) or "")
        return flow, ticket.arrived if ticket else now - claim.age

    def take_up(self, claim: Claim) -> Call | None:
        """The call, opened if it is new to this engine. None if no flow is there for it."""
        floor, ticket = self._floor, claim.ticket
        call = floor.calls.get(claim.call)
        if call is None:
            flow, arrived = self.place_of(claim, floor.now)
            if flow is None:
                return None
            call = Call(claim.call, claim.origin, flow, arrived, next(self._serial), floor.now)
            floor.calls[call.id] = call
            self.ended.pop(call.id, None)
            floor.out.append(call.record)
        elif claim.age and not ticket and call.stage is Stage.NEW:
            call.arrived = min(call.arrived, floor.now - claim.age)  # It was first seen ringing in the plain hunt.
        if ticket and not call.ticketed:
            call.group, call.stage, call.counted = ticket.group, ticket.stage, ticket.counted
            call.rung = dict.fromkeys(ticket.rung)
        call.ticketed = True
        call.heard_at = floor.now
        return call

    def turn_away(self, claim: Claim) -> None:
        """End a call that has no flow."""
        now, reason = self._floor.now, because(Rule.NO_FLOW, claim.origin.number)
        record = CallRecord(claim.call, claim.origin, None, None, now - claim.age)
        self._close(record, Result.UNKNOWN_NUMBER, reason)

    def finish(self, call: Call, result: Result, reason: Reason, talk: Offer | None = None) -> None:
        waiting.leave(self._floor, call)
        del self._floor.calls[call.id]
        record = call.record
        if talk:
            record = record._replace(agent=talk.id.agent, answered_at=talk.answered_at)
        elif result is Result.ANSWERED:
            record = record._replace(answered_at=self._floor.now)
        self._close(record, result, reason)

    def _close(self, record: CallRecord, result: Result, reason: Reason) -> None:
        finish = Finish(record.id, result, reason)
        self.ended.note(record.id, finish)
        self._floor.out += finish, record._replace(ended_at=self._floor.now, result=result, reason=reason)

    def caller_left(self, call: Call, result: Result) -> None:
        """A dialled offer goes on holding its agent, and the call's result, until its leg is gone."""
        call.left = result
        if call.offer is None:
            self.finish(call, result, because(WHY_LEFT.get(result, Rule.DIALPLAN)))
        elif not call.offer.dialled:
            self.end_offer(call.offer, Outcome.CANCELLED)

    def begin_offer(self, call: Call, offer_id: OfferId, group: str | None, reason: Reason) -> Offer:
        floor = self._floor
        waiting.leave(floor, call)
        offer = Offer(offer_id, call, floor.agent(offer_id.agent), group, floor.now, reason)
        call.state, call.offer, call.heard_at = CallState.OFFERED, offer, floor.now
        offer.agent.offers.append(offer)
        floor.refresh(offer.agent)
        floor.out.append(offer.record)
        return offer

    def begin_talk(self, offer: Offer) -> None:
        offer.dialled, offer.answered_at = True, self._floor.now
        self._floor.out += offer.record, offer.call.record
        self._stick(offer)

    def end_offer(self, offer: Offer, outcome: Outcome) -> None:
        floor, call, agent = self._floor, offer.call, offer.agent
        if offer.answered_at is not None:
            outcome = Outcome.TALKED
        elif outcome is Outcome.TALKED:
            self.begin_talk(offer)
        call.state, call.offer = CallState.AWAY, None
        if outcome is not Outcome.WITHDRAWN:
            call.rings = offer.id.ring
            call.note_rung(offer.id.agent)
        floor.out.append(offer.record._replace(ended_at=floor.now, outcome=outcome))

        agent.offers.remove(offer)
        if outcome is Outcome.TALKED:
            self.rest(agent, Rest.WRAPUP, floor.now + agent.plan.wrapup)
        elif outcome.missed:
            soonest = 0 if outcome is Outcome.NO_ANSWER else offer.offered_at + LEAST_RETRY
            self.rest(agent, Rest.COOLDOWN, max(soonest, floor.now + call.flow.plan.cooldown))
        floor.refresh(agent)

        if outcome is Outcome.TALKED:
            self._stick(offer)
            self.finish(call, Result.ANSWERED, because(Rule.TALKED, offer.id.agent), offer)
        elif outcome is Outcome.PICKED_UP:
            self.finish(call, Result.ANSWERED, because(Rule.PICKED_UP))
        elif call.left:
            self.caller_left(call, call.left)

    def rest(self, agent: Agent, rest: Rest, until: float) -> None:
        if until > max(self._floor.now, agent.rest_until):
            agent.rest, agent.rest_until = rest, until
            self._floor.agenda.set(agent, until)
            self._floor.out.append(RestRecord(agent.plan.id, rest, until))

    def _stick(self, offer: Offer) -> None:
        flow, caller = offer.call.flow.plan, offer.call.origin.identity
        if flow.sticky and caller:
            self._floor.remember(StickyRecord(flow.id, caller, offer.id.agent, self._floor.now))
