"""The engine's deadlines: at most one for each subject."""

from collections.abc import Hashable
from heapq import heapify, heappop, heappush
from itertools import count
from typing import Generic, TypeVar

from engine.plan import NEVER

Subject = TypeVar("Subject", bound=Hashable)


class Agenda(Generic[Subject]):
    def __init__(self) -> None:
        self._entries: dict[Subject, tuple[float, int, Subject]] = {}
        self._heap: list[tuple[float, int, Subject]] = []
        self._serial = count()

    def set(self, subject: Subject, when: float) -> None:
        """Replace the subject's deadline. NEVER cancels it."""
        if when == NEVER:
            self._entries.pop(subject, None)
        else:
            entry = self._entries[subject] = (when, next(self._serial), subject)
            heappush(self._heap, entry)
        if len(self._heap) > 2 * len(self._entries) + 64:
            self._heap = list(self._entries.values())
            heapify(self._heap)

    def bring_forward(self, subject: Subject, when: float) -> None:
        """Set the subject's deadline, unless it has an earlier one."""
        if when < self._entries.get(subject, (NEVER,))[0]:
            self.set(subject, when)

    @property
    def next(self) -> float:
        heap = self._heap
        while heap and self._entries.get(heap[0][2]) is not heap[0]:
            heappop(heap)
        return heap[0][0] if heap else NEVER

    def pop_due(self, now: float) -> Subject | None:
        if self.next > now:
            return None
        subject = heappop(self._heap)[2]
        del self._entries[subject]
        return subject
