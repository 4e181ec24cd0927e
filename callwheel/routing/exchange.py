"""All of the site's PBXs, which share one floor. Losing one takes away only its agents and its calls."""

import asyncio
import time
from collections.abc import Mapping, Set

from agi.request import Request
from ami_bridge.session import Session
from callwheel.config.phones import LINK
from callwheel.jobs import Job
from callwheel.routing.gate import Gate
from callwheel.routing.pbx import Pbx
from callwheel.routing.router import Router
from callwheel.routing.switchboard import Switchboard
from callwheel.routing.term import Term
from engine.commands import Entered, LoginRecord, MembershipRecord, OverrideRecord, Record, SwitchRecord
from engine.events import CallerLeft, OfferEnded, Surveyed
from engine.plan import NEVER
from engine.words import DeviceState, Outcome, Result

IN_THE_DIRECTORY = LoginRecord, MembershipRecord, OverrideRecord
LOOK_EVERY = 0.5
LOST_AFTER = 5.0
"""A PBX that is away for so long no longer holds agents who are free for the others."""
UNWATCHED_LOST_AFTER = 300.0
"""The same, for an agent who may be talking for all that we can see."""
UNSURE = "neither the store nor every PBX can be reached, so another router may be ringing the agents that they share"


class Exchange:
    def __init__(self, router: Router, switches: Switchboard, term: Term) -> None:
        self.switches = switches
        self.term = term
        self._router = router
        self._gate: Gate | None = None
        self.pbxs = {name: Pbx(name, router, self) for name in router.site.pbxs}
        router.check_links = self._check_links
        term.on_end.append(router.let_go)
        for gone in {call.origin.pbx for call in router.engine.floor.calls.values()} - self.pbxs.keys():
            router.tell(Surveyed(gone, NEVER, set(), set()))

    def _check_links(self) -> None:
        """Merely looking ends a link that has gone stale, which the engine must not act ahead of."""
        for pbx in self.pbxs.values():
            _ = pbx.bridge.session

    def session(self, name: str) -> Session | None:
        """For a PBX that has left the file, the first one stands in."""
        return (self.pbxs.get(name) or next(iter(self.pbxs.values()))).bridge.session

    @property
    def has_any(self) -> bool:
        return any(pbx.bridge.session for pbx in self.pbxs.values())

    @property
    def is_stranded(self) -> bool:
        """Whether no PBX and we can both reach each other."""
        return all(not pbx.bridge.is_connected or pbx.publisher.trouble for pbx in self.pbxs.values())

    @property
    def objection(self) -> str | None:
        """Why no call may be routed, even on a PBX that is in step."""
        if self.term.is_sure or not self._router.site.shares_agents:
            return self.term.why_over
        return self.term.why_over if all(pbx.bridge.session for pbx in self.pbxs.values()) else UNSURE

    @property
    def trouble(self) -> str | None:
        """Why calls are being routed on no PBX, if they are not."""
        troubles = {name: pbx.trouble for name, pbx in self.pbxs.items()}
        if not all(troubles.values()):
            return self.objection
        return "; ".join(f"{name}: {why}" if len(troubles) > 1 else f"{why}" for name, why in troubles.items())

    def gate_for(self, name: str, waiting: Set[str]) -> Gate:
        """PBXs that come in step together share a gate: their callers are one line, and each must be fenced first."""
        if self._gate is None or self._gate.open or len(self.pbxs) == 1:
            first = not any(pbx.bridge.session for other, pbx in self.pbxs.items() if other != name)
            self._gate = Gate(self.pbxs.keys() if first else set(), self._release)
        self._gate.expect(waiting)
        if session := self.session(name):  # Its link may have ended this instant.
            self._gate.joined(name, session.link)
        return self._gate

    def _release(self, requests: list[Request]) -> None:
        for request in requests:
            if self.objection or not self.session(request.asked.claim.origin.pbx):
                request.close()
        self._router.ask_in_turn([request for request in requests if not request.closed])

    def note(self, news: Record | Entered) -> None:
        if isinstance(news, SwitchRecord):
            for session in filter(None, map(self.session, self.pbxs)):
                session.mirror.show(news.agent)
        elif isinstance(news, IN_THE_DIRECTORY):
            self.republish()

    def republish(self) -> None:
        for pbx in self.pbxs.values():
            pbx.publisher.outdate()

    async def mirrored(self) -> bool:
        """Whether every PBX has every change now. One that has not will at its next resync."""
        return all(await asyncio.gather(*(pbx.mirrored() for pbx in self.pbxs.values())))

    async def follow_site(self) -> None:
        await asyncio.gather(*(pbx.follow_site() for pbx in self.pbxs.values()))

    def jobs(self) -> dict[str, Job]:
        jobs: dict[str, Job] = {"watch for lost PBXs": self._watch} if len(self.pbxs) > 1 else {}
        for name, pbx in self.pbxs.items():
            jobs[f"AMI link to {name}"] = pbx.bridge.run
            jobs[f"fallback lists on {name}"] = pbx.publisher.run
        return jobs

    async def _watch(self) -> None:
        router = self._router
        seen_at = dict.fromkeys(self.pbxs, time.monotonic())
        while True:
            await asyncio.sleep(LOOK_EVERY)
            if self.objection:
                router.let_go()
            now = time.monotonic()
            seen_at |= {name: now for name in self.pbxs if self.session(name)}
            if lost := {name: now - at for name, at in seen_at.items() if now - at > LOST_AFTER}:
                self._free_agents_from(lost)

    def _free_agents_from(self, lost: Mapping[str, float]) -> None:
        calls = [call for call in self._router.engine.floor.calls.values() if call.origin.pbx in lost]
        for offer in [offer for call in calls for offer in call.offers] if self.has_any else ():
            watched = not offer.agent.plan.unwatched and all(device.name != LINK for device in offer.agent.devices)
            if offer.agent.phone is DeviceState.IDLE and (
                watched or lost[offer.call.origin.pbx] > UNWATCHED_LOST_AFTER
            ):
                self._router.tell(OfferEnded(offer.id, Outcome.LOST))
                self._router.tell(CallerLeft(offer.id.call, Result.LOST))
