"""How much of the site one person may see and change."""

from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

from callwheel.config.mistakes import suggest
from callwheel.config.site import Site
from callwheel.problem import Forbidden, Missing, Problem
from callwheel.spelling import spell
from engine.plan import FlowPlan


class Role(StrEnum):
    ADMIN = "admin"
    SUPERVISOR = "supervisor"
    AGENT = "agent"
    WALLBOARD = "wallboard"


class Who(NamedTuple):
    name: str
    role: Role
    groups: tuple[str, ...] = ()
    agent: str | None = None
    """Who they are in the file, if they take calls or listen in."""
    source: str = ""
    """Where they act from, for the audit trail."""


class Scope:
    def __init__(self, who: Who, site: Site) -> None:
        self.who = who
        self.site = site
        unbounded = who.role is Role.ADMIN or (who.role is Role.WALLBOARD and not who.groups)
        self.groups = None if unbounded else frozenset(who.groups)
        """None is all."""
        self.sees_callers = who.role is not Role.WALLBOARD
        self.changes: list[str] = []
        """The operation adds a sentence for each thing that it has changed, for the audit trail."""

    def sees_group(self, name: str | None) -> bool:
        return self.groups is None or name in self.groups

    def sees_agent(self, name: str) -> bool:
        return (
            self.groups is None
            or name == self.who.agent
            or not self.groups.isdisjoint(self.site.groups_of.get(name, ()))
        )

    def sees_flow(self, name: str | None) -> bool:
        flow = self.site.plan.flows.get(name or "")
        return self.groups is None or bool(flow and any(stake.group in self.groups for stake in flow.stakes))

    def sees_call(self, flow: str | None, group: str | None) -> bool:
        return self.sees_group(group) if group else self.sees_flow(flow)

    def sees_ring(self, agent: str, group: str | None) -> bool:
        """An agent may be in two teams, and each sees only the rings of its own groups."""
        return agent == self.who.agent or (self.sees_group(group) if group else self.sees_agent(agent))

    def may_edit(self, part: str, name: str) -> bool:
        """`part` is agents, groups or flows."""
        if self.groups is None:
            return True
        if part == "flows":
            return name in self.site.plan.flows and self.owns_flow(self.site.plan.flows[name])
        if part == "agents":  # Not `sees_agent`: their own entry may be in another supervisor's group.
            return not self.groups.isdisjoint(self.site.groups_of.get(name, ()))
        return self.sees_group(name)

    def owns_flow(self, flow: FlowPlan) -> bool:
        return all(self.sees_group(stake.group) for stake in flow.stakes)

    def owns_schedule(self, name: str) -> bool:
        """Closing it must shut nobody else's calls out."""
        plan = self.site.plan
        owned = [self.owns_flow(flow) for flow in plan.flows.values() if flow.hours == name]
        owned += [self.sees_group(group.id) for group in plan.groups.values() if group.hours == name]
        return self.groups is None or (any(owned) and all(owned))

    # Each of these returns the name that it is given, or raises.

    def agent(self, name: str) -> str:
        agents = self.site.plan.agents
        if self.groups is None and name not in agents:
            numbered = [one for one, plan in agents.items() if name in (plan.number, self.site.names[one])]
            hint = f"did you mean {numbered[0]}?" if numbered else suggest(name, agents)
            raise Missing(f"there is no agent with the id {name}; {hint}")
        return self._check("agent", name, agents, self.sees_agent(name))

    def group(self, name: str) -> str:
        return self._check("group", name, self.site.plan.groups, self.sees_group(name))

    def flow(self, name: str) -> str:
        return self._check("flow", name, self.site.plan.flows, self.sees_flow(name))

    def schedule(self, name: str) -> str:
        return self._check("schedule", name, self.site.plan.schedules, self.owns_schedule(name))

    def desk(self, name: str) -> str:
        return self._check("desk", name, self.site.plan.desks, True)

    def _check(self, kind: str, name: str, names: Collection[str], allowed: bool) -> str:
        if not allowed:
            raise Forbidden(f"{name} is no {kind} of yours")
        if name not in names:
            raise Missing(f"there is no {kind} {name}" + (f"; {suggest(name, names)}" if self.groups is None else ""))
        return name

    def number(self, text: str) -> str:
        """In its one spelling."""
        if number := spell(self.site.country, text):
            return number
        raise Problem(f"{text!r} is not a phone number")
