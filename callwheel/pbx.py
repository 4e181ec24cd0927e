"""The router's side of one PBX: calls are let in only while its AMI link is in step."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial

from agi.request import Request
from ami_bridge.bridge import Bridge
from ami_bridge.link import LinkError
from ami_bridge.session import Session
from asterisk_conf.channel import ClaimReader
from callwheel.publisher import Publisher
from callwheel.router import Router
from callwheel.spelling import spell
from callwheel.switchboard import Switchboard


class Pbx:
    def __init__(self, router: Router, switches: Switchboard) -> None:
        self._router = router
        self.switches = switches
        self.tell = router.tell
        self.now = router.now
        self.claims = self._claim_reader()
        self.bridge = Bridge(router.site.login, self, self._in_step, router.let_go)
        self.publisher = Publisher(self.bridge, lambda: router.site)
        self.directory_wanted = self.publisher.write_through
        # Merely looking ends a link that has gone stale, which a timer must not act ahead of.
        router.before_timer = lambda: self.bridge.session

    def _claim_reader(self) -> ClaimReader:
        site = self._router.site
        return ClaimReader(site.wiring.pbx, partial(spell, site.country))

    @property
    def agents(self) -> Collection[str]:
        return self._router.site.plan.agents

    @property
    def devices(self) -> Collection[str]:
        return [device.name for agent in self._router.site.plan.agents.values() for device in agent.devices]

    @property
    def trouble(self) -> str | None:
        return self.bridge.trouble or (None if self.publisher.tried.is_set() else "updating Asterisk's database")

    def asked(self, request: Request) -> None:
        session, claim = self.bridge.session, request.asked.claim
        if session is None or claim.origin.uniqueid in session.legs.hung_up:
            request.close()
        else:
            session.legs.follow_call(claim)
            self._router.ask(request)

    async def mirror(self, agent: str) -> None:
        """If the PBX cannot be told now, it will be at the next resync."""
        if (session := self.bridge.session) and (written := session.mirror.show(agent)):
            with suppress(LinkError):
                await written

    async def follow_site(self) -> None:
        self.claims = self._claim_reader()
        self.bridge.use(self._router.site.login)
        if session := self.bridge.session:
            self.publisher.outdate()
            with suppress(LinkError):
                await session.rewatch()
                await self.publisher.caught_up()

    def _in_step(self, _session: Session, _waiting: set[str]) -> None:
        self.publisher.tried.clear()
        self.publisher.outdate()
