"""A connection for questions, which sees the store as of one instant and never holds up the router's writes."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError

from callwheel.problem import Unavailable

Value = TypeVar("Value")


@cache
def _engine(store: Path) -> Engine:
    url = URL.create("sqlite", database=store.as_uri(), query={"mode": "ro", "uri": "true"})
    engine = create_engine(url, hide_parameters=True)
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    return engine


def read(store: Path, question: Callable[..., Value], *arguments: object) -> Value:
    """The answer of `question(connection, *arguments)`."""
    if not store.exists():
        raise Unavailable(f"there is no history yet: the router has never run on {store}")
    try:
        with _engine(store).begin() as connection:
            return question(connection, *arguments)
    except DBAPIError as error:
        raise Unavailable(f"the store {store} cannot be read: {error.orig}") from None
