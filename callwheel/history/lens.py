"""Which part of the history a question is about, and how much of it the asker may see.

A call is a team's own if it ended in one of the team's groups. A team also has a part in any other call that rang
one of its agents, and sees that part alone.
"""

from collections.abc import Collection
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Double, exists, false, func, literal, or_, true
from sqlalchemy.sql.base import ReadOnlyColumnCollection

from callwheel.store.holders import AGENT, GROUP, Holders
from callwheel.store.tables import offers

Columns = ReadOnlyColumnCollection[str, Any]


class Lens(NamedTuple):
    """Agents and groups are given by their labels: see `callwheel.store.holders`."""

    zone: tzinfo
    now: float
    since: float
    until: float
    wanted: dict[str, str]
    """Values that columns must have."""
    groups: Collection[str] | None = None
    """Those whose calls the asker may see. None is all."""
    flows: Collection[str] = ()
    """Those whose calls they may see while no group has them."""
    agents: Collection[str] = ()
    """Those whose names they may see, and whose rings they may see when a ring is of no group."""
    own_agent: str | None = None
    """The asker, who may see their own rings in any group."""
    holders: Holders = Holders()

    def sees_flow(self, flow: str | None) -> bool:
        return self.groups is None or flow in self.flows

    def sees_group(self, group: str | None, at: float) -> bool:
        return self.groups is None or self.holders.label(GROUP, group or "", at) in self.groups

    def sees_agent(self, agent: str, at: float) -> bool:
        return self.groups is None or self.holders.label(AGENT, agent, at) in self.agents

    def sees_ring(self, agent: str, group: str | None, at: float) -> bool:
        if self.holders.label(AGENT, agent, at) == self.own_agent:
            return True
        return self.sees_group(group, at) if group else self.sees_agent(agent, at)

    def owns_call(self, flow: str | None, group: str | None, agent: str | None, at: float) -> bool:
        if agent:
            return self.sees_ring(agent, group, at)
        return self.sees_group(group, at) if group else self.sees_flow(flow)

    def conditions(self, call: Columns) -> list[ColumnElement[bool]]:
        """On the table of calls: those that are wanted, and that the asker owns or has a part in."""
        at = func.coalesce(call.answered_at, call.arrived_at)
        if self.groups is None:
            return self.matching(call, at)
        untaken = call.agent.is_(None) & call.group.is_(None) & call.flow.in_(self.flows)
        owned = self._seen(call, at) | untaken
        ring = offers.alias().c
        with_a_part = exists().where(ring.call == call.id, self._seen(ring, ring.offered_at))
        # A filter must not tell what the call's row leaves out.
        asks_who = bool(self.wanted.keys() & {AGENT, GROUP})
        of_own_flow = call.flow.in_(self.flows) if "flow" in self.wanted else true()
        return [*self.matching(call, at), owned if asks_who else owned | (with_a_part & of_own_flow)]

    def _seen(self, row: Columns, at: ColumnElement[Any]) -> ColumnElement[bool]:
        """As `sees_ring`."""
        among = self.holders.among
        own = among(AGENT, row.agent, at, [self.own_agent]) if self.own_agent else false()
        of_no_group = row.group.is_(None) & among(AGENT, row.agent, at, self.agents)
        return or_(among(GROUP, row.group, at, self.groups or ()), of_no_group, own)

    def of_sums(self, sums: Columns, at: float) -> list[ColumnElement[bool]]:
        """On the sums of calls, for a stretch of time that begins at `at` and in which no id changes hands."""
        conditions = self.matching(sums, moment := literal(at, Double))
        if self.groups is not None:
            in_line = (sums.group == "") & sums.flow.in_(self.flows)
            conditions.append(self.holders.among(GROUP, sums.group, moment, self.groups) | in_line)
        return conditions

    def of_ring_sums(self, sums: Columns, at: float) -> list[ColumnElement[bool]]:
        """The same, on the sums of rings. The caller leaves out the agents whom the asker may not see."""
        conditions = self.matching(sums, moment := literal(at, Double))
        if self.groups is not None:
            in_their_groups = self.holders.among(GROUP, sums.group, moment, self.groups)
            conditions.append(or_(in_their_groups, sums.group == "", sums.agent == (self.own_agent or "")))
        return conditions

    def matching(self, row: Columns, at: ColumnElement[Any]) -> list[ColumnElement[bool]]:
        return [
            self.holders.among(name, row[name], at, [value]) if name in (AGENT, GROUP) else row[name] == value
            for name, value in self.wanted.items()
        ]

    def local(self, at: float) -> str:
        return datetime.fromtimestamp(at, self.zone).isoformat(timespec="seconds")
