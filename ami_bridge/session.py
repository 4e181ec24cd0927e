"""One login to a PBX: getting in step with it, staying so, and sorting its events."""

import asyncio
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import Protocol

from ami_bridge.fence import Fence, Leadership
from ami_bridge.legs import Legs
from ami_bridge.link import Link, LinkError, Message
from ami_bridge.mirror import Mirror, Switches
from ami_bridge.outgoing import Outgoing
from ami_bridge.phones import Phones
from ami_bridge.probe import Probe
from ami_bridge.redirects import Redirects
from ami_bridge.stand_ins import StandIns
from ami_bridge.survey import VARIABLES, Survey
from ami_bridge.transfers import Transfers
from asterisk_conf.channel import FIRST_SEEN, HUNT_EVENT, SWITCH, USER_EVENT
from asterisk_conf.claim import ClaimReader
from engine.events import Event
from engine.words import DeviceState, Result

BATCH = 100
"""Queries in flight at once, so that events are never stuck behind thousands of replies."""
RECHECKED = 500
"""How many switches, and how many phones besides the busy ones, each reconciling queries again."""
DATABASE_LAG = 2.0
"""Asterisk commits its database, and with it the switches, about once a second."""
IN_FLIGHT = 1.0
"""Time for the events that were under way when a list was taken to arrive."""


def ignore(*_: object) -> None:
    pass


class Listener(Protocol):
    """The router's side of one PBX."""

    @property
    def claims(self) -> ClaimReader: ...

    @property
    def switches(self) -> Switches: ...

    @property
    def term(self) -> Leadership: ...

    @property
    def agents(self) -> Collection[str]: ...

    @property
    def devices(self) -> Collection[str]: ...

    def tell(self, event: Event) -> None: ...

    def now(self) -> float: ...

    def bypassed(self) -> None:
        """The plain hunt has had to take a call."""

    def called(self, phone: str, number: str) -> None:
        """A call from this phone to an outside number was answered."""

    def pressed(self, call: str, key: str) -> None: ...

    def agent_asked(self, agent: str, wish: str) -> None:
        """By a feature code: a reason's digit, end_wrapup or extend_wrapup."""


