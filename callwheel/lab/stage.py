"""A running lab as a script sees it: the phones, the PBX's console, and the router's commands and history."""

import asyncio
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Connection

from callwheel import control
from callwheel.history.reading import disconnect, read
from callwheel.lab import parts
from callwheel.lab.asterisk import Console
from callwheel.lab.layout import Layout
from callwheel.lab.phones import Call, Phones
from callwheel.lab.processes import NotSeen, until
from callwheel.lab.rehearsal import Rehearsal
from callwheel.problem import Problem
from callwheel.store.place import Postgres

START_TIME = 90


class Row(tuple[Any, ...]):
    """Its values can be had by their columns' names too."""

    names: list[str]

    def __new__(cls, values: Iterable[Any], names: list[str]) -> Self:
        row = super().__new__(cls, values)
        row.names = names
        return row

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(self.names.index(key) if isinstance(key, str) else key)


class Stage:
    def __init__(self, rehearsal: Rehearsal, layout: Layout, folder: Path) -> None:
        self.rehearsal = rehearsal
        self.layout = layout
        self.folder = folder
        self.began = time.time()
        self.file = folder / parts.SITE_FILE
        self.phones = Phones(layout, rehearsal.accounts)
        self.consoles = {
            name: Console(node.console, layout.password("lab"), self.phones.heard_from_pbx)
            for name, node in layout.pbxs.items()
        }
        self.console = self.consoles["lab"]
        for agent, habit in self.phones.habits.items():
            habit.confirms = rehearsal.confirms(agent)

    def check_alive(self) -> None:
        """Raises a Problem if a part that this process started has ended."""

    async def connect(self) -> None:
        """Returns once every phone is registered and the router knows it."""
        await self.phones.console.connect(self.check_alive)
        await self.until_ready()

        async def registered() -> bool:
            homes = self.layout.homes(self.rehearsal.accounts.values())
            for account in ("trunk", *self.rehearsal.simulated.values()):
                if not await self.consoles[homes.get(account, "lab")].read(f"PJSIP_AOR({account},contact)"):
                    return False
            return "unreachable" not in (await self.states(self.rehearsal.simulated)).values()

        await until(registered, "the phones to register", START_TIME)
        self.began = time.time()

    def disconnect(self) -> None:
        for console in (*self.consoles.values(), self.phones.console):
            console.close()

    async def ask(self, operation: str, **arguments: object) -> Any:
        return await asyncio.to_thread(control.ask, self.file, operation, **arguments)

    async def until_ready(self) -> None:
        async def ready() -> bool:
            self.check_alive()
            try:
                return not any(pbx["trouble"] for pbx in (await self.ask("status"))["pbx"])
            except Problem:
                return False

        await until(ready, "the router to be in step with the PBX", START_TIME)

    async def states(self, agents: Iterable[str]) -> dict[str, str]:
        known = {agent["id"]: agent["state"] for agent in (await self.ask("status"))["agents"]}
        return {agent: known.get(agent, "deleted") for agent in agents}

    async def until_state(self, agent: str, *states: str, seconds: float = 15) -> None:
        async def reached() -> bool:
            return (await self.states([agent]))[agent] in states

        try:
            await until(reached, f"{agent} to be {' or '.join(states)}", seconds)
        except NotSeen as missing:
            raise NotSeen(f"{missing}, but {agent} is {(await self.states([agent]))[agent]}") from None

    async def place(self, number: str, caller: str, **details: Any) -> Call:
        """Dial, and return once the call rings somebody, waits or is over."""
        call = self.phones.dial(number, caller, **details)
        await until(lambda: call.rings or call.answered or call.result, f"the call to {number} to be routed")
        return call

    async def make_busy(self, agent: str) -> Call:
        """With a call that the router has no part in."""
        call = self.phones.dial("outside", agent=agent)
        await until(lambda: call.answered, f"{agent}'s outside call to be answered")
        if not self.rehearsal.is_watched(agent):
            self.phones.refusals[agent] = 486
        elif control.is_running(self.file):
            await self.until_state(agent, "busy", "off", "wrapup", "cooldown")
        return call

    async def plug(self, agent: str, plugged: bool) -> None:
        account = self.phones.accounts[agent]
        self.phones.refusals.pop(agent, None)
        if not plugged:
            self.phones.refusals[agent] = 480
        await self.phones.console.ask("PJSIPRegister" if plugged else "PJSIPUnregister", Registration=account)

        async def noticed() -> bool:
            if (await self.console.read(f"DEVICE_STATE(PJSIP/{account})") == "UNAVAILABLE") == plugged:
                return False
            state = (await self.states([agent]))[agent]
            return state == "off" or not self.rehearsal.is_watched(agent) or (state == "unreachable") != plugged

        await until(noticed, f"the router to notice {agent}'s phone")

    async def log_in(self, agent: str, desk: str) -> None:
        await self.ask("login", agent=agent, desk=desk)
        self.phones.seat({desk: agent})

    async def open_up(self) -> None:
        """Hold every schedule open, so that what happens does not depend on when the lab is run."""
        for name in self.rehearsal.data.get("schedules", ()):
            await self.ask("override", schedule=name, is_open=True)

    async def reload(self) -> None:
        """After a change to `rehearsal.data`."""
        self.write_site()
        await self.ask("reload")

    def write_site(self) -> None:
        parts.write_site(self.file, self.rehearsal.addressed(self.layout))

    def history(self, query: str, *values: object) -> list[Row]:
        """The query has a ? for each value."""
        store = Postgres(self.layout.store) if self.layout.store else self.folder / "callwheel.db"

        def rows(connection: Connection) -> list[Row]:
            found = connection.exec_driver_sql(query.replace("?", "%s") if self.layout.store else query, values)
            return [Row(row, list(found.keys())) for row in found]

        try:
            return read(store, rows)
        finally:
            disconnect(store)
