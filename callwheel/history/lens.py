"""Which part of the history a question is about, and how much of it the asker may see."""

from collections.abc import Collection
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func
from sqlalchemy.sql.base import ReadOnlyColumnCollection

Columns = ReadOnlyColumnCollection[str, Any]


class Lens(NamedTuple):
    zone: tzinfo
    now: float
    since: float
    until: float
    wanted: dict[str, str]
    """Values that columns must have."""
    groups: Collection[str] | None = None
    """Those whose calls the asker may see. None is all."""
    flows: Collection[str] = ()
    """Those whose calls they may see while no group has them."""

    def conditions(self, call: Columns) -> list[ColumnElement[bool]]:
        conditions = [call[name] == value for name, value in self.wanted.items()]
        if self.groups is not None:
            in_line = (func.coalesce(call.group, "") == "") & call.flow.in_(self.flows)
            conditions.append(call.group.in_(self.groups) | in_line)
        return conditions

    def local(self, at: float) -> str:
        return datetime.fromtimestamp(at, self.zone).isoformat(timespec="seconds")