class Session:
    def __init__(self, link: Link, listener: Listener) -> None:
        self.link = link
        self._listener = listener
        pbx = listener.claims.pbx
        self.legs = Legs(lambda: listener.claims, listener.tell)
        transfers = Transfers(self.legs, lambda: listener.claims, listener.tell, self._later, self._read)
        self.redirects = Redirects(self.legs, self._later, self._read)
        self.fence = Fence(link, listener.term)
        self.stand_ins = StandIns(link)
        self._outgoing = Outgoing(listener.called)
        self.mirror = Mirror(pbx, link, listener.switches)
        self._phones = Phones(pbx, link, listener.tell)
        self._rounds = 0
        self._booted_at = 0.0
        self._probe = Probe(link)
        self._handlers: dict[str, Callable[[Message], None]] = {
            "AttendedTransfer": transfers.attended,
            "BlindTransfer": transfers.blind,
            "DTMFEnd": self._key,
            "HangupRequest": self.legs.hangup_request,
            "BridgeEnter": self.legs.bridge_enter,
            "DeviceStateChange": self._device_changed,
            "DialBegin": self._dial_begin,
            "DialEnd": self._dial_end,
            "ExtensionStatus": self._phones.hint_changed,
            "FullyBooted": self._booted,
            "Hangup": transfers.hangup,
            "UserEvent": self._user_event,
        }
        link.on_event = self._sort

    def close(self) -> None:
        """Once its link has ended. This breaks its reference cycles, so that the calls it remembers are freed now."""
        self._handlers.clear()
        del self.redirects
        self.link.on_event = self.link.on_pong = ignore

    def _sort(self, message: Message) -> None:
        name = message["Event"]
        self._probe.heard(name)
        if handler := self._handlers.get(name):
            handler(message)

    def _later(self, seconds: float, action: Callable[[], None]) -> None:
        """Unless the link has ended by then."""
        asyncio.get_running_loop().call_later(seconds, lambda: action() if self.link.alive else None)

    def _read(self, channel: str, variable: str, then: Callable[[str], None]) -> None:
        def answered(reply: asyncio.Future[list[Message]]) -> None:
            then("" if reply.exception() else reply.result()[0].get("Value", ""))

        self.link.ask("Getvar", Channel=channel, Variable=variable).add_done_callback(answered)

    def _booted(self, message: Message) -> None:
        self._booted_at = self._listener.now() - float(message.get("Uptime", "inf"))

    def _device_changed(self, message: Message) -> None:
        device, state = message["Device"], message["State"]
        if device.startswith(SWITCH):
            self.mirror.changed(device.removeprefix(SWITCH), state)
        else:
            self._phones.device_changed(device, state)

    def _dial_begin(self, message: Message) -> None:
        self.legs.dial_begin(message)
        self._outgoing.dial_begin(message)

    def _dial_end(self, message: Message) -> None:
        self.legs.dial_end(message)
        self._outgoing.dial_end(message)
        if message["DialStatus"] == "CANCEL":
            self.redirects.suspect(message.get("Uniqueid", ""))

    def _key(self, message: Message) -> None:
        if message["Direction"] == "Received" and (claim := self.legs.calls.get(message["Uniqueid"])):
            self._listener.pressed(claim.call, message["Digit"])

    def _user_event(self, message: Message) -> None:
        if message["UserEvent"] == HUNT_EVENT or message.get("Ended") == Result.UNAVAILABLE:
            self._listener.bypassed()
        if message["UserEvent"] != USER_EVENT:
            return
        if "Claim" in message:
            self.legs.user_event(message)
        elif "Asks" in message:
            self._listener.agent_asked(message["Agent"], message["Asks"])
        elif "Request" in message:
            self.stand_ins.told(message)
        elif "Leader" in message:
            self.fence.shows(int(message["Leader"]))

    async def resync(self) -> set[str]:
        """Learn everything afresh. Returns the calls that are waiting to be served."""
        await self._probe.run()
        await self.fence.put_up()
        switches, pbx = self._listener.switches, self._listener.claims.pbx
        switches.distrust(pbx, before=min(self._booted_at, await self._first_seen()))
        self.link.on_pong = lambda: switches.settle(pbx, before=self._listener.now() - DATABASE_LAG)
        await self.rewatch()
        asked = time.monotonic()
        survey = await self._survey(lambda taken: self._listener.tell(taken.conclude(self._when(asked))))
        self.fence.break_requests(survey.held)
        return survey.waiting

    def _when(self, moment: float) -> float:
        """A moment of the monotonic clock, by the router's clock as it is now. That may have been stepped since."""
        return self._listener.now() - (time.monotonic() - moment)

    async def _first_seen(self) -> float:
        """By any router, since Asterisk started. Its uptime is in whole seconds, too coarse to tell a restart by."""
        with suppress(ValueError):
            return float((await self.link.ask("Getvar", Variable=FIRST_SEEN))[0].get("Value", ""))
        self.link.ask("Setvar", Variable=FIRST_SEEN, Value=repr(now := self._listener.now()))
        return now

    async def rewatch(self) -> None:
        await self._query(self.mirror.query, self.mirror.watch(self._listener.agents))
        await self._query(self._phones.query, self._phones.watch(self._listener.devices))

    async def reconcile(self) -> None:
        """Make up for any event that went missing."""
        self.fence.renew()
        asked = time.monotonic()
        survey = await self._survey()
        await asyncio.sleep(IN_FLIGHT)
        if not self.link.alive:
            return
        self._listener.tell(survey.conclude(self._when(asked) - IN_FLIGHT))
        busy = [name for name, state in self._phones.states.items() if state is DeviceState.BUSY]
        await self._query(self._phones.query, list({*busy, *self._next_few(self._phones.states)}))
        await self._query(self.mirror.query, self._next_few(self.mirror.shown))
        self._rounds += 1

    def _next_few(self, names: Iterable[str]) -> Sequence[str]:
        listed = list(names)
        slices = len(listed) // RECHECKED + 1
        return listed[self._rounds % slices :: slices]

    @staticmethod
    async def _query(ask: Callable[[str], asyncio.Future[list[Message]]], names: Sequence[str]) -> None:
        for start in range(0, len(names), BATCH):
            await asyncio.gather(*map(ask, names[start : start + BATCH]))

    async def _survey(self, at_once: Callable[[Survey], None] | None = None) -> Survey:
        surveys: list[Survey] = []
        [pong] = await self.link.ask("Ping")
        clock_difference = float(pong["Timestamp"]) - asyncio.get_running_loop().time()
        known = set(self.legs.calls), self.legs.live

        def adopt(reply: list[Message]) -> None:
            pbx_time = asyncio.get_running_loop().time() + clock_difference
            survey = Survey(reply[1:], self._listener.claims, self.legs, known, pbx_time)
            survey.adopt()
            if at_once:
                at_once(survey)
            surveys.append(survey)

        await self.link.ask("Status", adopt, Variables=VARIABLES)
        if not surveys:
            raise LinkError("Asterisk's list of channels could not be read")
        return surveys[0]
