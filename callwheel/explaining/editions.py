"""Groups and flows as they stood at a time. One is put on record whenever a start or a reload finds it changed."""

import json
from bisect import bisect_right
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from callwheel.store.tables import editions


class Seat(NamedTuple):
    place: tuple[int, str]
    """In the ring, or in the list."""
    tier: int
    skills: dict[str, int]


class Roster(NamedTuple):
    strategy: str
    seats: dict[str, Seat]


class Split(NamedTuple):
    """Of a flow's calls."""

    distribution: str
    groups: list[str]


class Editions:
    def __init__(self, connection: Connection, since: float, until: float) -> None:
        self._connection = connection
        self._period = since, until
        self._known: dict[str, tuple[list[float], list[Any]]] = {}

    def _at(self, name: str, at: float) -> Any:
        if name not in self._known:
            row, (since, until) = editions.c, self._period
            first = select(func.max(row.at)).where(row.name == name, row.at <= since).scalar_subquery()
            query = select(row.at, row.text).where(row.name == name, row.at >= func.coalesce(first, 0), row.at <= until)
            rows = self._connection.execute(query.order_by(row.at)).all()
            read = _roster if name.startswith("group ") else _split
            self._known[name] = [one.at for one in rows], [read(json.loads(one.text)) for one in rows]
        times, values = self._known[name]
        return values[before - 1] if (before := bisect_right(times, at)) else None

    def roster(self, group: str | None, at: float) -> Roster:
        return self._at(f"group {group}", at) or Roster("", {})

    def split(self, flow: str | None, at: float) -> Split:
        return self._at(f"flow {flow}", at) or Split("", [])


def _split(written: Any) -> Split:
    return Split(written[0], written[1:])


def _roster(written: Any) -> Roster:
    strategy, *members = written
    return Roster(
        strategy,
        {
            name: Seat((int(number) if strategy == "equal" else listed, name), tier, dict(skills))
            for listed, (name, number, tier, skills) in enumerate(members)
        },
    )
