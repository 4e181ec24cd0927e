"""Tells each call's routing as it happens, from the router's history."""

import asyncio
import time
from collections.abc import Iterator
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from callwheel.lab.stage import Row, Stage
from callwheel.show import plain

LOOK_EVERY = 0.1
LATE = 5.0
"""How far back to look for ended calls, since the store is written behind them."""

RECENT = """
SELECT calls.*, offers.ring, offers.agent AS rung, offers.offered_at, offers.answered_at AS talk_at,
       offers.ended_at AS over_at, offers.outcome, offers.reason AS why
FROM calls LEFT JOIN offers ON offers.call = calls.id
WHERE calls.ended_at IS NULL OR calls.ended_at > ?
"""


class Remark(NamedTuple):
    at: float
    step: int
    """Orders the remarks of one instant."""
    call: str
    what: str
    colour: str
    why: str = ""


def remarks(row: Row) -> Iterator[Remark]:
    call, agent = f"{plain(row['caller'])} → {row['number']}", row["rung"]
    if not row["ring"] and not row["result"]:
        yield Remark(row["arrived_at"], 1, call, "waits, with music", "magenta")
    if agent:
        yield Remark(row["offered_at"], 1, call, f"rings {agent}", "cyan", row["why"])
    if row["talk_at"]:
        yield Remark(row["talk_at"], 2, call, f"talks to {agent}", "green")
    elif row["outcome"] in ("no_answer", "refused", "unreachable"):
        yield Remark(row["over_at"], 0, call, f"gets no answer from {agent}", "yellow")
    if row["result"] not in (None, "answered"):
        yield Remark(row["ended_at"], 3, call, f"ends as {row['result']}", "red", row["reason"])


class Commentary:
    def __init__(self, stage: Stage, screen: Console) -> None:
        self._stage = stage
        self._screen = screen
        self._told: set[Remark] = set()

    def catch_up(self) -> None:
        began = self._stage.began
        rows = self._stage.history(RECENT, max(began, time.time() - LATE))
        recent = {remark for row in rows for remark in remarks(row) if remark.at >= began}
        for at, _, call, what, colour, why in sorted(recent - self._told):
            parts = (f"{at - began:5.1f}s  {call}  ", "dim"), (what, colour), (why and f"  ({why})", "dim")
            self._screen.print(Text.assemble(*parts))
        self._told = recent

    async def run(self) -> None:
        while True:
            self.catch_up()
            await asyncio.sleep(LOOK_EVERY)
