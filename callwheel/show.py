"""`callwheel status` for a person to read."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

import click

COLOURS = {
    "free": "green",
    "talking": "cyan",
    "ringing": "yellow",
    "unreachable": "red",
    "off": "bright_black",
}


def plain(value: object) -> str:
    """Callers choose their own names, which must not steer the terminal."""
    text = "-" if value is None or value == "" else str(value)
    return text if text.isprintable() else "".join(char if char.isprintable() else "?" for char in text)


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Laid out by hand: rich takes seconds over thousands of rows."""
    cells = [list(map(plain, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(heads, *cells, strict=True)]

    def line(row: Sequence[str], coloured: bool) -> str:
        padded = (
            click.style(cell.ljust(width), fg=COLOURS[cell])
            if coloured and head == "STATE" and cell in COLOURS
            else cell.ljust(width)
            for head, cell, width in zip(heads, row, widths, strict=True)
        )
        return "  ".join(padded).rstrip()

    return "\n".join([click.style(line(heads, False), bold=True), *(line(row, True) for row in cells)])


def _link(pbx: dict[str, Any]) -> str:
    stale = "" if pbx["in_step"] else "\nThe phones' states below may be out of date."
    return f"{pbx['trouble'] or 'in step, routing'}{stale}"


def status(data: dict[str, Any]) -> str:
    links = [f"PBX {pbx['id']}: {_link(pbx)}" for pbx in data["pbx"]]
    links += [
        f"Hours {one['id']}: {'open' if one['open'] else 'closed'}{', by override' * one['overridden']}"
        + (time.strftime(" until %F %R", time.localtime(one["until"])) if one["until"] else "")
        for one in data["schedules"]
    ]
    agents = [
        (
            one["id"],
            one["name"],
            f"{one['number']} at {one['desk']}" if one["desk"] else one["number"],
            "ON" if one["on"] else f"OFF {one['reason']}".rstrip(),
            one["state"],
            " ".join(one["groups"] + [f"(OFF in {group})" for group in one["off_in"]]),
        )
        for one in data["agents"]
    ]
    groups = [
        (one["id"], one["strategy"], one["agents"], one["present"], one["free"], one["waiting"])
        for one in data["groups"]
    ]
    stakes = [
        (
            flow["id"],
            flow["distribution"],
            stake["group"],
            stake["calls_this_hour"],
            None if stake["share"] is None else f"{stake['share']:.4g}%",
            stake["mark"],
        )
        for flow in data["flows"]
        for stake in flow["groups"]
    ]
    waiting = [
        (
            one["caller"],
            one["caller_name"],
            one["flow"],
            one["sticky_agent"] or one["group"],
            f"{one['waited']:.0f}s",
        )
        for one in data["waiting"]
    ]
    callbacks = [(one["caller"], one["flow"], one["attempts"], f"{one['waited']:.0f}s") for one in data["callbacks"]]
    return "\n\n".join(
        [
            "\n".join(links + [f"Warning: {warning}" for warning in data["warnings"]]),
            table(("AGENT", "NAME", "NUMBER", "SWITCH", "STATE", "GROUPS"), agents),
            table(("GROUP", "STRATEGY", "AGENTS", "PRESENT", "FREE", "WAITING"), groups),
            table(("FLOW", "DISTRIBUTION", "GROUP", "THIS HOUR", "TARGET", "MARK"), stakes),
            table(("WAITING", "NAME", "FLOW", "FOR", "WAITED"), waiting) if waiting else "Nobody is waiting.",
            *([table(("CALLBACK", "FLOW", "ATTEMPTS", "WAITED"), callbacks)] if callbacks else []),
        ]
    )
