"""The router's side of one PBX: calls are let in only while its AMI link is in step."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

from agi.dialogue import Dialogue
from agi.request import Request
from ami_bridge.bridge import Bridge
from ami_bridge.link import LinkError
from asterisk_conf.channel import SPY_CONTEXT, ClaimReader, Step, Variable
from callwheel.config.site import is_loopback
from callwheel.gate import Gate
from callwheel.problem import Unavailable
from callwheel.publisher import Publisher
from callwheel.router import Router
from callwheel.spelling import spell
from callwheel.switchboard import Switchboard
from engine.claims import Claim, OfferId
from engine.commands import Entered, LoginRecord, MembershipRecord, OverrideRecord, Record, SwitchRecord
from engine.events import AgentCalled, CallerLeft, CallReturned, Decided, Event, OfferDialled, WrapupChanged
from engine.words import CallState, Result


class Pbx:
    def __init__(self, router: Router, switches: Switchboard) -> None:
        self._router = router
        self.switches = switches
        self.now = router.now
        self.claims = self._claim_reader()
        self.bridge = Bridge(router.site.login, self, self._in_step, self._out_of_step)
        self._gate: Gate | None = None
        self.publisher = Publisher(self.bridge, router)
        self.menu_wanted: Callable[[Dialogue], None] = Dialogue.close
        self.pressed: Callable[[str, str], None] = lambda _call, _key: None
        self.consult: Callable[[Request, Callable[[Request], None]], bool] = lambda _request, _then: False
        self.bypassed = self.publisher.doubt
        self.directory_wanted = self.publisher.write_through
        # Merely looking ends a link that has gone stale, which the engine must not act ahead of.
        router.check_link = lambda: self.bridge.session

    def _claim_reader(self) -> ClaimReader:
        site = self._router.site
        return ClaimReader(site.wiring.pbx, partial(spell, site.country), site.plan.label_of)

    @property
    def agents(self) -> Collection[str]:
        return self._router.site.plan.agents

    @property
    def devices(self) -> Collection[str]:
        plan = self._router.site.plan
        watched = [*(agent.devices for agent in plan.agents.values()), *plan.desks.values()]
        return [device.name for devices in watched for device in devices]

    @property
    def trouble(self) -> str | None:
        if self.bridge.trouble:
            return self.bridge.trouble
        if not (self._gate and self._gate.open and self.publisher.tried.is_set()):
            return "taking up the waiting callers and updating the hunt's lists"
        return self.publisher.trouble and f"calls cannot reach the router: {self.publisher.trouble}"

    def asked(self, request: Request) -> None:
        session, claim = self.bridge.session, request.asked.claim
        if session is None or claim.origin.uniqueid in session.legs.hung_up:
            request.close()
            return
        if claim.origin.number in self._router.site.dial_in:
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
        if (agent := self._router.agent_at(phone)) and (called := self.claims.spell(number)):
            self._router.tell(AgentCalled(agent, called))

    @property
    def agi_secret(self) -> str:
        return self._router.site.wiring.agi_secret

    def is_at(self, peer: str, local: str) -> bool | None:
        """The PBX is where its AMI link goes to. On this very machine, it comes from whichever address it calls."""
        if (session := self.bridge.session) is None:
            return None
        ours, its = session.link.addresses
        same_machine = ours == its or is_loopback(its)
        return peer in (its, *self._router.site.pbx_addresses) or (same_machine and peer in (local, "127.0.0.1"))

    def stop_playback(self, channel: str) -> None:
        if session := self.bridge.session:
            session.link.ask("ControlPlayback", Channel=channel, Control="stop")

    def set_timeout(self, channel: str, seconds: float) -> None:
        if session := self.bridge.session:
            session.link.ask("AbsoluteTimeout", Channel=channel, Timeout=f"{seconds:.3f}")

    def talking_on(self, offer: OfferId) -> str | None:
        session = self.bridge.session
        return session.legs.talking_on(offer) if session else None

    async def spy(self, dial: str, leg: str, options: str) -> None:
        """Ring a phone, and have it listen to a channel."""
        try:
            if session := self.bridge.session:
                await session.link.ask(
                    "Originate",
                    Channel=dial.partition("&")[0],
                    CallerID="Listening in",
                    Variable=f"{Variable.DIAL}={leg},{Variable.OPTIONS}={options}",
                    Context=SPY_CONTEXT,
                    Exten="s",
                    Priority="1",
                    Async="true",
                )
        except LinkError as error:
            raise Unavailable(f"your phone could not be rung: {error}") from None

    def agent_asked(self, agent: str, wish: str) -> None:
        site = self._router.site
        if plan := site.plan.agents.get(agent):
            if wish == "off" or wish.isdecimal():
                reason = "" if wish == "off" else site.reasons.get(wish, wish)
                self._router.tell(Decided(SwitchRecord(agent, False, reason)))
            else:
                self._router.tell(WrapupChanged(agent, plan.wrapup if wish == "extend_wrapup" else None))

    def note(self, news: Record | Entered) -> None:
        if isinstance(news, SwitchRecord) and (session := self.bridge.session):
            session.mirror.show(news.agent)
        elif isinstance(news, LoginRecord | MembershipRecord | OverrideRecord):
            self.publisher.outdate()

    async def mirrored(self) -> bool:
        """Whether the PBX has every change now. If not, it will at the next resync."""
        if session := self.bridge.session:
            with suppress(LinkError):
                await self.publisher.caught_up()
                return bool(await session.link.ask("Ping"))
        return False

    async def follow_site(self) -> None:
        self.claims = self._claim_reader()
        self.bridge.use(self._router.site.login)
        if session := self.bridge.session:
            self.publisher.outdate()
            with suppress(LinkError):
                await session.rewatch()
                await self.publisher.caught_up()

    def _out_of_step(self) -> None:
        if self._gate:
            self._gate.abandon()
        self._router.let_go()

    def _release(self, requests: list[Request]) -> None:
        if self.bridge.session:
            self._router.ask_in_turn(requests)
        else:
            for request in requests:
                request.close()

    def _in_step(self, waiting: set[str]) -> None:
        self._gate = Gate(waiting, self._release)
        self.publisher.tried.clear()
        self.publisher.outdate()
