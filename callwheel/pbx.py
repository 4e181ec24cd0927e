"""The router's side of one PBX: calls are let in only while its AMI link is in step."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from functools import partial

import structlog

from agi import publishing
from agi.request import Request
from agi.session import Session as AgiSession
from ami_bridge.bridge import Bridge
from ami_bridge.link import LinkError, Refused
from ami_bridge.session import Session
from asterisk_conf.channel import ClaimReader
from callwheel.router import Router
from callwheel.spelling import spell
from callwheel.switchboard import Switchboard

log = structlog.get_logger()

PUBLISH_WAIT = 3.0
"""How long readiness and a reload wait for the directory, which calls do not need while we route them."""
REPUBLISH_AFTER = 5.0


class Pbx:
    def __init__(self, router: Router, switches: Switchboard) -> None:
        self._router = router
        self.switches = switches
        self.tell = router.tell
        self.claims = self._claim_reader()
        self.bridge = Bridge(router.site.login, self, self._in_step, router.let_go)
        self.directory_trouble: str | None = None
        self._outdated = asyncio.Event()
        self._published = asyncio.Event()
        self._tried = asyncio.Event()
        self._publishing: AgiSession | None = None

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
        return self.bridge.trouble or (None if self._tried.is_set() else "updating Asterisk's database")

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
            self._outdate()
            with suppress(LinkError, TimeoutError):
                await session.rewatch()
                if not self.directory_trouble:
                    await asyncio.wait_for(self._published.wait(), PUBLISH_WAIT)

    def _in_step(self, _session: Session, _waiting: set[str]) -> None:
        self._tried.clear()
        self._outdate()

    def _outdate(self) -> None:
        if self._publishing:
            self._publishing.close()
        self._published.clear()
        self._outdated.set()

    def directory_wanted(self, session: AgiSession) -> None:
        if self._publishing and not self._publishing.closed:
            session.close()
        else:
            self._publishing = session
            publishing.publish(session, self._router.site.directory, self._published.set)

    async def keep_directory(self) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._outdated.wait(), REPUBLISH_AFTER)
            self._outdated.clear()
            if (session := self.bridge.session) and not self._published.is_set():
                trouble = await self._publish(session)
                if trouble and trouble != self.directory_trouble:
                    log.warning("feature codes cannot follow the file", why=trouble)
                self.directory_trouble = trouble
                self._tried.set()
            elif self._published.is_set():
                self.directory_trouble = None
                self._tried.set()

    async def _publish(self, session: Session) -> str | None:
        try:
            await session.call_dialplan("s")
            await asyncio.wait_for(self._published.wait(), PUBLISH_WAIT)
        except Refused as refusal:
            return f"{refusal}: does extensions.conf include callwheel_extensions.conf, and was it reloaded?"
        except TimeoutError:
            if self._publishing is None or self._publishing.closed:
                routers = ", ".join(self._router.site.wiring.routers)
                return f"Asterisk did not reach this router at {routers}: is callwheel_extensions.conf current?"
        except LinkError:
            pass
        return None
