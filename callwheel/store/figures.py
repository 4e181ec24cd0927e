"""What each figure means, as a query over one hour. docs/reports.md says the same in words."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import ColumnElement, Double, Select, Table, case, func, literal, select

from callwheel.store import tables
from engine.words import Outcome, Result

HOUR = 3600
RESTATED_WITHIN = HOUR + 120
"""While a router runs, every agent has a record of their state that is no older."""
MISSED = [outcome.value for outcome in Outcome if outcome.missed]

Query = Select[Any]


def _count(condition: ColumnElement[bool]) -> ColumnElement[Any]:
    return func.count(case((condition, 1)))


def _total(seconds: ColumnElement[Any]) -> ColumnElement[Any]:
    return func.coalesce(func.sum(seconds), 0)


def _sums(table: Table, hour: float, *columns: ColumnElement[Any]) -> Query:
    """The columns are given in the table's order."""
    named = zip((literal(hour, Double), *columns), table.c, strict=True)
    return select(*(column.label(stored.name) for column, stored in named))


def _calls(hour: float, _now: float) -> Query:
    """A call counts in the hour of its arrival, once it has ended. A callback's stand-in is no second call."""
    call, offer = tables.calls.c, tables.offers.c
    wait, talk = call.answered_at - call.arrived_at, call.ended_at - call.answered_at
    missed = select(func.count()).where(offer.call == call.id, offer.outcome.in_(MISSED)).scalar_subquery()
    group = func.coalesce(call.group, literal("", literal_execute=True))
    return (
        _sums(
            tables.call_hours,
            hour,
            *(call.flow, call.number, group, func.count()),
            *(_count(call.result == result) for result in (Result.ANSWERED, Result.ABANDONED, Result.CLOSED)),
            _count(wait <= call.service_level),
            _total(missed),
            func.count(talk),
            _total(wait),
            func.coalesce(func.max(func.coalesce(call.answered_at, call.ended_at) - call.arrived_at), 0),
            _total(talk),
        )
        .where(call.arrived_at >= hour, call.arrived_at < hour + HOUR)
        .where(call.result.is_not(None), call.flow.is_not(None), ~call.callback)
        .group_by(call.flow, call.number, group)
    )


def _rings(hour: float, _now: float) -> Query:
    offer = tables.offers.c
    group = func.coalesce(offer.group, literal("", literal_execute=True))
    talk = offer.ended_at - offer.answered_at
    counts = func.count(), _count(offer.outcome == Outcome.TALKED), _count(offer.outcome.in_(MISSED)), func.count(talk)
    return (
        _sums(tables.ring_hours, hour, offer.agent, group, *counts, _total(talk))
        .where(offer.offered_at >= hour, offer.offered_at < hour + HOUR, offer.outcome != Outcome.WITHDRAWN)
        .group_by(offer.agent, group)
    )


def spells(hour: float, now: float) -> Query:
    """Each state lasts until the agent's next, or the end of the hour."""
    state = tables.states.c
    following = func.lead(state.at).over(partition_by=state.agent, order_by=state.at)
    until = func.coalesce(following, min(now, hour + HOUR)).label("until")
    return select(tables.states, until).where(state.at >= hour, state.at < hour + HOUR)


def _states(hour: float, now: float) -> Query:
    spell = spells(hour, now).subquery().c
    times = (_total(case((spell.state == name, spell.until - spell.at))) for name in STATES)
    return _sums(tables.state_hours, hour, spell.agent, *times).group_by(spell.agent)


STATES = [column.name for column in tables.state_hours.c if not column.primary_key]

OF_ONE_HOUR: dict[Table, Callable[[float, float], Query]] = {
    tables.call_hours: _calls,
    tables.ring_hours: _rings,
    tables.state_hours: _states,
}

TIMES = {tables.calls: "arrived_at", tables.offers: "offered_at", tables.states: "at"}
"""What puts a row of each table in an hour."""


def part_of_hour(table: Table, hour: float, now: float, since: float, until: float) -> Query:
    """The figures of those rows of the hour whose time lies between `since` and `until`."""
    query = OF_ONE_HOUR[table](hour, now)
    [rows] = query.get_final_froms()
    at = next(rows.c[name] for name in TIMES.values() if name in rows.c)
    return query.where(at >= since, at < until)
