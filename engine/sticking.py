"""How a caller comes to have a sticky agent."""

from engine.commands import ContactRecord, StickyRecord
from engine.floor import Floor
from engine.model import Agent
from engine.plan import FlowPlan


def after_talk(floor: Floor, flow: FlowPlan, caller: str | None, agent: Agent) -> None:
    if flow.sticky and caller and agent.plan.sticky:
        floor.remember(StickyRecord(flow.sticky_book, caller, agent.plan.id, floor.now))


def after_outgoing_call(floor: Floor, agent: Agent, called: str) -> None:
    floor.out.append(ContactRecord(called, floor.now))
    for flow in {stake.flow for group in agent.groups.values() for stake in group.stakes}:
        if flow.plan.sticky_outgoing:
            after_talk(floor, flow.plan, called, agent)
