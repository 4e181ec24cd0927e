"""A stream of calls to each of the site's numbers in turn."""

import asyncio
from contextlib import suppress
from itertools import count, cycle, islice

from callwheel.lab.processes import NotSeen, until
from callwheel.lab.rehearsal import DESK
from callwheel.lab.stage import Stage

GAP = 0.4
PATIENCE = 12.0
"""A caller hangs up by then, so that long wrap-ups or an unstaffed flow cannot keep the lab running."""
GAP_WITH_PEOPLE = 5.0
PATIENCE_WITH_PEOPLE = 40.0


class Traffic:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.placed = 0
        for habit in (stage.phones.habits[agent] for agent in stage.rehearsal.agents):
            habit.answer_after = 0.1
            habit.talk = 2.5 if habit.confirms else 0.5

    async def start_the_shift(self) -> None:
        """Open, with everyone ON, and the desks filled in the file's order."""
        stage = self._stage
        await stage.open_up()
        agents = (await stage.ask("status"))["agents"]
        homeless = [agent["id"] for agent in agents if agent["state"] == "logged_out"]
        desks = [account for name, account in stage.rehearsal.accounts.items() if name.startswith(DESK)]
        for agent, desk in zip(homeless, desks, strict=False):
            await stage.log_in(agent, desk)
        for agent in agents:
            if not agent["on"]:
                await stage.ask("switch", agent=agent["id"], on=True)

    async def cast_demo(self) -> None:
        """Give the agents of demo.yaml the habits that they are named for."""
        habits = self._stage.phones.habits
        habits["slow"].answer_after = 1.2
        habits["silent"].answer_after = None
        await self._stage.ask("switch", agent="away", on=False)

    async def run(self, calls: int | None) -> None:
        stage = self._stage
        gap, patience = (GAP_WITH_PEOPLE, PATIENCE_WITH_PEOPLE) if stage.rehearsal.softphones else (GAP, PATIENCE)
        async with asyncio.TaskGroup() as group:
            for index, number in islice(zip(count(), cycle(stage.rehearsal.numbers)), calls):
                stage.check_alive()
                group.create_task(self._call(number, f"07700900{index % 1000:03}", patience))
                await asyncio.sleep(gap)
        with suppress(NotSeen):  # A person may still be on a call.
            await until(lambda: not stage.history("SELECT 1 FROM calls WHERE ended_at IS NULL"), "the last call", 5)

    async def _call(self, number: str, caller: str, patience: float) -> None:
        call = self._stage.phones.dial(number, caller)
        self.placed += 1
        with suppress(NotSeen):
            await until(lambda: call.ended, "the call to end", patience)
        await call.hang_up()
