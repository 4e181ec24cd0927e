"""Holds back the records of calls that the engine saw only in part, until the PBX's journal has completed them."""

import asyncio
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from engine.claims import OfferId
from engine.commands import CallRecord, Entered, OfferRecord, Record

MANY_ENDED = 2000
"""After so many calls the journal is trimmed at once, and not at the usual time."""


@dataclass
class HeldCall:
    record: CallRecord | None = None
    """None while the call goes on."""
    offers: dict[OfferId, OfferRecord] = field(default_factory=dict)


class Provisional:
    """The store keeps these calls as still open, so a router that stops before they are complete loses nothing."""

    def __init__(self) -> None:
        self.calls: dict[str, HeldCall] = {}
        self.ended: Counter[str] = Counter()
        """How many calls have ended on each PBX since its journal was read."""
        self.journal_wanted: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        """For each PBX. Set it to have that PBX's journal read now."""

    def holds_back(self, item: Record | Entered) -> bool:
        """Keep the item if it is provisional, and say whether it was. A final record replaces the one that we kept."""
        if isinstance(item, OfferRecord):
            if item.provisional:
                self.calls.setdefault(item.id.call, HeldCall()).offers[item.id] = item
            elif held := self.calls.get(item.id.call):
                held.offers.pop(item.id, None)
            return item.provisional
        if not isinstance(item, CallRecord):
            return False
        pbx = item.origin.pbx
        if item.provisional:
            self.calls.setdefault(item.id, HeldCall()).record = item
            self.journal_wanted[pbx].set()
        elif item.result:
            self.calls.pop(item.id, None)
            self.ended[pbx] += 1
            if self.ended[pbx] == MANY_ENDED:
                self.journal_wanted[pbx].set()
        elif held := self.calls.get(item.id):
            held.record = None  # It was taken for lost, and has turned up again.
        return item.provisional

    def clock_stepped(self, by: float) -> None:
        """The store moves the open rows that these records will replace."""

        def moved(at: float | None) -> float | None:
            return at and at + by

        for held in self.calls.values():
            if call := held.record:
                held.record = call._replace(
                    arrived_at=call.arrived_at + by, answered_at=moved(call.answered_at), ended_at=moved(call.ended_at)
                )
            for name, offer in held.offers.items():
                held.offers[name] = offer._replace(
                    offered_at=offer.offered_at + by,
                    answered_at=moved(offer.answered_at),
                    ended_at=moved(offer.ended_at),
                )

    def ended_on(self, pbx: str) -> set[str]:
        """The calls of this PBX that are over, and wait for its journal."""
        return {name for name, held in self.calls.items() if held.record and held.record.origin.pbx == pbx}
