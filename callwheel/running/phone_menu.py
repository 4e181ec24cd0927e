"""What people do from a phone with the router's help: log in, dial in, leave a group, close early, supervise."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog

from agi.conversation import HungUp
from agi.dialogue import Dialogue
from callwheel.access.scope import Role, Who
from callwheel.assembly import Assembly
from callwheel.operations import perform
from callwheel.problem import Problem
from callwheel.routing.targets import agent_at
from callwheel.spelling import spell

log = structlog.get_logger()

TRIES = 3
MODES = {"1": "listen", "2": "whisper", "3": "barge"}
SAID = {True: "agent-loginok", False: "agent-loggedoff"}
SOUNDS = ("agent-user", "agent-pass", "privacy-incorrect", "activated", "de-activated")


class PhoneMenu:
    def __init__(self, parts: Assembly) -> None:
        self._parts = parts
        self._router = parts.router
        self._floor = parts.floor
        self._talks: set[asyncio.Task[None]] = set()
        self._wishes: dict[str, Callable[[Dialogue], Awaitable[None]]] = {
            "login": self._login,
            "logout": self._logout,
            "dial_in": self._dial_in,
            "join": self._membership,
            "leave": self._membership,
            "hours": self._hours,
            "supervise": self._supervise,
        }

    def answer(self, dialogue: Dialogue) -> None:
        self._talks.add(task := asyncio.create_task(self._converse(dialogue)))
        task.add_done_callback(self._talks.discard)

    async def _converse(self, dialogue: Dialogue) -> None:
        try:
            with suppress(HungUp):
                await dialogue.begin()
                try:
                    await self._wishes[dialogue.wish](dialogue)
                except Problem as problem:
                    log.info("feature code refused", code=dialogue.wish, phone=dialogue.phone, why=str(problem))
                    await dialogue.say("pbx-invalid")
        finally:
            dialogue.close()

    def _at_the_phone(self, dialogue: Dialogue) -> str:
        if agent := agent_at(self._router.site, self._router.engine.floor, dialogue.pbx, dialogue.phone):
            return agent
        raise Problem("nobody is known at this phone")

    async def _do(self, dialogue: Dialogue, name: str, operation: str, **arguments: object) -> None:
        """The menu itself limits what can be asked, so it is asked with an admin's rights."""
        await perform(
            self._parts, Who(name, Role.ADMIN, source=f"phone {dialogue.phone}".strip()), operation, arguments
        )

    def _numbered(self, dialogue: Dialogue, number: str) -> str | None:
        site = self._router.site
        return site.pbxs[dialogue.pbx].numbered.get(spell(site.country, number) or "")

    async def _identify(self, dialogue: Dialogue, likely: str | None = None) -> str:
        """Caller id may say who to ask the PIN of, and no more. A wrong number sounds like a wrong PIN."""
        for _ in range(TRIES):
            agent = likely or self._numbered(dialogue, await dialogue.ask("agent-user"))
            if await self._parts.pins.check(agent, await dialogue.ask("agent-pass")) and agent:
                return agent
            await dialogue.say("privacy-incorrect")
        raise HungUp

    async def _login(self, dialogue: Dialogue) -> None:
        if (desk := self._router.site.pbxs[dialogue.pbx].desk_of.get(dialogue.phone)) is None:
            raise Problem("this phone is not one of the desks")
        agent = await self._identify(dialogue)
        await self._do(dialogue, agent, "login", agent=agent, desk=desk)
        await dialogue.say(SAID[True])

    async def _logout(self, dialogue: Dialogue) -> None:
        agent = self._at_the_phone(dialogue)
        await self._do(dialogue, agent, "login", agent=agent, desk=None)
        await dialogue.say(SAID[False])

    async def _dial_in(self, dialogue: Dialogue) -> None:
        """1 is ON and 2 is OFF. Core sounds have no prompt that says so, but they can say how things stand."""
        agent = await self._identify(dialogue, self._numbered(dialogue, dialogue.caller))
        key = await dialogue.ask(SAID[agent not in self._floor.off], most=1)
        if key in ("1", "2"):
            await self._do(dialogue, agent, "switch", agent=agent, on=key == "1")
            await dialogue.say(SAID[key == "1"])

    async def _membership(self, dialogue: Dialogue) -> None:
        if (group := self._router.site.group_digits.get(dialogue.digits)) is None:
            raise Problem(f"no group has the digit {dialogue.digits}")
        agent = self._at_the_phone(dialogue)
        await self._do(dialogue, agent, "switch", agent=agent, on=dialogue.wish == "join", group=group)
        await dialogue.say(SAID[dialogue.wish == "join"])

    async def _hours(self, dialogue: Dialogue) -> None:
        """It turns the schedule to its opposite, or else lifts the override."""
        agent = self._at_the_phone(dialogue)
        if (name := self._router.site.schedule_digits.get(dialogue.digits)) is None:
            raise Problem(f"no schedule has the digit {dialogue.digits}")
        forcing = name not in self._floor.overrides
        await self._do(
            dialogue, agent, "override", schedule=name, is_open=name in self._floor.closed_since if forcing else None
        )
        await dialogue.say("activated" if forcing else "de-activated")

    async def _supervise(self, dialogue: Dialogue) -> None:
        supervisor, agent = self._at_the_phone(dialogue), self._numbered(dialogue, dialogue.digits[1:])
        if dialogue.digits[:1] not in MODES or agent is None:
            raise Problem("dial 1, 2 or 3, and then another agent's number")
        groups = tuple(group for group, listed in self._router.site.supervisors.items() if supervisor in listed)
        who = Who(supervisor, Role.SUPERVISOR, groups, supervisor, f"phone {dialogue.phone}")
        arguments = {"agent": agent, "mode": MODES[dialogue.digits[0]], "pbx": dialogue.pbx}
        _, leg, options = await perform(self._parts, who, "supervise", arguments)
        await dialogue.spy(leg, options)
