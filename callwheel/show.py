"""The router's answers, for a person to read in a terminal."""

import re
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

COLOURS = {
    "free": "green",
    "talking": "cyan",
    "ringing": "yellow",
    "unreachable": "red",
    "off": "bright_black",
}
LENGTHS = {
    *("wait", "talk", "average_wait", "longest_wait", "average_talk"),
    *("free", "ringing", "talking", "busy", "wrapup", "cooldown", "unreachable", "off", "logged_out"),
}
PERCENTAGES = {"service_level", "share", "evenness"}
ISO_TIME = re.compile(r"^(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)[+-]\d\d:\d\d$")


def plain(value: object) -> str:
    """Callers choose their own names, which must not steer the terminal."""
    text = "-" if value is None or value == "" else str(value)
    return (
        text
        if text.isprintable()
        else "".join(char if char.isprintable() or char in "\u200c\u200d" else "?" for char in text)
    )


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Laid out by hand: rich takes seconds over thousands of rows."""
    cells = [
        [cell if type(cell) is str and cell and cell.isprintable() else plain(cell) for cell in row] for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(heads, *cells, strict=True)]
    layout = "  ".join(f"{{:{width}}}" for width in widths)
    head = click.style(layout.format(*heads).rstrip(), bold=True)
    if "STATE" in heads and sys.stdout.isatty():
        at = heads.index("STATE")
        for row in cells:
            if row[at] in COLOURS:
                row[at] = click.style(row[at].ljust(widths[at]), fg=COLOURS[row[at]])
    return "\n".join([head, *(layout.format(*row).rstrip() for row in cells)])


def clock(seconds: float) -> str:
    minutes, second = divmod(max(0, round(seconds)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


def percent(value: float | None) -> str:
    return "-" if value is None else f"{value:g}%"


def moment(text: str) -> str:
    return ISO_TIME.sub(r"\1 \2", text)


def _figure(column: str, value: Any) -> object:
    if value is None:
        return None
    if column in LENGTHS:
        return clock(value)
    if column in PERCENTAGES:
        return percent(value)
    if isinstance(value, float):
        return time.strftime("%F %R %Z", time.localtime(value))
    if isinstance(value, dict):
        return " ".join(f"{key}={item}" for key, item in value.items())
    return " ".join(value) if isinstance(value, list) else moment(str(value))


def figures(columns: Sequence[str], rows: Iterable[Mapping[str, Any]], first: str | None = None) -> str:
    heads = [name.removesuffix("_at").replace("average", "avg").upper() for name in (first or columns[0], *columns[1:])]
    return table(heads, ([_figure(name, row[name]) for name in columns] for row in rows))


def report(data: dict[str, Any]) -> str:
    rows = [*data["rows"], data["total"]]
    columns = [name for name in data["total"] if any(row[name] not in (None, "") for row in rows)]
    even = f"\nEvenness among these agents: {percent(data['evenness'])}" if "evenness" in data else ""
    period = "From {} until {}\n".format(*(_figure("", data[end]) for end in ("since", "until")))
    return period + figures(columns, rows, data.get("by")) + even
