"""Who an id stood for at a given time.

An agent or a group is the *holder* of an id. An id that is removed from the file and added again gets a new holder.
The history records only the id, so the time of a row says whose row it is. That is also true of a row that is
written late.

Each holder has a *key* that never changes: `101~1` is the first holder of the id 101. No id has a `~` in it. The
history shows a holder under a *label*: the plain id for the latest holder, and the key for each earlier one. Users
and sticky callers point at a holder by a *link*: the plain id while that holder is in the file, and otherwise the key.

A *tenure* is one unbroken period in which one holder had the id. A holder who was restored has several.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from math import inf
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, inspect, or_, select

from callwheel.store import tables
from callwheel.store.records import TenureRecord

AGENT, GROUP = "agent", "group"
MARK = "~"


def key_of(tenure: TenureRecord) -> str:
    return f"{tenure.id}{MARK}{tenure.holder}"


def id_of(key: str) -> str:
    return key.partition(MARK)[0]


def is_key(name: str | None) -> bool:
    return MARK in (name or "")


def read_tenures(connection: Connection) -> list[TenureRecord]:
    """A report may read a store of the first format, which has none, before a router has migrated it."""
    if not inspect(connection).has_table(tables.tenures.name):
        return []
    return [TenureRecord(**row) for row in connection.execute(select(tables.tenures)).mappings()]


class Holders:
    """Keeps the tenures of only those ids that have been removed at some time. Any other id has had one holder."""

    def __init__(self, tenures: Iterable[TenureRecord] = ()) -> None:
        by_id = defaultdict(list)
        for tenure in sorted(tenures):
            by_id[tenure.kind, tenure.id].append(tenure)
        self._tenures = {name: held for name, held in by_id.items() if held[0].until is not None}

    def __bool__(self) -> bool:
        """Whether any id has ever been removed."""
        return bool(self._tenures)

    def _at(self, kind: str, name: str, at: float) -> tuple[TenureRecord, TenureRecord] | None:
        """The id's tenure at that time, and its latest. A call that outlasts a removal is still the leaver's."""
        if (tenures := self._tenures.get((kind, name))) is None:
            return None
        begun = bisect_right(tenures, at, key=lambda tenure: tenure.since)
        return tenures[max(begun - 1, 0)], tenures[-1]

    def label(self, kind: str, name: str, at: float) -> str:
        if (found := self._at(kind, name, at)) is None:
            return name
        then, latest = found
        return name if then.holder == latest.holder else key_of(then)

    def link(self, kind: str, name: str, at: float) -> str:
        """The link of whoever held the id at that time."""
        return self.as_link(kind, self.label(kind, name, at))

    def as_link(self, kind: str, name: str) -> str:
        """The link of the holder with this key. A plain id stands for its latest holder."""
        if (tenures := self._tenures.get((kind, id_of(name)))) is None:
            return name
        latest = tenures[-1]
        if is_key(name) and name != key_of(latest):
            return name
        return latest.id if latest.until is None else key_of(latest)

    def as_label(self, kind: str, name: str) -> str:
        """The label of the holder with this key. A plain id is returned as it is."""
        tenures = self._tenures.get((kind, id_of(name)))
        return id_of(name) if tenures and key_of(tenures[-1]) == name else name

    def leavers(self, kind: str) -> dict[str, TenureRecord]:
        """The last tenure of each holder who is not in the file, by label."""
        last = {key_of(one): one for tenures in self._tenures.values() for one in tenures if one.kind == kind}
        return {self.as_label(kind, key): one for key, one in last.items() if one.until is not None}

    def handovers(self, kinds: Collection[str]) -> list[float]:
        """The times at which an id passed to another holder."""
        later = (one for tenures in self._tenures.values() for one in tenures[1:])
        return sorted({one.since for one in later if one.kind in kinds})

    def periods(self, kind: str, label: str) -> Iterator[tuple[float, float]]:
        """The periods in which the rows of the id are this holder's."""
        name = id_of(label)
        tenures = self._tenures.get((kind, name), [])
        starts = [-inf, *(tenure.since for tenure in tenures[1:])]
        for start, end in zip(starts, [*starts[1:], inf], strict=True):
            if self.label(kind, name, start) == label:
                yield start, end

    def among(
        self, kind: str, column: ColumnElement[Any], at: ColumnElement[Any], labels: Iterable[str]
    ) -> ColumnElement[bool]:
        """In SQL: whether the id in `column`, at the time `at`, stood for one of these holders."""
        always, sometimes = [], []
        for label in labels:
            for start, end in self.periods(kind, label):
                bounds = ([at >= start] if start > -inf else []) + ([at < end] if end < inf else [])
                if bounds:
                    sometimes.append(and_(column == id_of(label), *bounds))
                else:
                    always.append(label)
        return _any_of([column.in_(always), *sometimes])


def _any_of(conditions: list[ColumnElement[bool]]) -> ColumnElement[bool]:
    """SQLite refuses a chain of 1,000 ORs, so a long one is bracketed in halves."""
    if len(conditions) <= 100:
        return or_(*conditions)
    half = len(conditions) // 2
    return or_(_any_of(conditions[:half]).is_(True), _any_of(conditions[half:]).is_(True))
