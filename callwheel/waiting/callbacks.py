"""Requests to be called back: seeing each one through.

A request waits as a real channel on the PBX, whose id is the request's. So it keeps its turn across restarts as any
caller does, and Asterisk itself refuses to make a second one.
"""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import structlog

from ami_bridge.link import LinkError
from ami_bridge.stand_ins import StandIn, StandIns
from asterisk_conf.channel import REACHED
from asterisk_conf.claim import write_skills, write_ticket
from callwheel.config import schema
from callwheel.problem import Problem
from callwheel.routing.exchange import Exchange
from callwheel.routing.router import Router
from callwheel.store.contents import CAP_PERIOD
from callwheel.store.records import CallbackRecord
from callwheel.store.store import Store
from callwheel.waiting.callback_numbers import allowed, national
from engine.model import Call
from engine.plan import NEVER
from engine.words import Stage

log = structlog.get_logger()

HANGING_UP = 3.0
"""Time for the caller to hear the goodbye, so that they are not rung while still on the line."""
LOOK_EVERY = 1.0


class Callbacks:
    def __init__(self, router: Router, exchange: Exchange, store: Store, saved: Iterable[CallbackRecord]) -> None:
        self._router = router
        self._exchange = exchange
        self._store = store
        self._requests = {request.id: request for request in saved}
        """Those that are pending, and those of the last hour."""
        self.turn = asyncio.Lock()
        """Held by whoever is moving a request on, or cancelling it."""
        self._wanted = asyncio.Event()
        self._wanted.set()

    @property
    def pending(self) -> list[CallbackRecord]:
        return [request for request in self._requests.values() if request.outcome is None]

    def may_dial(self, flow: str, text: str | None, rules: schema.Callback) -> str | None:
        """The number in E.164, unless it is not of an allowed kind or a cap has been reached."""
        number = allowed(self._router.site.country, text, rules)
        recent = [one for one in self._requests.values() if one.requested_at > self._router.now() - CAP_PERIOD]
        capped = sum(one.caller == number for one in recent) >= rules.per_number or (
            sum(one.flow == flow for one in recent) >= rules.per_flow
        )
        return None if capped else number

    async def accept(self, call: Call, number: str, rules: schema.Callback) -> CallbackRecord | None:
        """Committed before the caller is told. None if one is pending for them already, which then stands."""
        flow, now = call.flow.plan.id, self._router.now()
        if any((one.flow, one.caller) == (flow, number) for one in self.pending):
            return None
        if not self.may_dial(flow, number, rules):
            raise Problem("a cap on callbacks was reached meanwhile")
        ticket = replace(call.ticket, stage=Stage.ADMITTED, rung=(), position=0, callback=True)
        request = CallbackRecord(call.id, flow, call.origin.number, number, write_ticket(ticket), now, now + HANGING_UP)
        request = request._replace(priority=call.priority, skills=write_skills(call.origin.skills), pbx=call.origin.pbx)
        self._requests[request.id] = request._replace(due_at=NEVER)  # It counts against the caps meanwhile.
        try:
            await self._store.commit(request)
        except Problem:
            del self._requests[request.id]
            raise
        self._requests[request.id] = request
        self._wanted.set()
        return request

    def close(self, request: CallbackRecord, outcome: str) -> None:
        self._keep(request._replace(outcome=outcome, ended_at=self._router.now()))
        log.info("callback", call=request.id, caller=request.caller, attempts=request.attempts, outcome=outcome)

    async def cancel(self, request: CallbackRecord) -> None:
        """A talk that it has led to goes on."""
        if (session := self._exchange.session(request.pbx)) is None:
            raise Problem("the PBX cannot be told now, so the callback stands: try again when it is back")
        stand_ins = session.stand_ins
        try:
            dialled = await stand_ins.progress(request.id)
            standing = await stand_ins.exists(request.id)
            if dialled == REACHED or (standing and int(dialled or 0) > request.attempts):
                raise Problem("this caller is being called back now")
            self.close(request, "withdrawn")
            if standing:
                await stand_ins.withdraw(request.id)
            await stand_ins.forget(request.id)
        except LinkError as error:
            raise Problem(f"the PBX could not be told: {error}") from None
        await self._store.commit()

    def _keep(self, request: CallbackRecord) -> None:
        self._requests[request.id] = request
        self._store.keep(request)

    async def run(self) -> None:
        while True:
            if not self.pending:
                self._wanted.clear()
                await self._wanted.wait()
            await asyncio.sleep(LOOK_EVERY)
            now = self._router.now()
            self._requests = {
                name: one
                for name, one in self._requests.items()
                if not one.outcome or one.requested_at > now - CAP_PERIOD
            }
            for request in self.pending:
                async with self.turn:
                    fresh = self._requests[request.id] is request
                    if fresh and request.due_at <= now and (session := self._exchange.session(request.pbx)):
                        with suppress(LinkError):
                            await self._advance(request, session.stand_ins)

    async def _advance(self, request: CallbackRecord, stand_ins: StandIns) -> None:
        """One number is dialled for one request at a time, whichever flows they are for."""
        twins = [one.id for one in self.pending if one.caller == request.caller]
        if twins[:1] != [request.id]:
            return
        standing = await stand_ins.exists(request.id)
        if standing and self._rules(request):
            return
        progress, now = await stand_ins.progress(request.id), self._router.now()
        rules, dialled = self._rules(request), int(progress) if progress.isdecimal() else 0
        if standing:
            if progress != REACHED and dialled <= request.attempts:
                await stand_ins.withdraw(request.id)
            return
        if progress == REACHED:
            outcome, request = "reached", request._replace(attempts=request.attempts + 1)
        elif rules is None:
            outcome = "withdrawn"
        elif now >= request.requested_at + rules.expires:
            outcome = "expired"
        elif dialled >= rules.attempts:
            outcome, request = "unanswered", request._replace(attempts=dialled)
        elif dialled > request.attempts:
            self._keep(request._replace(attempts=dialled, due_at=now + rules.retry))
            return
        else:
            self._requests[request.id] = request._replace(due_at=now + 1)
            await stand_ins.place(self._stand_in(request, rules))
            return
        self.close(request, outcome)
        with suppress(Problem):
            await self._store.commit()  # Only then may the PBX forget that they were reached.
            await stand_ins.forget(request.id)

    def _rules(self, request: CallbackRecord) -> schema.Callback | None:
        """None if the file no longer allows it."""
        site = self._router.site
        rules = site.flows[request.flow].callback if request.flow in site.flows else None
        return rules if rules and allowed(site.country, request.caller, rules) else None

    def _stand_in(self, request: CallbackRecord, rules: schema.Callback) -> StandIn:
        at_home = national(self._router.site.country, request.caller)
        dial = rules.route.replace("{number}", at_home).replace("{e164}", request.caller)
        shown = rules.caller_id or (request.number if request.number.lstrip("+").isdecimal() else "")
        lifetime = request.requested_at + rules.expires - self._router.now()
        return StandIn(
            request.id,
            request.number,
            request.ticket,
            request.caller,
            dial,
            shown,
            request.attempts + 1,
            rules.ring,
            lifetime,
            request.priority,
            request.skills,
        )
