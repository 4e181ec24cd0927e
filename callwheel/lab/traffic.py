"""A stream of calls to each of the site's numbers in turn, shown as it is routed."""

import asyncio
import time
from contextlib import suppress
from itertools import count, cycle, islice

from rich.console import Console
from rich.text import Text

from callwheel.lab.phones import Call, Line, Ring
from callwheel.lab.processes import NotSeen, until
from callwheel.lab.stage import Stage

GAP = 0.4
PATIENCE = 12.0
"""A caller who has not been answered by then hangs up."""
WATCH_EVERY = 0.1


class Traffic:
    def __init__(self, stage: Stage, screen: Console) -> None:
        self._stage = stage
        self._screen = screen
        self._began = time.monotonic()
        self._told: set[str] = set()
        self.placed: list[Call] = []
        stage.phones.on_change = self._show
        for habit in stage.phones.habits.values():
            habit.answer_after = 0.1
            habit.talk = 2.5 if habit.confirms else 0.5

    async def cast_demo(self) -> None:
        """Give the agents of demo.yaml the habits that they are named for."""
        habits = self._stage.phones.habits
        habits["slow"].answer_after = 1.2
        habits["silent"].answer_after = None
        await self._stage.ask("switch", agent="away", on=False)

    async def run(self, calls: int | None, gap: float = GAP) -> None:
        async with asyncio.TaskGroup() as group:
            for index, number in islice(zip(count(), cycle(self._stage.rehearsal.numbers)), calls):
                self._stage.check_alive()
                group.create_task(self._call(number, f"07700900{index % 1000:03}"))
                await asyncio.sleep(gap)
        await until(lambda: not self._stage.history("SELECT 1 FROM calls WHERE result IS NULL"), "the last call")

    async def _call(self, number: str, caller: str) -> None:
        call = self._stage.phones.dial(number, caller)
        self.placed.append(call)
        with suppress(NotSeen):
            await until(lambda: call.ended, "the call to end", PATIENCE)
        if not call.ended:
            self._say(call, "hangs up", "red")
            await call.hang_up()

    def _show(self, line: Line) -> None:
        if isinstance(line, Ring) and line.call:
            if not line.answered and not line.ended:
                asyncio.get_running_loop().call_later(WATCH_EVERY, self._explain, line, line.call)
            elif not line.ended:
                asyncio.get_running_loop().call_later(0.01, self._say, line.call, f"talks to {line.agent}", "green")
            elif not line.answered:
                self._say(line.call, f"gets no answer from {line.agent}", "yellow")
        elif isinstance(line, Call) and line.result and not line.ended:
            self._say(line, f"is not taken: {line.result}", "red")
        elif isinstance(line, Call) and line.music and line.id not in self._told:
            self._told.add(line.id)
            self._say(line, "waits, with music", "magenta")

    def _explain(self, ring: Ring, call: Call) -> None:
        """The router's own reason, which reaches its history just after the ring."""
        query = "SELECT reason FROM offers WHERE agent = ? ORDER BY rowid DESC LIMIT 1"
        reason = "".join(row["reason"] for row in self._stage.history(query, ring.agent))
        self._say(call, f"rings {ring.agent}", "cyan", reason)

    def _say(self, call: Call, what: str, colour: str, why: str = "") -> None:
        when = f"{time.monotonic() - self._began:5.1f}s  {call.caller} → {call.number}  "
        self._screen.print(Text.assemble((when, "dim"), (what, colour), (why and f"  ({why})", "dim")))
