"""The router's side of one PBX: calls are let in only while its AMI link is in step."""

import asyncio
from collections.abc import Callable, Collection, Set
from contextlib import suppress
from functools import partial
from typing import Protocol

from agi.dialogue import Dialogue
from agi.proof import Proof
from agi.request import Request
from ami_bridge.bridge import Bridge
from ami_bridge.link import LinkError, Message
from asterisk_conf.channel import Step
from asterisk_conf.claim import ClaimReader
from callwheel.config.pbx_site import PbxSite, is_loopback
from callwheel.config.phones import LINK
from callwheel.routing.gate import Gate
from callwheel.routing.journal_line import JournalLine
from callwheel.routing.publisher import Publisher
from callwheel.routing.router import Router
from callwheel.routing.switchboard import Switchboard
from callwheel.routing.targets import agent_at
from callwheel.routing.term import Term
from callwheel.spelling import spell
from engine.claims import Claim
from engine.commands import SwitchRecord
from engine.events import (
    AgentCalled,
    CallerLeft,
    CallReturned,
    DeviceChanged,
    Event,
    OfferDialled,
    WrapupChanged,
)
from engine.plan import Device
from engine.words import CallState, DeviceState, Result


class Company(Protocol):
    """What a PBX shares with the others."""

    switches: Switchboard
    term: Term

    @property
    def objection(self) -> str | None: ...

    def gate_for(self, name: str, waiting: Set[str]) -> Gate: ...


