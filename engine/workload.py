"""What the end of an offer means for its agent: their tally, a rest, and perhaps a pause."""

from datetime import datetime

from engine.commands import OfferRecord, RestRecord, SwitchRecord, TallyRecord
from engine.floor import Floor
from engine.model import Agent, Offer
from engine.plan import NEVER
from engine.words import Outcome, Rest

LEAST_RETRY = 0.25
"""Even with no cool-down, a phone that fails at once is not dialled again sooner than this."""
AUTO_PAUSE = "missed rings"


def release(floor: Floor, offer: Offer, outcome: Outcome, is_seen: bool) -> None:
    """A talk whose end was not seen is counted by `count_past_talk`. Until then, its wrap-up runs from now."""
    agent, call, now = offer.agent, offer.call, floor.now
    flow, tally = call.flow.plan, _today(floor, agent.tally)
    missed = outcome.missed
    agent.offers.remove(offer)
    if offer.answered_at is not None:
        agent.unseen_talk = None if is_seen else offer.id
        if is_seen:
            tally = _with_talk(tally, now - offer.answered_at)._replace(last_at=now, misses=0)
        rest(floor, agent, Rest.WRAPUP, now + agent.plan.wrapup)
    elif outcome is Outcome.NO_ANSWER:
        # Those who rang out together come back together, so that the next ring has them all.
        call.rang_out_at = call.rang_out_at or now
        rest(floor, agent, Rest.COOLDOWN, call.rang_out_at + flow.cooldown)
    elif missed:
        rest(floor, agent, Rest.COOLDOWN, max(offer.offered_at + LEAST_RETRY, now + flow.cooldown))
    if missed:
        tally = tally._replace(last_at=now, misses=tally.misses + (outcome is not Outcome.UNREACHABLE))
    if tally != agent.tally:
        floor.retally(agent, tally)
    if missed and tally.misses >= flow.pause_after and agent.plan.capacity == 1 and agent.present:
        until = None if flow.pause_for == NEVER else now + flow.pause_for
        floor.switch(SwitchRecord(agent.plan.id, False, AUTO_PAUSE, until))
    floor.refresh(agent)


def _with_talk(tally: TallyRecord, seconds: float) -> TallyRecord:
    return tally._replace(calls=tally.calls + 1, talk=tally.talk + seconds)


def count_past_talk(floor: Floor, agent: Agent, talk: OfferRecord) -> None:
    """Count a talk that ended while no router was watching. Its wrap-up runs from its true end, if that is known."""
    assert talk.answered_at is not None
    last_known = talk.ended_at or talk.answered_at
    tally = _today(floor, agent.tally)
    if datetime.fromtimestamp(last_known, floor.plan.timezone).toordinal() == floor.day:
        tally = _with_talk(tally, last_known - talk.answered_at)
    if last_known > tally.last_at:
        tally = tally._replace(last_at=min(last_known, floor.now), misses=0)
    if talk.ended_at is not None:
        until = min(talk.ended_at, floor.now) + agent.plan.wrapup
        if agent.unseen_talk != talk.id:
            rest(floor, agent, Rest.WRAPUP, until)
        elif agent.rest is Rest.WRAPUP:
            _rest_until(floor, agent, Rest.WRAPUP, until)
    floor.retally(agent, tally)


def rest(floor: Floor, agent: Agent, kind: Rest, until: float) -> None:
    if until > max(floor.now, agent.rest_until):
        _rest_until(floor, agent, kind, until)


def change_wrapup(floor: Floor, agent: Agent, longer_by: float | None) -> None:
    """None ends it."""
    if agent.rest is Rest.WRAPUP:
        _rest_until(floor, agent, Rest.WRAPUP, floor.now if longer_by is None else agent.rest_until + longer_by)
        floor.refresh(agent)


def _rest_until(floor: Floor, agent: Agent, kind: Rest, until: float) -> None:
    agent.rest, agent.rest_until = kind if until > floor.now else None, until
    floor.agenda.set(agent, until if agent.rest else NEVER)
    floor.out.append(RestRecord(agent.plan.id, kind, until))


def turn_the_day(floor: Floor) -> None:
    day = floor.day
    for agent in floor.agents.values():
        if agent.tally.calls and agent.tally.day != day:
            floor.retally(agent, _today(floor, agent.tally))


def _today(floor: Floor, tally: TallyRecord) -> TallyRecord:
    day = floor.day
    return tally if tally.day == day else tally._replace(day=day, calls=0, talk=0)
