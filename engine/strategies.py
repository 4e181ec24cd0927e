"""How a group picks one of its free agents."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right, insort
from collections.abc import Container
from typing import ClassVar

from engine.commands import MarkRecord
from engine.plan import AgentPlan
from engine.reasons import Reason, Rule, because

Rank = tuple[int, str]
"""Where an agent stands in a group. It ends in the agent's id."""


class Strategy(ABC):
    """A group's free agents, kept in the order in which the strategy walks them."""

    moves_mark: ClassVar[bool] = False

    def __init__(self) -> None:
        self.free: list[Rank] = []

    @abstractmethod
    def rank(self, agent: AgentPlan, listed: int) -> Rank: ...

    @abstractmethod
    def pick(self, mark: MarkRecord | None, rung: Container[str]) -> tuple[str, Reason] | None:
        """The free agent to ring, passing over those in `rung`."""

    def add(self, rank: Rank) -> None:
        insort(self.free, rank)

    def remove(self, rank: Rank) -> None:
        del self.free[bisect_left(self.free, rank)]

    def _first_from(self, start: int, rung: Container[str]) -> str | None:
        for index in range(start - len(self.free), start):
            agent = self.free[index][1]
            if agent not in rung:
                return agent
        return None


class Equal(Strategy):
    """A ring in order of number, entered just after the mark."""

    moves_mark = True

    def rank(self, agent: AgentPlan, listed: int) -> Rank:
        return int(agent.number), agent.id

    def pick(self, mark: MarkRecord | None, rung: Container[str]) -> tuple[str, Reason] | None:
        start = bisect_right(self.free, (int(mark.number), mark.agent)) if mark else 0
        agent = self._first_from(start, rung)
        if agent is None:
            return None
        return agent, because(Rule.AFTER_MARK, agent, mark.agent) if mark else because(Rule.LOWEST, agent)


class InOrder(Strategy):
    """The group's list, always from the top."""

    def rank(self, agent: AgentPlan, listed: int) -> Rank:
        return listed, agent.id

    def pick(self, mark: MarkRecord | None, rung: Container[str]) -> tuple[str, Reason] | None:
        agent = self._first_from(0, rung)
        return None if agent is None else (agent, because(Rule.FIRST_LISTED, agent))


STRATEGIES: dict[str, type[Strategy]] = {"equal": Equal, "in_order": InOrder}
