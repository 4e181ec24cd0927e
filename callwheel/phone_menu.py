"""What people do from a phone with the router's help: log in, dial in, leave a group, close early, supervise."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from uuid import uuid4

import structlog

from agi.dialogue import Dialogue, HungUp
from ami_bridge.bridge import Bridge
from callwheel.changes import Changes
from callwheel.pins import Pins
from callwheel.problem import Problem
from callwheel.router import Router
from callwheel.spelling import spell
from callwheel.store.rows import SupervisionRecord
from callwheel.store.store import Store

log = structlog.get_logger()

TRIES = 3
MODES = {"1": ("listen", ""), "2": ("whisper", "w"), "3": ("barge", "B")}
"""With ChanSpy's option for each."""
SAID = {True: "agent-loginok", False: "agent-loggedoff"}
SOUNDS = ("agent-user", "agent-pass", "privacy-incorrect", "activated", "de-activated")


class PhoneMenu:
    def __init__(self, router: Router, bridge: Bridge, changes: Changes, pins: Pins, store: Store) -> None:
        self._router = router
        self._floor = router.engine.floor
        self._bridge = bridge
        self._changes = changes
        self._pins = pins
        self._store = store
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
        if agent := self._router.agent_at(dialogue.phone):
            return agent
        raise Problem("nobody is known at this phone")

    def _numbered(self, number: str) -> str | None:
        site = self._router.site
        return site.numbered.get(spell(site.country, number) or "")

    async def _identify(self, dialogue: Dialogue, likely: str | None = None) -> str:
        """Caller id may say who to ask the PIN of, and no more. A wrong number sounds like a wrong PIN."""
        for _ in range(TRIES):
            agent = likely or self._numbered(await dialogue.ask("agent-user"))
            if await self._pins.check(agent, await dialogue.ask("agent-pass")) and agent:
                return agent
            await dialogue.say("privacy-incorrect")
        raise HungUp

    async def _login(self, dialogue: Dialogue) -> None:
        if (desk := self._router.site.desk_of.get(dialogue.phone)) is None:
            raise Problem("this phone is not one of the desks")
        await self._changes.login(await self._identify(dialogue), desk)
        await dialogue.say(SAID[True])

    async def _logout(self, dialogue: Dialogue) -> None:
        await self._changes.login(self._at_the_phone(dialogue), None)
        await dialogue.say(SAID[False])

    async def _dial_in(self, dialogue: Dialogue) -> None:
        """1 is ON and 2 is OFF. Core sounds have no prompt that says so, but they can say how things stand."""
        agent = await self._identify(dialogue, self._numbered(dialogue.caller))
        key = await dialogue.ask(SAID[agent not in self._floor.off], most=1)
        if key in ("1", "2"):
            await self._changes.switch(agent, key == "1")
            await dialogue.say(SAID[key == "1"])

    async def _membership(self, dialogue: Dialogue) -> None:
        if (group := self._router.site.group_digits.get(dialogue.digits)) is None:
            raise Problem(f"no group has the digit {dialogue.digits}")
        await self._changes.switch(self._at_the_phone(dialogue), dialogue.wish == "join", group=group)
        await dialogue.say(SAID[dialogue.wish == "join"])

    async def _hours(self, dialogue: Dialogue) -> None:
        """It turns the schedule to its opposite, or else lifts the override."""
        agent = self._at_the_phone(dialogue)
        if (name := self._router.site.schedule_digits.get(dialogue.digits)) is None:
            raise Problem(f"no schedule has the digit {dialogue.digits}")
        forcing = name not in self._floor.overrides
        await self._changes.override(name, name in self._floor.closed_since if forcing else None)
        log.info("hours changed from a phone", schedule=name, agent=agent)
        await dialogue.say("activated" if forcing else "de-activated")

    async def _supervise(self, dialogue: Dialogue) -> None:
        """Only a call of one of the supervisor's own groups; and not unless its record is committed."""
        supervisor, agent = self._at_the_phone(dialogue), self._numbered(dialogue.digits[1:])
        if dialogue.digits[:1] not in MODES or agent is None or agent == supervisor:
            raise Problem("dial 1, 2 or 3, and then another agent's number")
        mode, options = MODES[dialogue.digits[0]]
        session, supervisors = self._bridge.session, self._router.site.supervisors
        for offer in self._floor.agents[agent].offers:
            group = offer.group or offer.call.group or ""
            if supervisor in supervisors.get(group, ()) and session and (leg := session.legs.talking_on(offer.id)):
                record = SupervisionRecord(uuid4().hex, self._router.now(), supervisor, agent, offer.id.call, mode)
                await self._store.commit(record)
                log.info("supervision", supervisor=supervisor, agent=agent, call=record.call, mode=mode)
                await dialogue.spy(leg, options)
                return
        raise Problem(f"{agent} is not talking to a caller of one of {supervisor}'s groups")
