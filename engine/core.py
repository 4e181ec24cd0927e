"""The engine: told an event and the time, it returns commands and names its next deadline."""

from collections.abc import Iterable
from typing import assert_never

from engine import calling_back, clock, events, moving, recovery, sticking, waiting, workload
from engine.claims import Claim, OfferId
from engine.commands import Command
from engine.decisions import apply_decision
from engine.dispatch import Dispatcher
from engine.floor import Floor
from engine.ledger import Ledger
from engine.model import Call, Offer
from engine.plan import Plan
from engine.reasons import Rule, because
from engine.restoring import Saved, restore
from engine.routing import Routing
from engine.words import CallState, Outcome, Result


class Engine:
    def __init__(self, plan: Plan, now: float, saved: Saved | None = None) -> None:
        self.floor = Floor(now)
        self._ledger = Ledger(self.floor)
        self._routing = Routing(self.floor, self._ledger)
        self._dispatcher = Dispatcher(self.floor, self._routing)
        self._dispatcher.replan(plan)
        if saved:
            restore(self.floor, self._ledger, saved)
        self._dispatcher.settle()

    @property
    def deadline(self) -> float:
        """When to send TimePassed, if nothing else has happened by then."""
        return self.floor.agenda.next

    def compare_clocks(self, claims: Iterable[Claim], now: float) -> None:
        """Before several calls ask together. The freshest request tells best how our clock differs from its PBX's."""
        for claim in claims:
            if claim.age:
                clock.ahead_of_pbx(self.floor, claim, now)

    def turn_of(self, claim: Claim, now: float) -> tuple[int, float]:
        """Where a call that is about to ask would stand in a line."""
        flow, arrived = self._ledger.place_of(claim, now)
        return -flow.plan.priority_of(claim.origin.identity, claim.origin.priority) if flow else 0, arrived

    def handle(self, event: events.Event, now: float) -> list[Command]:
        floor = self.floor
        if now > floor.now:
            floor.now = now
            if now >= floor.clock_good_until:
                floor.read_the_clock()
        self._dispatcher.catch_up()
        self._apply(event)
        self._dispatcher.settle()
        commands, floor.out = floor.out, []
        return commands

    def step_clock(self, by: float) -> None:
        """The wall clock was stepped by so many seconds. What follows from that comes with the next event."""
        clock.step(self.floor, by)

    def _apply(self, event: events.Event) -> None:
        floor = self.floor
        match event:
            case events.DeviceChanged(device, state):
                floor.observe(device, state)
            case events.CallAsked(claim, outcome):
                self._asked(claim, outcome)
            case events.OfferDialled(claim):
                self._dialled(claim)
            case events.OfferAnswered(offer_id, leg, ago):
                if offer := self._live(offer_id):
                    self._ledger.begin_talk(offer, leg, ago)
            case events.OfferEnded(offer_id, outcome, ending):
                if offer := self._live(offer_id):
                    self._ledger.end_offer(offer, outcome, ending)
            case events.CallerLeft(name, result, ending):
                if call := floor.calls.get(name):
                    call.ending = ending
                    self._ledger.caller_left(call, result)
            case events.CallPickedUp(name, ago):
                if call := floor.calls.get(name):
                    self._ledger.pick_up(call, ago)
            case events.CallReturned(claim, result):
                if claim.call not in self._ledger.ended and (call := self._ledger.take_up(claim)):
                    self._ledger.caller_left(call, result)
            case events.RequestsDropped(names):
                for call in filter(None, map(floor.calls.get, names)):
                    self._dropped(call)
            case events.Surveyed():
                self._surveyed(event)
            case events.CallRecovered():
                recovery.recover(floor, self._ledger, event)
            case events.KeyChosen(name, key, result):
                if call := floor.calls.get(name):
                    self._key_chosen(call, key, result)
            case events.CallMoved(name, flow, agent):
                if (call := floor.calls.get(name)) and call.state is CallState.WAITING:
                    moving.move(floor, self._routing, call, flow, agent)
            case events.Decided(decision):
                apply_decision(floor, decision)
            case events.AgentCalled(name, number):
                sticking.after_outgoing_call(floor, floor.agent(name), number)
            case events.CustomersEngaged(numbers):
                calling_back.set_engaged(floor, numbers)
            case events.CallHandedOver(name, customer, earlier):
                self._ledger.hand_over(name, floor.calls[earlier].origin if earlier in floor.calls else customer)
            case events.WrapupChanged(name, longer_by):
                workload.change_wrapup(floor, floor.agent(name), longer_by)
            case events.Replanned(plan):
                self._dispatcher.replan(plan)
            case events.TimePassed():
                pass
            case _:
                assert_never(event)

    def _live(self, offer_id: OfferId) -> Offer | None:
        call = self.floor.calls.get(offer_id.call)
        for offer in call.offers if call else ():
            if offer.id == offer_id:
                return offer
        return None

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
        call.left, call.end_unseen = None, False
        if call.talk:  # Asterisk bridged them for an instant, but the dialplan says that it was no talk.
            call.talk.answered_at, call.talk = None, None
            call.take_turn()
        elif call.picked_up_at is not None:
            call.picked_up_at = None
            call.take_turn()
        for offer in list(call.offers):
            self._ledger.end_offer(offer, outcome if offer.id in claim.offers else self._unheard(offer))
        if claim.rings > call.rings:
            call.rings, call.has_gap = claim.rings, True
            for agent in claim.agents:
                call.note_rung(agent)
        self._dispatcher.settle()
        self._routing.route(call)

    def _dialled(self, claim: Claim) -> None:
        ended = self._ledger.ended.get(claim.call)
        if ended and ended.result is not Result.LOST:
            return
        call = self._ledger.take_up(claim)
        if call and claim.ring_age:  # A survey found the ring, so a transfer may have gone unseen.
            call.has_gap = True
        if (
            call is None
            or claim.rings <= call.rings
            or call.is_answered
            or any(one.id.ring > claim.rings for one in call.offers)
        ):
            return
        superseded = [offer for offer in call.offers if offer.id not in claim.offers]
        call.has_gap |= claim.rings > call.rings + 1
        for offer_id in claim.offers:
            unseen = because(Rule.UNSEEN, offer_id.agent)
            offer = self._live(offer_id) or self._ledger.begin_offer(
                call, offer_id, claim.group, unseen, claim.ring_age
            )
            offer.dialled = True
        for offer in superseded:
            self._ledger.end_offer(offer, self._unheard(offer))

    @staticmethod
    def _unheard(offer: Offer) -> Outcome:
        """The outcome of an offer that its call has moved on from without a word."""
        return Outcome.LOST if offer.dialled else Outcome.WITHDRAWN

    def _dropped(self, call: Call) -> None:
        waiting.leave(self.floor, call)
        for offer in [offer for offer in call.offers if not offer.dialled]:
            self._ledger.end_offer(offer, Outcome.WITHDRAWN)

    def _key_chosen(self, call: Call, key: str, result: Result) -> None:
        if call.state is CallState.WAITING:
            call.key = key
            self._ledger.finish(
                call, result, because(Rule.KEY, key) if result is Result.KEY else because(Rule.CALLBACK)
            )
        elif result is Result.KEY and call.waited and not call.is_answered:
            call.key = key

    def _surveyed(self, survey: events.Surveyed) -> None:
        for call in list(self.floor.calls.values()):
            if call.origin.pbx != survey.pbx or call.state is CallState.WAITING or call.heard_at >= survey.since:
                continue
            if call.id not in survey.calls:
                call.left = call.left or Result.LOST
            if call.left and not call.offers:
                self._ledger.caller_left(call, call.left)
            for offer in [offer for offer in call.offers if offer.id not in survey.offers]:
                self._ledger.end_offer(offer, self._unheard(offer))
