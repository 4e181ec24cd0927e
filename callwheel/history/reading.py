"""A connection for questions."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

from callwheel.problem import Unavailable
from callwheel.store.engines import engine_of, reported
from callwheel.store.place import Place
from callwheel.store.sqlite_files import refuse_if_emptied

Value = TypeVar("Value")

_engine_of = cache(engine_of)


def read(store: Place, question: Callable[..., Value], *arguments: object) -> Value:
    """The answer of `question(connection, *arguments)`."""
    if isinstance(store, Path) and not store.exists():
        raise Unavailable(f"there is no history yet: the router has never run on {store}")
    with reported(store, "read"):
        if isinstance(store, Path):
            refuse_if_emptied(store)
        with _engine_of(store, reading=True).begin() as connection:
            return question(connection, *arguments)


def disconnect(store: Place) -> None:
    _engine_of(store, reading=True).dispose()
