"""How a caller comes to have a sticky agent."""

from engine.commands import ContactRecord, StickyExpired, StickyRecord
from engine.floor import Floor
from engine.model import Agent
from engine.plan import FlowPlan


def after_talk(floor: Floor, flow: FlowPlan, caller: str | None, agent: Agent) -> None:
    if flow.sticky and caller and agent.plan.sticky:
        floor.remember(StickyRecord(flow.sticky_book, caller, agent.plan.id, floor.now))


def after_past_talk(floor: Floor, flow: FlowPlan, caller: str | None, agent: Agent, at: float) -> None:
    """Make the agent of a recovered talk the caller's sticky agent, unless the caller has had a later talk."""
    pairs = floor.memory.pairs(flow.sticky_books, caller or "")
    if flow.sticky and caller and agent.plan.sticky and all(pair.talked_at <= at for pair in pairs):
        floor.remember(StickyRecord(flow.sticky_book, caller, agent.plan.id, min(at, floor.now)))


def undo_talk(floor: Floor, flow: FlowPlan, caller: str | None, agent: Agent) -> None:
    """Forget the sticky pair of a talk whose caller was only a colleague, putting a customer through."""
    for pair in floor.memory.pairs({flow.sticky_book}, caller or ""):
        if pair.agent == agent.plan.id:
            floor.memory.forget(expired := StickyExpired(pair.flow, pair.caller))
            floor.out.append(expired)


def after_outgoing_call(floor: Floor, agent: Agent, called: str) -> None:
    floor.out.append(ContactRecord(called, floor.now))
    for flow in {stake.flow for group in agent.groups.values() for stake in group.stakes}:
        if flow.plan.sticky_outgoing:
            after_talk(floor, flow.plan, called, agent)
