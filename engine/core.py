"""The engine: told an event and the time, it returns commands and names its next deadline."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import assert_never

from engine import events, waiting
from engine.commands import (
    CallRecord,
    Command,
    CountRecord,
    MarkRecord,
    OfferRecord,
    RestRecord,
    StickyRecord,
)
from engine.dispatch import Dispatcher
from engine.events import Claim, OfferId, Ticket
from engine.floor import Floor
from engine.ledger import Ledger
from engine.model import Call, Offer
from engine.plan import Plan
from engine.reasons import Rule, because
from engine.routing import Routing
from engine.words import CallState, Outcome, Result, Stage


@dataclass(frozen=True)
class Saved:
    """What an earlier engine left on record. Calls and offers are those that had not ended."""

    off: Iterable[str] = ()
    memory: Iterable[MarkRecord | CountRecord | StickyRecord] = ()
    rests: Iterable[RestRecord] = ()
    calls: Iterable[CallRecord] = ()
    offers: Iterable[OfferRecord] = ()


class Engine:
    def __init__(self, plan: Plan, now: float, saved: Saved | None = None) -> None:
        self.floor = Floor(now)
        self._ledger = Ledger(self.floor)
        self._routing = Routing(self.floor, self._ledger)
        self._dispatcher = Dispatcher(self.floor, self._routing)
        self._dispatcher.replan(plan)
        if saved:
            self._restore(saved)
        self._dispatcher.settle()

    @property
    def deadline(self) -> float:
        """When to send TimePassed, if nothing else has happened by then."""
        return self.floor.agenda.next

    def turn_of(self, claim: Claim, now: float) -> tuple[int, float]:
        """Where a call that is about to ask would stand in a line."""
        flow, arrived = self._ledger.place_of(claim, now)
        return -flow.plan.priority if flow else 0, arrived

    def handle(self, event: events.Event, now: float) -> list[Command]:
        floor = self.floor
        floor.now = max(floor.now, now)
        self._dispatcher.catch_up()
        self._apply(event)
        self._dispatcher.settle()
        commands, floor.out = floor.out, []
        return commands

    def _apply(self, event: events.Event) -> None:
        floor = self.floor
        match event:
            case events.DeviceChanged(device, state):
                floor.observe(device, state)
            case events.CallAsked(claim, outcome):
                self._asked(claim, outcome)
            case events.OfferDialled(claim):
                self._dialled(claim)
            case events.OfferAnswered(offer_id):
                if (offer := self._live(offer_id)) and offer.answered_at is None:
                    self._ledger.begin_talk(offer)
            case events.OfferEnded(offer_id, outcome):
                if offer := self._live(offer_id):
                    self._ledger.end_offer(offer, outcome)
            case events.CallerLeft(name, result):
                if call := floor.calls.get(name):
                    self._ledger.caller_left(call, result)
            case events.CallReturned(claim, result):
                if claim.call not in self._ledger.ended and (call := self._ledger.take_up(claim)):
                    self._ledger.caller_left(call, result)
            case events.RequestsDropped(names):
                for call in filter(None, map(floor.calls.get, names)):
                    self._dropped(call)
            case events.Surveyed():
                self._surveyed(event)
            case events.Switched(agent, on):
                floor.switch(agent, on)
            case events.Replanned(plan):
                self._dispatcher.replan(plan)
            case events.TimePassed():
                pass
            case _:
                assert_never(event)

    def _live(self, offer_id: OfferId) -> Offer | None:
        call = self.floor.calls.get(offer_id.call)
        return call.offer if call and call.offer and call.offer.id == offer_id else None

    def _asked(self, claim: Claim, outcome: Outcome) -> None:
        """A call that asks is alive, even if it was taken for abandoned when its channel was replaced."""
        ended = self._ledger.ended.get(claim.call)
        if ended and ended.result.returns:
            self.floor.out.append(ended)
            return
        call = self._ledger.take_up(claim)
        if call is None:
            self._ledger.turn_away(claim)
            return
        waiting.leave(self.floor, call)
        call.left = None
        if offer := call.offer:
            # Asterisk may have bridged them for an instant, but the dialplan says that it was no talk.
            offer.answered_at = None
            self._ledger.end_offer(offer, outcome if offer.id == claim.offer else self._unheard(offer))
        if claim.rings > call.rings:
            call.rings = claim.rings
            call.note_rung(claim.agent)
        self._dispatcher.settle()
        self._routing.route(call)

    def _dialled(self, claim: Claim) -> None:
        ended = self._ledger.ended.get(claim.call)
        if ended and ended.result is not Result.LOST:
            return
        call = self._ledger.take_up(claim)
        if call is None or claim.rings <= call.rings:
            return
        offer = call.offer
        if offer and offer.id != claim.offer:
            if offer.id.ring > claim.rings or offer.answered_at is not None:
                return
            call.left = None
            self._ledger.end_offer(offer, self._unheard(offer))
        offer = call.offer or self._ledger.begin_offer(call, claim.offer, None, because(Rule.UNSEEN, claim.agent))
        offer.dialled = True

    @staticmethod
    def _unheard(offer: Offer) -> Outcome:
        """The outcome of an offer that its call has moved on from without a word."""
        return Outcome.LOST if offer.dialled else Outcome.WITHDRAWN

    def _dropped(self, call: Call) -> None:
        waiting.leave(self.floor, call)
        if call.offer and not call.offer.dialled:
            self._ledger.end_offer(call.offer, Outcome.WITHDRAWN)

    def _surveyed(self, survey: events.Surveyed) -> None:
        for call in list(self.floor.calls.values()):
            if call.origin.pbx != survey.pbx or call.state is CallState.WAITING:
                continue
            if call.heard_at >= survey.since or (call.offer and call.offer.id in survey.offers):
                continue
            if call.id not in survey.calls:
                call.left = call.left or Result.LOST
            if call.offer:
                self._ledger.end_offer(call.offer, self._unheard(call.offer))
            elif call.left:
                self._ledger.caller_left(call, call.left)

    def _restore(self, saved: Saved) -> None:
        """Open calls and offers come back as they were, until a survey shows which are still there."""
        floor, ledger = self.floor, self._ledger
        for name in saved.off:
            floor.switch(name, on=False)
        for record in saved.memory:
            floor.memory.keep(record)
        for name, rest, until in saved.rests:
            ledger.rest(floor.agent(name), rest, until)
            floor.refresh(floor.agent(name))
        orphans: list[Command] = []
        for was in saved.calls:
            ticket = Ticket(was.flow or "", was.group, was.arrived_at, Stage.NEW, was.group is not None, ())
            if call := ledger.take_up(Claim(was.id, was.origin, ticket=ticket)):
                call.rings, call.ticketed, call.heard_at = was.rings, False, was.arrived_at
            else:
                reason = because(Rule.VANISHED)
                orphans.append(was._replace(ended_at=floor.now, result=Result.LOST, reason=reason))
        for made in saved.offers:
            if (call := floor.calls.get(made.id.call)) and call.offer is None:
                offer = ledger.begin_offer(call, made.id, made.group, made.reason)
                offer.offered_at, offer.answered_at, offer.dialled = made.offered_at, made.answered_at, True
                call.heard_at = made.offered_at
            else:
                orphans.append(made._replace(ended_at=floor.now, outcome=Outcome.LOST))
        floor.out = orphans
