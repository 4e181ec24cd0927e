"""A connection for questions."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

from callwheel.problem import Unavailable
from callwheel.store.engines import engine_of, reported
from callwheel.store.formats import FORMATS, known_format
from callwheel.store.older_formats import show_as_current
from callwheel.store.place import Place
from callwheel.store.sqlite_files import refuse_if_emptied

Value = TypeVar("Value")

_engine_of = cache(engine_of)


def read(store: Place, question: Callable[..., Value], *arguments: object) -> Value:
    """The answer of `question(connection, *arguments)`."""
    no_history = f"there is no history yet: the router has never run on {store}"
    if isinstance(store, Path) and not store.exists():
        raise Unavailable(no_history)
    with reported(store, "read"):
        if isinstance(store, Path):
            refuse_if_emptied(store)
        with _engine_of(store, reading=True).connect() as connection:  # Which ends with a rollback.
            if (found := known_format(connection, store)) is None:
                raise Unavailable(no_history)
            if found != FORMATS[-1]:
                show_as_current(connection)
            return question(connection, *arguments)


def disconnect(store: Place) -> None:
    _engine_of(store, reading=True).dispose()
