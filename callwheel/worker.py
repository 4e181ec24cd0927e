"""A process for work that would hold up calls here: reading the file, or a report."""

import asyncio
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from multiprocessing import get_context, parent_process
from typing import TypeVar

from callwheel.problem import Unavailable

IDLE_TIME = 120
MOST_QUEUED = 200

Value = TypeVar("Value")


def _settle_in() -> None:
    def leave_with_the_router() -> None:
        if router := parent_process():
            router.join()
        os._exit(0)

    os.nice(19)
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=leave_with_the_router, daemon=True).start()


class Worker:
    """It is started when it is wanted, and gives its memory back when it has not been for a while."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._idle: asyncio.TimerHandle | None = None
        self._turn = asyncio.Lock()
        self._queued = 0

    async def run(self, job: Callable[..., Value], *arguments: object) -> Value:
        if self._queued >= MOST_QUEUED:
            raise Unavailable("too many reports are being worked out: try again in a moment")
        self._queued += 1
        try:
            async with self._turn:
                if self._idle:
                    self._idle.cancel()
                try:
                    return await asyncio.to_thread(self._run, job, *arguments)
                finally:
                    self._idle = asyncio.get_running_loop().call_later(IDLE_TIME, self.stop)
        finally:
            self._queued -= 1

    def _run(self, job: Callable[..., Value], *arguments: object) -> Value:
        pool = self._pool = self._pool or ProcessPoolExecutor(1, get_context("spawn"), _settle_in)
        try:
            return pool.submit(job, *arguments).result()
        except BrokenExecutor:
            self.stop()
            raise Unavailable("the process that was working on this died, perhaps for want of memory") from None

    def stop(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(wait=False, cancel_futures=True)
