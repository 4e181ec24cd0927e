"""`callwheel top`: the wallboard, in a terminal."""

import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click
from rich.live import Live
from rich.text import Text

from callwheel import show
from callwheel.problem import Problem

ORDER = ["ringing", "talking", "wrapup", "cooldown", "busy", "free", "unreachable", "off", "logged_out"]
WAITING_SHOWN = 5


def screen(board: dict[str, Any], agents: list[dict[str, Any]], most: int | None) -> str:
    total, states = board["total"], Counter(agent["state"] for agent in agents)
    today = {row["key"]: row for row in board["today"]}
    head = (
        f"{board['waiting']} waiting, the longest {show.clock(board['longest_wait'])}.  "
        f"Today: {total['offered']} offered, {total['answered']} answered, {total['abandoned']} abandoned, "
        f"service level {show.percent(total['service_level'])}."
    )
    flows = [
        (
            flow["id"],
            flow["waiting"],
            show.clock(flow["longest_wait"]),
            show.percent(today.get(flow["id"], {}).get("service_level")),
            "  ".join(f"{one['group']} {one['calls_this_hour']}, next {one['next'] or '-'}" for one in flow["groups"]),
        )
        for flow in board["flows"]
    ]
    waiting = [(one["caller"], one["caller_name"], one["flow"], show.clock(one["waited"])) for one in board["first"]]
    busiest = sorted(agents, key=lambda agent: (ORDER.index(agent["state"]), agent["since"]))[:most]
    rows = [
        (one["id"], one["name"], one["state"], show.clock(board["now"] - one["since"]), one["reason"])
        for one in busiest
    ]
    parts = [
        "" if board["routing"] else click.style("Calls are not being routed: see `callwheel status`.", fg="red"),
        click.style(head, bold=True) + "\n" + ", ".join(f"{states[state]} {state}" for state in ORDER if states[state]),
        show.table(("FLOW", "WAITING", "LONGEST", "SERVICE", "THIS HOUR"), flows),
        show.table(("WAITING", "NAME", "FLOW", "FOR"), waiting[:WAITING_SHOWN]) if waiting else "",
        show.table(("AGENT", "NAME", "STATE", "FOR", "REASON"), rows),
    ]
    return "\n\n".join(filter(None, parts))


def watch(ask: Callable[[str], Any]) -> None:
    """Into a pipe, it prints one screen."""
    if not sys.stdout.isatty():
        click.echo(screen(ask("board"), ask("list_agents"), None))
        return
    ask("me")
    with suppress(KeyboardInterrupt), Live(screen=True, auto_refresh=False) as live:
        while True:
            try:
                text = screen(ask("board"), ask("list_agents"), shutil.get_terminal_size().lines)
            except Problem as problem:
                text = click.style(f"Lost the router: {problem}", fg="red")
            live.update(Text.from_ansi(text, no_wrap=True, overflow="ellipsis"), refresh=True)
            time.sleep(1)
