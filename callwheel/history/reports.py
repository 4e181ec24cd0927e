"""Reports: the hours' sums added up by flow, number, group, agent, hour or day."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, FromClause, Table, func, select

from callwheel.history.lens import Columns, Lens
from callwheel.shapes import AgentFigures, AgentReport, CallFigures, CallReport, Seconds
from callwheel.store.figures import HOUR, STATES, part_of_hour
from callwheel.store.holders import AGENT, GROUP
from callwheel.store.summing import sources
from callwheel.store.tables import call_hours, ring_hours, state_hours

By = Literal["flow", "number", "group", "hour", "day"]
ON_DUTY = ("free", "ringing", "talking", "busy", "wrapup", "cooldown")


class Sums(defaultdict[str, float]):
    def __init__(self, *parts: Mapping[str, float]) -> None:
        super().__init__(float)
        for part in parts:
            self.add(part.items())

    def add(self, figures: Iterable[tuple[str, float]]) -> None:
        for name, value in figures:
            self[name] = max(self[name], value) if name == "longest_wait" else self[name] + float(value)

    def each(self, figure: str, whole: float, scale: float = 1) -> float | None:
        return round(scale * self[figure] / whole, 1) if whole else None


Summed = defaultdict[tuple[Any, ...], Sums]


def _stretches(connection: Connection, lens: Lens, table: Table) -> Iterator[tuple[float, FromClause]]:
    """The period's figures, in stretches in which no id changes hands, each with the time at which it begins."""
    handovers = lens.holders.handovers({AGENT, GROUP} & set(table.c.keys()))
    for start, end in pairwise([lens.since, *(at for at in handovers if lens.since < at < lens.until), lens.until]):
        first_hour, last_hour = (round(at - (at - lens.since) % HOUR) for at in (start, end))
        whole_from = first_hour if start == lens.since else first_hour + HOUR
        whole_until = lens.until if end == lens.until else last_hour
        if whole_from < whole_until:
            for source in sources(connection, table, whole_from, whole_until, lens.now):
                yield start, source
        cut_hours = {hour for hour, at in ((first_hour, start), (last_hour, end)) if lens.since < at < lens.until}
        for hour in cut_hours:
            yield start, part_of_hour(table, hour, lens.now, start, end).subquery()


def _add_up(
    connection: Connection,
    lens: Lens,
    table: Table,
    keys: Sequence[str],
    conditions: Callable[[Columns, float], list[ColumnElement[bool]]] = lambda _sums, _at: [],
    figures: Sequence[str] = (),
) -> Summed:
    names = figures or [column.name for column in table.c if not column.primary_key]
    added: Summed = defaultdict(Sums)
    for at, source in _stretches(connection, lens, table):
        by = [source.c[key] for key in keys]
        totals = [(func.max if name == "longest_wait" else func.sum)(source.c[name]) for name in names]
        for row in connection.execute(select(*by, *totals).where(*conditions(source.c, at)).group_by(*by)):
            labels = (lens.holders.label(key, value, at) for key, value in zip(keys, row, strict=False))
            added[*labels].add(zip(names, row[len(keys) :], strict=True))
    return added


def evenness(had: Mapping[str, float], due: Mapping[str, float]) -> float | None:
    """100, less the percentage of calls that would have to move for each to have theirs in proportion."""
    calls, whole = sum(had.values()), sum(due.values())
    if not calls or not whole:
        return None
    return round(100 - 50 * sum(abs(had.get(one, 0) / calls - due.get(one, 0) / whole) for one in {*had, *due}), 1)


def call_figures(key: str, sums: Sums, all_offered: float, even: float | None = None) -> CallFigures:
    offered, answered, abandoned, closed = (int(sums[name]) for name in ("offered", "answered", "abandoned", "closed"))
    return {
        "key": key,
        "offered": offered,
        "answered": answered,
        "abandoned": abandoned,
        "closed": closed,
        "other": offered - answered - abandoned - closed,
        "service_level": sums.each("in_time", offered - closed, 100),
        "average_wait": sums.each("wait", answered),
        "longest_wait": round(sums["longest_wait"], 1),
        "average_talk": sums.each("talk", sums["timed_talks"]),
        "missed_rings": int(sums["missed"]),
        "share": sums.each("offered", all_offered, 100),
        "evenness": even,
    }


