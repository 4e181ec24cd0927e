"""Runs a job on a copy of this process, which it may spoil. The kernel copies a large site in a few milliseconds."""

import asyncio
import gc
import os
import pickle
import signal
import warnings
from collections.abc import Callable
from typing import TypeVar

from callwheel.problem import Unavailable

TIME_ALLOWED = 5

Value = TypeVar("Value")


async def in_a_copy(job: Callable[[], Value]) -> Value:
    """The job must take no lock and use no file: the other threads and the sockets stay behind."""
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as answers:
        with os.fdopen(writing, "wb") as answer, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            try:
                child = os.fork()
            except OSError as error:
                raise Unavailable(f"the router cannot copy itself just now: {error.strerror}") from None
            if not child:
                try:
                    gc.disable()
                    signal.alarm(TIME_ALLOWED)
                    # Or a connection that the router closes meanwhile would stay open.
                    os.closerange(3, writing)
                    os.closerange(writing + 1, os.sysconf("SC_OPEN_MAX"))
                    pickle.dump(job(), answer)
                    answer.flush()
                finally:
                    os._exit(0)
        said, _ = await asyncio.shield(asyncio.to_thread(lambda: (answers.read(), os.waitpid(child, 0))))
    if not said:
        raise Unavailable("the router's copy of itself gave no answer")
    value: Value = pickle.loads(said)
    return value
