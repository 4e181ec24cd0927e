"""The live floor as one person may see it: what belongs to another team is left out."""

import json

from callwheel import shapes
from callwheel.access.scope import Scope
from callwheel.news import views
from callwheel.news.feed import Event
from callwheel.store.holders import AGENT, Holders
from engine.commands import CallRecord, MembershipRecord, OfferRecord
from engine.floor import Floor
from engine.model import Call, Flow, Offer

OTHER_GROUPS = "other groups"
"""It has a space, so it is no group's id."""


def _is_of_a_leaver(holders: Holders, agent: str, at: float) -> bool:
    return holders.label(AGENT, agent, at) != agent


def offers(floor: Floor, scope: Scope, holders: Holders, name: str) -> list[Offer]:
    """An agent's rings and talks. One that an earlier holder of the id began is not theirs."""
    return [
        offer
        for offer in floor.agents[name].offers
        if scope.sees_ring(name, offer.group) and not _is_of_a_leaver(holders, name, offer.offered_at)
    ]


def agent(floor: Floor, scope: Scope, holders: Holders, name: str) -> shapes.Agent:
    shown = views.agent(floor, scope.site, name)
    if shown["calls"]:
        shown["calls"] = [offer.id.call for offer in offers(floor, scope, holders, name)]
    if scope.groups is not None and name != scope.who.agent:
        shown["groups"] = list(filter(scope.sees_group, shown["groups"]))
        shown["off_in"] = list(filter(scope.sees_group, shown["off_in"]))
    return shown


def caller(scope: Scope, offer: Offer) -> shapes.LiveCall:
    """Under the group that rings it, if the group that it first came to is another team's."""
    shown = views.live_call(offer.call.record)
    return shown if scope.sees_group(shown["group"]) else shown | {"group": offer.group}


def sees_waiting(scope: Scope, call: Call) -> bool:
    """A caller who waits for their sticky agent is the caller of that agent's team."""
    if call.awaits and not scope.sees_agent(call.awaits.plan.id):
        return False
    return scope.sees_call(call.flow.plan.id, call.group)


def flow(floor: Floor, scope: Scope, one: Flow, calls: list[Call]) -> shapes.Flow:
    """Other teams' groups are added up in one row, so that a team can still hold its share against its target."""
    shown = views.flow(floor, one, calls)
    if others := [stake for stake in shown["groups"] if not scope.sees_group(stake["group"])]:
        shares = [stake["share"] for stake in others if stake["share"] is not None]
        together: shapes.Stake = {
            "group": OTHER_GROUPS,
            "calls_this_hour": sum(stake["calls_this_hour"] for stake in others),
            "share": sum(shares) if shares else None,
            "mark": None,
            "next": None,
        }
        shown["groups"] = [*(stake for stake in shown["groups"] if scope.sees_group(stake["group"])), together]
    return shown


def event(scope: Scope, holders: Holders, one: Event) -> str | None:
    """As JSON, or None if it is not for this person."""
    if scope.groups is None:
        return one.text(scope.sees_callers)
    record, name = one.record, one.agent or ""
    began = record.offered_at if isinstance(record, OfferRecord) else one.at
    if isinstance(record, CallRecord) and record.answered_at:
        began = record.answered_at
    is_of_a_leaver = _is_of_a_leaver(holders, name, began)
    if one.call is None:
        group = record.group if isinstance(record, MembershipRecord) else None
        return one.text() if scope.sees_ring(name, group) and not is_of_a_leaver else None
    group = (record.group if isinstance(record, OfferRecord) else None) or one.call.group
    if is_of_a_leaver:
        is_seen = scope.sees_group(group)
    else:
        is_seen = scope.sees_ring(name, group) if name else scope.sees_call(one.call.flow, group)
    if is_seen:
        return one.text(scope.sees_callers)
    if one.entered is None or not scope.sees_call(one.entered.flow, one.entered.group):
        return None
    # They saw it enter, so they are told that it has ended, but not where.
    whole = json.loads(one.text(scope.sees_callers))
    whole["data"] |= {"agent": None, "group": None, "flow": one.entered.flow}
    return json.dumps(whole)
