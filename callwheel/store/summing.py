"""Keeps each past hour's figures ready, so that a month's report reads sums and not a million calls."""

from collections.abc import Iterator
from math import inf

from sqlalchemy import Connection, FromClause, Table, func, select

from callwheel.store.figures import HOUR, OF_ONE_HOUR, TIMES
from callwheel.store.tables import summed


def _through(connection: Connection, hour: float) -> float:
    """`hour` is any hour's start. Sums that were made in a time zone whose hours began otherwise are no use."""
    through: float = connection.scalar(select(summed.c.through)) or 0
    return 0 if (hour - through) % HOUR else through


def _next_with_records(connection: Connection, since: float, hour: float) -> float:
    times = [table.c[name] for table, name in TIMES.items()]
    firsts = connection.execute(select(*(select(func.min(at)).where(at >= since).scalar_subquery() for at in times)))
    first = min((at for at in firsts.one() if at is not None), default=None)
    return inf if first is None else first - (first - hour) % HOUR


def outdate(connection: Connection, earliest: float) -> None:
    """A long call, or a record that had to wait for the disk, belongs to an hour that may have been summed."""
    if earliest < (through := connection.exec_driver_sql("SELECT through FROM summed").scalar() or 0):
        connection.execute(summed.update().values(through=round(earliest - (earliest - through) % HOUR)))


def sum_an_hour(connection: Connection, current: float) -> bool:
    """The earliest one before `current` that wants it. Returns whether there may be more."""
    through = _through(connection, current)
    if through >= current:
        return False
    hour = round(min(current, _next_with_records(connection, through, current)))
    for table, figures in OF_ONE_HOUR.items():
        connection.execute(table.delete().where(table.c.hour >= through))
        if hour < current:
            connection.execute(table.insert().from_select(table.c.keys(), figures(hour, current)))
    connection.execute(summed.delete())
    connection.execute(summed.insert().values(id=1, through=min(hour + HOUR, current)))
    return True


def sources(connection: Connection, table: Table, since: float, until: float, now: float) -> Iterator[FromClause]:
    """What holds the table's figures for these whole hours: the sums, and then each hour that has none yet."""
    hour = max(since, min(until, _through(connection, since)))
    yield select(table).where(table.c.hour >= since, table.c.hour < hour).subquery()
    while (hour := _next_with_records(connection, hour, since)) < until:
        yield OF_ONE_HOUR[table](round(hour), now).subquery()
        hour = round(hour) + HOUR
