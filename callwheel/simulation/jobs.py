"""Ways to get through a simulation's runs."""

import gc
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from multiprocessing import get_context
from typing import Any

Progress = Callable[[float], object]
"""Is told how much is done, from 0 to 1."""
Job = Callable[[Progress], Any]
Spread = Callable[[Sequence[Job]], list[Any]]

TELL_EVERY = 0.3

_shared: list[Any] = []


def unheeded(_done: float) -> None:
    pass


def one_by_one(jobs: Sequence[Job]) -> list[Any]:
    return [job(unheeded) for job in jobs]


def _do(index: int) -> Any:
    jobs, done = _shared
    result = jobs[index](lambda part: done.__setitem__(index, part))
    done[index] = 1
    return result


def on_every_core(progress: Progress, jobs: Sequence[Job]) -> list[Any]:
    """Forked, so that a million calls need not be sent to each."""
    forking = get_context("fork")
    _shared[:] = jobs, (done := forking.RawArray("d", len(jobs)))
    gc.freeze()
    gc.set_threshold(50_000)
    pool = ProcessPoolExecutor(min(len(jobs), len(os.sched_getaffinity(0))) or 1, forking)
    try:
        results = [pool.submit(_do, index) for index in range(len(jobs))]
        while wait(results, TELL_EVERY).not_done:
            progress(min(0.99, sum(done) / len(jobs)))
        return [result.result() for result in results]
    finally:
        pool.shutdown(cancel_futures=True)
        progress(1)
