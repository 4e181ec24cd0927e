"""A simulation as tables, for a terminal or for one HTML file with charts."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil, floor, log10
from typing import Any, NamedTuple

from callwheel import show

Data = Mapping[str, Any]

TITLES = {
    "offered": "Calls",
    "service_level": "Service level",
    "average_wait": "Average wait",
    "abandoned": "Abandoned",
    "turned_away": "Turned away",
    "occupancy": "Occupancy",
    "share": "Share",
    "no_flow": "Calls with no flow",
}
UNITS = {"offered": "", "no_flow": "", "average_wait": " s"}
MOST_ROWS = 50
"""In a terminal."""


class Table(NamedTuple):
    heads: list[str]
    rows: list[list[str]]


class Chart(NamedTuple):
    title: str
    labels: list[str]
    series: dict[str, list[tuple[float, float] | None]]
    """Each value with its margin."""

    @property
    def top(self) -> float:
        """Of the axis: a round number, whose half is one too."""
        most = max([2, *(sum(one) for values in self.series.values() for one in values if one)])
        power: float = 10 ** floor(log10(most))
        return 100 if "%" in self.title and most > 80 else 2 * power * ceil(most / power / 2)


def spelt(figure: str, estimate: Data | None, sign: str = "") -> str:
    if estimate is None:
        return "-"
    unit = UNITS.get(figure, "%")
    places = 1 if unit else 0
    margin = f" ± {estimate['margin']:,.{places}f}" if estimate["margin"] else ""
    return f"{estimate['mean']:{sign},.{places}f}{' points' if sign and unit == '%' else unit}{margin}"


def tables(data: Data, sections: Sequence[str] = ("flows", "groups", "agents")) -> Iterator[Table]:
    if "target" in data:
        rows = [
            [
                f"{one['hour']:02}:00",
                f"{one['calls']:,g}",
                show.clock(one["average_talk"]),
                str(one["agents"] or "out of reach"),
                show.percent(one["service_level"]),
            ]
            for one in data["hours"]
        ]
        yield Table(["Hour", "Calls", "Average talk", "Agents", "Service level"], rows)
        return
    outcomes, change = data["outcomes"], data["change"]
    figures = [one for one in TITLES if any(one in outcome["total"] for outcome in outcomes)]
    if not any(outcome["total"]["no_flow"]["mean"] for outcome in outcomes):
        figures.remove("no_flow")
    yield Table(
        ["In all", *(outcome["file"] for outcome in outcomes), *["Change"] * bool(change)],
        [
            [
                TITLES[one],
                *(spelt(one, outcome["total"].get(one)) for outcome in outcomes),
                *[spelt(one, change.get(one), "+")] * bool(change),
            ]
            for one in figures
        ],
    )
    for section in sections:
        names = {name: None for outcome in outcomes for name in outcome[section]}
        figures = [
            one for one in TITLES if any(one in row for outcome in outcomes for row in outcome[section].values())
        ]
        if len(names) > 1:
            yield Table(
                [section.removesuffix("s").title(), *(TITLES[one] for one in figures)],
                [
                    [name[:16].replace("T", " ") if section == "hours" else name]
                    + [
                        " → ".join(spelt(one, outcome[section].get(name, {}).get(one)) for outcome in outcomes)
                        for one in figures
                    ]
                    for name in names
                ],
            )


def heading(data: Data) -> str:
    if "target" in data:
        return f"The fewest agents for {data['target']}, on {data['source']}."
    runs = f"The mean of {data['runs']} runs, ± its 95% interval" if data["runs"] > 1 else "One run"
    return f"{runs}, on {data['source']}."


def notes(data: Data) -> dict[str, list[str]]:
    skipped = [f"{what}: {count:,}" for what, count in data["skipped"].items()]
    return {title: lines for title, lines in (("Skipped", skipped), ("Assumed", data["assumed"])) if lines}


def as_text(data: Data) -> str:
    parts = [show.plain(heading(data))]
    for heads, rows in tables(data):
        more = f"\n… and {len(rows) - MOST_ROWS:,} more, in --json and --html" * (len(rows) > MOST_ROWS)
        parts.append(show.table(heads, rows[:MOST_ROWS]) + more)
    parts += ["\n- ".join([f"{title}:", *map(show.plain, lines)]) for title, lines in notes(data).items()]
    return "\n\n".join(parts)


def _charts(data: Data) -> Iterator[Chart]:
    if "target" in data:
        labels = [f"{one['hour']:02}:00" for one in data["hours"]]
        for key in ("agents", "calls"):
            yield Chart(f"{key.title()} by hour", labels, {key: [one[key] and (one[key], 0) for one in data["hours"]]})
        return
    for title, section, figure in (
        ("Service level by hour, %", "hours", "service_level"),
        ("Average wait by hour, s", "hours", "average_wait"),
        ("Calls by hour", "hours", "offered"),
        ("Each group's share, %", "groups", "share"),
        ("Each agent's share, %", "agents", "share"),
    ):
        names = list({name: None for outcome in data["outcomes"] for name in outcome[section]})
        series = {
            outcome["file"]: [
                (one["mean"], one["margin"] or 0) if (one := outcome[section].get(name, {}).get(figure)) else None
                for name in names
            ]
            for outcome in data["outcomes"]
        }
        if len(names) > 1:
            yield Chart(
                title,
                [
                    name[5 if len(names) > 24 else 11 : 16].replace("T", " ") if section == "hours" else name
                    for name in names
                ],
                series,
            )


def as_html(data: Data) -> str:
    from jinja2 import Environment, PackageLoader

    template = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True).get_template(
        "report.html"
    )
    everything = tables(data, ("flows", "groups", "hours", "agents"))
    return template.render(
        heading=heading(data), tables=list(everything), charts=list(_charts(data)), notes=notes(data)
    )
