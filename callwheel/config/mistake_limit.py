"""Stops the check of a file that has a vast number of mistakes.

Pydantic keeps every mistake until it has seen the whole file, and aborts the process if it runs out of memory. So the
validators count mistakes as they go. Pydantic stops at any exception that is not a ValueError.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

LIMIT = 200_000

_count: ContextVar[int | None] = ContextVar("mistakes", default=None)


class TooManyMistakes(Exception):
    pass


@contextmanager
def counting() -> Iterator[None]:
    token = _count.set(0)
    try:
        yield
    finally:
        _count.reset(token)


def count_mistake() -> None:
    if (count := _count.get()) is not None:
        if count >= LIMIT:
            raise TooManyMistakes
        _count.set(count + 1)
