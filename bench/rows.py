"""The benchmarks' results, against their targets."""

import os
import platform
import sys
from collections.abc import Iterable, Sequence
from statistics import median
from typing import NamedTuple

import click

from callwheel.show import table

ROUNDS = 3


class Row(NamedTuple):
    what: str
    measured: str
    beside: str = ""
    target: str = ""
    met: bool = True


def spread(values: Sequence[float], unit: str = "ms") -> str:
    """The median, and the range."""
    middle, least, most = (f"{one:,.{0 if one >= 100 else 1}f}" for one in (median(values), min(values), max(values)))
    return f"{middle} {unit}" + (f" ({least} to {most})" if len(values) > 1 else "")


def under(what: str, values: Sequence[float], limit: float, unit: str = "ms") -> Row:
    return Row(what, spread(values, unit), "", f"under {limit:,g} {unit}", median(values) < limit)


def p99(values: Iterable[float]) -> float:
    ordered = sorted(values)
    return ordered[round(0.99 * (len(ordered) - 1))]


def say(what: str) -> None:
    print(what, file=sys.stderr, flush=True)


def report(title: str, rows: list[Row], beside: str = "") -> bool:
    """Returns whether every target was met."""
    cells = [(*row[:3], row.target and f"{row.target}: {'met' if row.met else 'MISSED'}") for row in rows]
    heads = ("WHAT", "CALLWHEEL", beside.upper(), "TARGET")
    shown = [column for column in range(len(heads)) if any(row[column] for row in cells)]
    click.echo(f"\n{title}, on {os.cpu_count()} {platform.machine()} cores. Medians, with their range.\n")
    click.echo(table([heads[column] for column in shown], ([row[column] for column in shown] for row in cells)))
    return all(row.met for row in rows)
