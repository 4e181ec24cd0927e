"""How a group picks among its free agents. A strategy is an order, and the place in it where a pick starts."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right, insort
from collections.abc import Container
from hashlib import blake2b
from itertools import islice
from typing import Any, ClassVar, NamedTuple

from engine.commands import MarkRecord, TallyRecord
from engine.plan import AgentPlan, GroupPlan
from engine.reasons import Reason, Rule, because

Rank = tuple[Any, ...]
"""Where an agent stands. It ends in the agent's id."""

Memo = dict[str, float]
THROWS = " throws"
"""In every memo. It starts from when the engine did."""


class Asking(NamedTuple):
    """What a strategy may know of the call that it picks for."""

    rung: Container[str]
    mark: MarkRecord | None


class Strategy(ABC):
    rule: ClassVar[Rule]
    moves_mark: ClassVar[bool] = False

    def __init__(self, group: GroupPlan, memo: Memo) -> None:
        self.group = group
        self.memo = memo
        self.free: list[Rank] = []
        self.ranks: dict[str, Rank] = {}

    @abstractmethod
    def order(self, agent: AgentPlan, listed: int, tally: TallyRecord) -> Rank: ...

    def start(self, asking: Asking) -> int:
        return 0

    def why(self, agent: str, asking: Asking) -> Reason:
        return because(self.rule, agent)

    def pick(self, asking: Asking) -> str | None:
        """The free agent to ring, passing over those whom the call has rung."""
        start = self.start(asking) if self.free else 0
        for index in range(start - len(self.free), start):
            if (agent := self.free[index][-1]) not in asking.rung:
                return str(agent)
        return None

    def engage(self, agent: str) -> list[str]:
        """The pick is being rung. Returns everyone who rings."""
        return [agent]

    def add(self, agent: AgentPlan, listed: int, tally: TallyRecord) -> None:
        rank = self.ranks[agent.id] = (*self.order(agent, listed, tally), agent.id)
        insort(self.free, rank)

    def remove(self, agent: str) -> None:
        del self.free[bisect_left(self.free, self.ranks.pop(agent))]


class Equal(Strategy):
    """A ring in order of number, entered just after the mark."""

    rule = Rule.LOWEST
    moves_mark = True

    def order(self, agent: AgentPlan, listed: int, tally: TallyRecord) -> Rank:
        return (int(agent.number),)

    def start(self, asking: Asking) -> int:
        return bisect_right(self.free, (int(asking.mark.number), asking.mark.agent)) if asking.mark else 0

    def why(self, agent: str, asking: Asking) -> Reason:
        mark = asking.mark
        return because(Rule.AFTER_MARK, agent, mark.agent, mark.number) if mark else because(self.rule, agent)


class InOrder(Strategy):
    rule = Rule.FIRST_LISTED

    def order(self, agent: AgentPlan, listed: int, tally: TallyRecord) -> Rank:
        return (listed,)


class LongestIdle(Strategy):
    """A missed ring ends idleness too, or a silent agent would be first for every call."""

    rule = Rule.LONGEST_IDLE

    def order(self, agent: AgentPlan, listed: int, tally: TallyRecord) -> Rank:
        return tally.last_at, listed


class FewestCalls(Strategy):
    rule = Rule.FEWEST_CALLS

    def order(self, agent: AgentPlan, listed: int, tally: TallyRecord) -> Rank:
        return tally.calls, tally.last_at, listed


class LeastTalk(Strategy):
    rule = Rule.LEAST_TALK

    def order(self, agent: AgentPlan, listed: int, tally: TallyRecord) -> Rank:
        return tally.talk, tally.last_at, listed


class Random(InOrder):
    """The dice are a count of its rings, so that a replay throws the same, and the next throw can be foretold."""

    rule = Rule.BY_LOT

    def start(self, asking: Asking) -> int:
        return int.from_bytes(blake2b(repr(self.memo[THROWS]).encode(), digest_size=8).digest()) % len(self.free)

    def engage(self, agent: str) -> list[str]:
        self.memo[THROWS] += 1
        return [agent]


class Weighted(Strategy):
    """Each ring puts an agent's next turn off by 1/weight. One who was away rejoins level, and is owed nothing."""

    rule = Rule.BY_WEIGHT

    CLOCK = ""
    """In the memo, beside each agent's next turn."""

    def _stride(self, agent: str) -> float:
        return 1 / self.group.member(agent).weight

    def order(self, agent: AgentPlan, listed: int, tally: TallyRecord) -> Rank:
        due = self.memo.get(agent.id, self._stride(agent.id) / 2)
        return max(due, self.memo.get(self.CLOCK, 0)), tally.last_at, listed

    def engage(self, agent: str) -> list[str]:
        clock = self.memo[self.CLOCK] = max(self.memo.get(self.CLOCK, 0), self.ranks[agent][0])
        self.memo[agent] = clock + self._stride(agent)
        return [agent]


class RingAll(LongestIdle):
    rule = Rule.ALL_AT_ONCE

    def engage(self, agent: str) -> list[str]:
        others = (rank[-1] for rank in self.free if rank[-1] != agent)
        return [agent, *islice(others, self.group.at_once - 1)]


STRATEGIES: dict[str, type[Strategy]] = {
    "equal": Equal,
    "in_order": InOrder,
    "longest_idle": LongestIdle,
    "fewest_calls": FewestCalls,
    "least_talk": LeastTalk,
    "random": Random,
    "weighted": Weighted,
    "ring_all": RingAll,
}
