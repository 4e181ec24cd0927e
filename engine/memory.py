"""What outlasts calls and reloads: marks, this hour's counts and sticky callers."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Container, Iterator

from engine.commands import CountRecord, MarkRecord, StickyExpired, StickyRecord
from engine.plan import FlowPlan, Plan

KEPT_WHILE_NOT_STICKY = 30 * 86400
"""How long callers are remembered for a flow that has lost its `sticky`, in case it comes back."""


class Memory:
    def __init__(self) -> None:
        self.marks: dict[tuple[str, str], MarkRecord] = {}
        self._counts: dict[str, tuple[float, dict[str, int]]] = {}
        self._sticky: defaultdict[str, OrderedDict[str, StickyRecord]] = defaultdict(OrderedDict)

    def keep(self, record: MarkRecord | CountRecord | StickyRecord) -> None:
        """Counts and sticky callers must come oldest first."""
        match record:
            case MarkRecord():
                self.marks[record.flow, record.group] = record
            case CountRecord():
                counts = self.counts(record.flow, record.hour)
                counts[record.group] = record.calls
                self._counts[record.flow] = (record.hour, counts)
            case StickyRecord():
                self._sticky[record.flow][record.caller] = record
                self._sticky[record.flow].move_to_end(record.caller)

    def counts(self, flow: str, hour: float) -> dict[str, int]:
        kept = self._counts.get(flow)
        return kept[1] if kept and kept[0] == hour else {}

    def clear_counts(self) -> None:
        self._counts.clear()

    def sticky_agent(self, flow: FlowPlan, caller: str | None, now: float) -> str | None:
        if not flow.sticky or not caller:
            return None
        record = next(filter(None, (self._sticky[book].get(caller) for book in flow.sticky_books)), None)
        return record.agent if record and now - record.talked_at <= flow.sticky else None

    def pairs(self, books: Container[str] | None, caller: str) -> list[StickyRecord]:
        chosen = [callers for book, callers in self._sticky.items() if books is None or book in books]
        return [callers[caller] for callers in chosen if caller in callers]

    def reassign(self, agent_of: Callable[[StickyRecord], str]) -> list[StickyRecord]:
        """Give each sticky caller the agent that `agent_of` names, and keep their age. Returns those that changed."""
        changed = [
            pair._replace(agent=agent)
            for callers in self._sticky.values()
            for pair in callers.values()
            if (agent := agent_of(pair)) != pair.agent
        ]
        for pair in changed:
            self._sticky[pair.flow][pair.caller] = pair
        return changed

    def move_sticky(self, by: float) -> None:
        """The clock was stepped by so many seconds. Every pair keeps its age."""
        for callers in self._sticky.values():
            for flow, caller, agent, talked_at in list(callers.values()):
                callers[caller] = StickyRecord(flow, caller, agent, talked_at + by)

    def forget(self, record: StickyExpired) -> None:
        self._sticky[record.flow].pop(record.caller, None)

    def expire(self, plan: Plan, now: float) -> Iterator[StickyExpired]:
        lifetimes = dict(sorted((book, one.sticky) for one in plan.flows.values() for book in one.sticky_books))
        for flow, callers in self._sticky.items():
            lifetime = lifetimes.get(flow) or KEPT_WHILE_NOT_STICKY
            while callers and now - next(iter(callers.values())).talked_at > lifetime:
                yield StickyExpired(flow, callers.popitem(last=False)[0])
