"""One customer may have a callback waiting in each of several flows. Only one of them is served at a time.

A callback dials its customer as soon as an agent answers. So from the moment that it rings an agent until that call
is over, the customer's other callbacks are held back. They keep their turns.
"""

from collections.abc import Set

from engine import waiting
from engine.floor import Floor
from engine.model import Offer


def offer_began(floor: Floor, offer: Offer) -> None:
    if offer.call.callback and (customer := offer.call.origin.identity):
        floor.callback_offers[offer] = customer


def offer_ended(floor: Floor, offer: Offer) -> None:
    if customer := floor.callback_offers.pop(offer, None):
        if offer.answered_at is not None:
            # The agent may have transferred the customer. Only the PBX can tell when their line is free.
            floor.engaged_customers.add(customer)
        _release(floor)


def set_engaged(floor: Floor, customers: Set[str]) -> None:
    floor.engaged_customers = set(customers)
    _release(floor)


def _release(floor: Floor) -> None:
    for call in [call for call in floor.held_back if not floor.is_held_back(call)]:
        waiting.rejoin(floor, call)