class Pbx:
    def __init__(self, name: str, router: Router, company: Company) -> None:
        self.name = name
        self._router = router
        self._company = company
        self.switches, self.term, self.now = company.switches, company.term, router.now
        self.claims = self._claim_reader()
        self.bridge = Bridge(self._site.login, self, self._in_step, self._out_of_step)
        self.proof = Proof(self._set_variable)
        self._gate: Gate | None = None
        self.publisher = Publisher(name, self.bridge, router)
        # These are set to PhoneMenu.answer, Lounge.pressed and Lookup.consult, which are made later.
        self.menu_wanted: Callable[[Dialogue], None] = Dialogue.close
        self.pressed: Callable[[str, str], None] = lambda _call, _key: None
        self.consult: Callable[[Request, Callable[[Request], None]], bool] = lambda _request, _then: False
        self.bypassed = self.publisher.doubt
        self.directory_wanted = self.publisher.write_through
        self.journal_line = JournalLine()
        self.journal_offered = self.journal_line.accept

    @property
    def _site(self) -> PbxSite:
        return self._router.site.pbxs[self.name]

    def _claim_reader(self) -> ClaimReader:
        site = self._router.site
        return ClaimReader(self.name, partial(spell, site.country), site.plan.label_of, site.plan.is_flow_id)

    @property
    def agents(self) -> Collection[str]:
        return self._router.site.plan.agents

    @property
    def devices(self) -> Collection[str]:
        return self._site.devices

    @property
    def trouble(self) -> str | None:
        if self.bridge.trouble:
            return self.bridge.trouble
        if not (self._gate and self._gate.open and self.publisher.tried.is_set()):
            return "taking up the waiting callers and updating the hunt's lists"
        return self.publisher.trouble and f"calls cannot reach the router: {self.publisher.trouble}"

    def asked(self, request: Request) -> None:
        session, claim = self.bridge.session, request.asked.claim
        heeded = session and session.fence.shows(request.epoch_heeded) and not self._company.objection
        if session is None or not heeded or session.legs.has_hung_up(claim):
            request.close()
            return
        request.epoch = self.term.epoch
        if claim.origin.number in self._router.site.dial_in and not claim.hop:
            request.send_to(Step.DIAL_IN)
            return
        session.legs.follow_call(claim)
        if self._gate and not self._gate.open:
            self._gate.hold(request)
        elif not self.consult(request, self.asked):
            self._router.ask(request)

    def tell(self, event: Event) -> None:
        if isinstance(event, CallerLeft) and event.result is Result.ABANDONED and self._is_held(event.call):
            self._router.ask_again(self._router.requests[event.call], otherwise=event)
        else:
            self._router.tell(event)
        if self._gate and not self._gate.open:
            match event:
                case CallerLeft(call) | OfferDialled(Claim(call)) | CallReturned(Claim(call)):
                    self._gate.excuse(call)

    def _is_held(self, name: str) -> bool:
        call = self._router.engine.floor.calls.get(name)
        return call is not None and call.state is CallState.WAITING and name in self._router.requests

    def called(self, phone: str, number: str) -> None:
        agent = agent_at(self._router.site, self._router.engine.floor, self.name, phone)
        if agent and (called := self.claims.spell(number)):
            self._router.tell(AgentCalled(agent, called))

    def _set_variable(self, channel: str, name: str, value: str) -> asyncio.Future[list[Message]] | None:
        if (session := self.bridge.session) is None:
            return None
        return session.link.ask("Setvar", None, Variable=name, Value=value, **({"Channel": channel} if channel else {}))

    def is_at(self, peer: str, local: str) -> bool | None:
        """The PBX is where its AMI link goes to. On this very machine, it comes from whichever address it calls."""
        if (session := self.bridge.session) is None:
            return None
        ours, its = session.link.addresses
        same_machine = ours == its or is_loopback(its)
        return peer in (its, *self._site.addresses) or (same_machine and peer in (local, "127.0.0.1"))

    def stop_playback(self, channel: str) -> None:
        if session := self.bridge.session:
            session.link.ask("ControlPlayback", Channel=session.legs.current(channel), Control="stop")

    def set_timeout(self, channel: str, seconds: float) -> None:
        """0 turns the timer off, which the action AbsoluteTimeout refuses to do."""
        if (session := self.bridge.session) and seconds:
            session.link.ask("AbsoluteTimeout", Channel=session.legs.current(channel), Timeout=f"{seconds:.3f}")
        elif session:
            session.link.ask("Setvar", Channel=session.legs.current(channel), Variable="TIMEOUT(absolute)", Value="0")

    def request_broke_off(self, channel: str, if_redirected: Callable[[], None]) -> None:
        if session := self.bridge.session:
            session.redirects.suspect(channel, if_redirected)

    def agent_asked(self, agent: str, wish: str) -> None:
        site = self._router.site
        if plan := site.plan.agents.get(agent):
            if wish == "off" or wish.isdecimal():
                reason = "" if wish == "off" else site.reasons.get(wish, wish)
                self.switches.switch_by_phone(SwitchRecord(agent, False, reason))
            else:
                self._router.tell(WrapupChanged(agent, plan.wrapup if wish == "extend_wrapup" else None))

    async def mirrored(self) -> bool:
        if session := self.bridge.session:
            with suppress(LinkError):
                await self.publisher.caught_up()
                return bool(await session.link.ask("Ping"))
        return False

    async def follow_site(self) -> None:
        self.claims = self._claim_reader()
        self.bridge.use(self._site.login)
        if session := self.bridge.session:
            self._show(DeviceState.IDLE, LINK)
            self.publisher.outdate()
            with suppress(LinkError):
                await session.rewatch()
                await self.publisher.caught_up()

    def _show(self, state: DeviceState, *devices: str) -> None:
        """The only PBX takes all of the calls with it, so its phones may as well stay as they were."""
        if len(self._router.site.pbxs) > 1:
            for device in (Device(self.name, name) for name in devices):
                if self._router.engine.floor.devices.get(device, DeviceState.UNREACHABLE) is not state:
                    self._router.tell(DeviceChanged(device, state))

    def _out_of_step(self) -> None:
        if self._gate:
            self._gate.abandon(self.name)
        self._router.let_go(self.name)
        # The idle ones first: an agent whose busy phone went before their idle one would be rung.
        states = self._router.engine.floor.devices
        busy_last = sorted(self.devices, key=lambda name: states.get(Device(self.name, name)) is DeviceState.BUSY)
        self._show(DeviceState.UNREACHABLE, LINK, *busy_last)

    def _in_step(self, waiting: set[str]) -> None:
        self.proof.renew_key()
        self._gate = self._company.gate_for(self.name, waiting)
        self._show(DeviceState.IDLE, LINK)
        self._router.provisional.journal_wanted[self.name].set()
        self.publisher.tried.clear()
        self.publisher.outdate()
