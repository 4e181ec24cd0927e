"""Takes up what an earlier engine left on record."""

from collections.abc import Iterable
from dataclasses import dataclass

from engine import workload
from engine.claims import Claim, Ticket
from engine.commands import (
    CallRecord,
    Command,
    CountRecord,
    MarkRecord,
    OfferRecord,
    RestRecord,
    StickyRecord,
    TallyRecord,
)
from engine.decisions import apply_decision
from engine.events import Decision
from engine.floor import Floor
from engine.ledger import Ledger
from engine.reasons import Rule, because
from engine.words import Outcome, Result, Stage


@dataclass(frozen=True)
class Saved:
    """Calls and offers are those that had not ended."""

    decisions: Iterable[Decision] = ()
    memory: Iterable[MarkRecord | CountRecord | StickyRecord] = ()
    rests: Iterable[RestRecord] = ()
    calls: Iterable[CallRecord] = ()
    offers: Iterable[OfferRecord] = ()
    tallies: Iterable[TallyRecord] = ()


def restore(floor: Floor, ledger: Ledger, saved: Saved) -> None:
    """Open calls and offers come back as they were, until a survey shows which are still there."""
    for tally in saved.tallies:
        floor.retally(floor.agent(tally.agent), tally)
    workload.turn_the_day(floor)
    for decision in saved.decisions:
        apply_decision(floor, decision)
    for record in saved.memory:
        floor.memory.keep(record)
    for name, rest, until in saved.rests:
        workload.rest(floor, floor.agent(name), rest, until)
        floor.refresh(floor.agent(name))
    orphans: list[Command] = []
    open_calls = {was.id: was for was in saved.calls}
    for was in open_calls.values():
        counted = was.group is not None
        ticket = Ticket(was.flow or "", was.group, was.arrived_at, Stage.NEW, counted, (), was.first_position)
        if call := ledger.take_up(Claim(was.id, was.origin, ticket=ticket)):
            call.rings, call.ticketed, call.heard_at = was.rings, False, was.arrived_at
            call.callback = was.callback
            if was.answered_at is not None:
                ledger.pick_up(call)
                call.picked_up_at = was.answered_at
        else:
            orphans.append(was._replace(provisional=True, result=Result.LOST, reason=because(Rule.VANISHED)))
    for made in saved.offers:
        if call := floor.calls.get(made.id.call):
            offer = ledger.begin_offer(call, made.id, made.group, made.reason)
            offer.offered_at, offer.dialled, call.heard_at = made.offered_at, True, made.offered_at
            if made.answered_at is not None and call.talk is None:
                call.talk, offer.answered_at = offer, made.answered_at
                call.flow.unanswered.leave(call.turn)
        else:
            orphans.append(made._replace(outcome=Outcome.LOST, provisional=made.id.call in open_calls))
    floor.out = orphans
