"""Keeps the router's background work going. A fault in a job is logged and shown, and never stops the routing."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

import structlog

log = structlog.get_logger()

FIRST_PAUSE = 0.1
LONGEST_PAUSE = 30.0
SHOWN_FOR = 24 * 3600.0
"""How long `status` shows a failure, so that an admin sees in the morning what failed at night."""
LOG_EVERY = 10.0
"""Seconds between two tracebacks of one job."""

Job = Callable[[], Awaitable[None]]
Item = TypeVar("Item")


class Supervisor:
    def __init__(self) -> None:
        self._failures: Counter[str] = Counter()
        self._latest: dict[str, tuple[float, str]] = {}
        """For each job, when it last failed, and the warning for that."""
        self._next_log: dict[str, float] = {}

    @property
    def troubles(self) -> list[str]:
        return [warning for at, warning in self._latest.values() if time.monotonic() - at < SHOWN_FOR]

    async def run(self, jobs: Mapping[str, Job]) -> None:
        """Run the jobs, by name, until this is cancelled."""
        async with asyncio.TaskGroup() as group:
            for name, job in jobs.items():
                group.create_task(self._keep_running(name, job))

    async def _keep_running(self, name: str, job: Job) -> None:
        pause = FIRST_PAUSE
        while True:
            began = time.monotonic()
            try:
                return await job()
            except Exception as error:
                self._note(name, error, "was restarted")
            if time.monotonic() - began > LONGEST_PAUSE:
                pause = FIRST_PAUSE
            await asyncio.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE)

    def guarded(self, name: str, listener: Callable[[Item], None]) -> Callable[[Item], None]:
        """The listener, made so that its failure does not keep an item from the listeners after it."""

        def listen(item: Item) -> None:
            try:
                listener(item)
            except Exception as error:
                self._note(name, error, "went on with the next event")

        return listen

    def _note(self, name: str, error: Exception, remedy: str) -> None:
        """The warning has only the error's type, because its text may hold a caller's number."""
        now = time.monotonic()
        self._failures[name] += 1
        count = self._failures[name]
        how_often = "at" if count == 1 else f"{count:,} times, last at"
        failed = f"failed {how_often} {time.strftime('%F %T')} ({type(error).__name__})"
        self._latest[name] = now, f"the job `{name}` {failed}, and {remedy}: the router's log has the cause"
        if now >= self._next_log.get(name, now):
            self._next_log[name] = now + LOG_EVERY
            log.error("a background job failed", job=name, failures=count, exc_info=error)
