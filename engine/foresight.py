"""Whom a call would ring, one after another, if nobody answered. It is found by making the call."""

from dataclasses import replace

from engine.claims import Claim
from engine.commands import Finish, Hold, Ring
from engine.core import Engine
from engine.events import CallAsked

MOST_RINGS = 50


def foresee(spare: Engine, claim: Claim, now: float) -> tuple[list[Ring], Hold | Finish | None]:
    """The engine must be a copy, since it is spoilt. Ends with None where the call would go round again."""
    rings: list[Ring] = []
    rung: set[str] = set()
    while len(rings) < MOST_RINGS:
        answers = (one for one in spare.handle(CallAsked(claim), now) if isinstance(one, Ring | Hold | Finish))
        *_, answer = (one for one in answers if one.call == claim.call)
        if not isinstance(answer, Ring):
            return rings, answer
        agents = tuple(offer.agent for offer in answer.offers)
        if rung.issuperset(agents):
            break
        rings.append(answer)
        rung.update(agents)
        claim = replace(claim, ticket=answer.ticket, rings=answer.offers[0].ring, agents=agents)
    return rings, None