def by_flow_and_group(connection: Connection, lens: Lens) -> dict[tuple[Any, ...], dict[str, float]]:
    added = _add_up(connection, lens, call_hours, ("flow", "group"), lens.of_sums)
    return {key: dict(sums) for key, sums in added.items()}


def of_calls(connection: Connection, lens: Lens, by: By, due: Mapping[str, Mapping[str, float]]) -> CallReport:
    """`due` is each flow's shares by group, or each group's agents."""
    keys = {"day": ("hour",), "flow": ("flow", "group")}.get(by, (by,))
    rows: defaultdict[str, Sums] = defaultdict(Sums)
    added = _add_up(connection, lens, call_hours, keys, lens.of_sums)
    for (key, *_), sums in sorted(added.items()):
        name = lens.local(key) if by == "hour" else lens.local(key)[:10] if by == "day" else key
        rows[name].add(sums.items())
    even: dict[str, float | None] = {}
    if by == "flow" and lens.groups is None and "group" not in lens.wanted:
        for flow, shares in due.items():
            even[flow] = evenness({group: added[flow, group]["offered"] for group in shares}, shares)
    elif by == "group" and lens.wanted.keys() <= {"group"}:
        even = _among_agents(connection, lens, due)
    total = Sums(*rows.values())
    return {
        "since": lens.local(lens.since),
        "until": lens.local(lens.until),
        "by": by,
        "rows": [call_figures(key, sums, total["offered"], even.get(key)) for key, sums in rows.items()],
        "total": call_figures("total", total, total["offered"]),
    }


def _among_agents(
    connection: Connection, lens: Lens, members: Mapping[str, Mapping[str, float]]
) -> dict[str, float | None]:
    rings = _add_up(connection, lens, ring_hours, ("agent", "group"), figures=("answered",))
    states = _add_up(connection, lens, state_hours, ("agent",), figures=ON_DUTY)
    return {
        group: evenness(
            {agent: rings[agent, group]["answered"] for agent in agents},
            {agent: sum(states[agent,].values()) for agent in agents},
        )
        for group, agents in members.items()
    }


def _agent_figures(agent: str, name: str, sums: Sums, all_answered: float) -> AgentFigures:
    seconds: Seconds = {state: round(sums[state]) for state in STATES}  # type: ignore[assignment]
    return {
        "agent": agent,
        "name": name,
        "offered": int(sums["offered"]),
        "answered": int(sums["answered"]),
        "missed_rings": int(sums["missed"]),
        "average_talk": sums.each("talk", sums["timed_talks"]),
        "share": sums.each("answered", all_answered, 100),
        **seconds,
    }


def of_agents(connection: Connection, lens: Lens, listed: Sequence[str], names: Mapping[str, str]) -> AgentReport:
    """Of the agents who are `listed`, and of those who have figures in the period but have since left the file."""
    rows = _add_up(connection, lens, ring_hours, (AGENT,), lens.of_ring_sums)
    rung = {agent for (agent,) in rows}
    for key, sums in _add_up(connection, lens, state_hours, (AGENT,)).items():
        rows[key].add(sums.items())
    found = rung if GROUP in lens.wanted else {agent for (agent,), sums in rows.items() if any(sums.values())}
    if GROUP in lens.wanted:
        found &= lens.holders.leavers(AGENT).keys()
    others = sorted(agent for agent in found if lens.groups is None or agent in lens.agents)
    agents = {name: rows[name,] for name in [*listed, *others]}
    total = Sums(*agents.values())
    duty = {name: sum(sums[state] for state in ON_DUTY) for name, sums in agents.items()}
    return {
        "since": lens.local(lens.since),
        "until": lens.local(lens.until),
        "rows": [_agent_figures(name, names.get(name, ""), sums, total["answered"]) for name, sums in agents.items()],
        "total": _agent_figures("total", "", total, total["answered"]),
        "evenness": evenness({name: sums["answered"] for name, sums in agents.items()}, duty),
    }
