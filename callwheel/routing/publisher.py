"""Keeps the directory in Asterisk's database the same as the site's file."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress

import structlog

from agi import publishing
from agi.session import Session as AgiSession
from ami_bridge.bridge import Bridge
from ami_bridge.link import LinkError, Refused
from ami_bridge.probe import call_dialplan
from ami_bridge.session import Session
from asterisk_conf.directory import agent_entry, extension_entry, override_entry
from asterisk_conf.opening_times import opening_times, week_of
from callwheel.routing.router import Router
from engine.plan import Plan

log = structlog.get_logger()

PUBLISH_WAIT = 3.0
"""How long readiness and a reload wait for the directory, which calls do not need while we route them."""
RETRY_AFTER = 2.0


class OpeningTimes:
    """The year ahead. It is worked out again only for a new file or a new week."""

    def __init__(self) -> None:
        self._plan: Plan | None = None
        self._week = 0
        self._entries: dict[str, str] = {}

    @property
    def are_stale(self) -> bool:
        """Whether the calendar has moved to another week, forwards or back, since they were last asked for."""
        return bool(self._entries) and self._week != week_of(time.time())

    def of(self, plan: Plan) -> dict[str, str]:
        if plan is not self._plan or self.are_stale:
            now = time.time()
            self._plan, self._week, self._entries = plan, week_of(now), opening_times(plan, now)
        return self._entries


class Publisher:
    def __init__(self, pbx: str, bridge: Bridge, router: Router) -> None:
        self._pbx = pbx
        self._bridge = bridge
        self._router = router
        self._written: Mapping[str, str] = {}
        self._opening_times = OpeningTimes()
        self.trouble: str | None = None
        """Publishing goes through our dialplan and our AGI port, so calls are then failing too."""
        self.tried = asyncio.Event()
        self._outdated = asyncio.Event()
        self._published = asyncio.Event()
        self._writing: AgiSession | None = None

    def outdate(self) -> None:
        if self._writing:
            self._writing.close()
        self._published.clear()
        self._outdated.set()

    def doubt(self) -> None:
        """See whether Asterisk can still get through."""
        if self._published.is_set():
            self.outdate()

    async def caught_up(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._published.wait(), 0 if self.trouble else PUBLISH_WAIT + 0.1)

    @property
    def _busy(self) -> bool:
        return bool(self._writing and not self._writing.closed)

    def write_through(self, session: AgiSession) -> None:
        if self._busy:
            session.close()
        else:
            self._writing = session
            site = self._router.site
            entries = site.pbxs[self._pbx].directory | self._opening_times.of(site.plan) | self._live_entries()

            def done() -> None:
                self._written = entries
                self._published.set()

            publishing.publish(session, entries, self._written, done)

    def _live_entries(self) -> dict[str, str]:
        """What people have changed, beyond the file."""
        site, floor = self._router.site, self._router.engine.floor
        listed = {f"away/{group}/{agent}": "1" for agent in sorted(floor.away) for group in sorted(floor.away[agent])}
        there = site.pbxs[self._pbx]
        for desk, agent in sorted(floor.sitting.items()):
            listed |= agent_entry(agent.plan, there.desks[desk])
            if f"extension/{desk}" in there.directory:
                listed |= extension_entry(desk, there.desks[desk], agent.plan.id)
        for phone, desk in there.desk_of.items():
            if desk in floor.sitting:
                listed[f"phone/{phone}"] = floor.sitting[desk].plan.id
        for _, override in sorted(floor.overrides.items()):
            listed |= override_entry(override)
        return listed

    async def run(self) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._outdated.wait(), RETRY_AFTER)
            if self._opening_times.are_stale:
                self.outdate()
            self._outdated.clear()
            if session := self._bridge.session:
                trouble = None if self._published.is_set() else await self._try(session)
                if trouble and trouble != self.trouble:
                    log.error("calls cannot reach the router", why=trouble)
                self.trouble = trouble
                self.tried.set()

    async def _try(self, session: Session) -> str | None:
        try:
            await call_dialplan(session.link, "s")
            await asyncio.wait_for(self._published.wait(), PUBLISH_WAIT)
        except Refused as refusal:
            return f"include callwheel_extensions.conf in extensions.conf, and reload the dialplan ({refusal})"
        except TimeoutError:
            if not self._busy and not self._outdated.is_set():
                routers = ", ".join(map(str, self._router.site.routers))
                return (
                    f"Asterisk did not get through to {routers}: run `callwheel asterisk-conf`, and reload the dialplan"
                )
        except LinkError:
            pass
        return None
