"""Requests to be called back: seeing each one through.

A request waits as a real channel on the PBX, whose id is the request's. So it keeps its turn across restarts as any
caller does, and Asterisk itself refuses to make a second one.
"""

import asyncio
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import structlog

from ami_bridge.link import LinkError
from ami_bridge.stand_ins import StandIn, StandIns, uniqueid
from asterisk_conf.channel import REACHED
from asterisk_conf.claim import read_ticket, write_skills, write_ticket
from callwheel.config import schema
from callwheel.problem import Problem
from callwheel.routing.exchange import Exchange
from callwheel.routing.router import Router
from callwheel.store.contents import CAP_PERIOD
from callwheel.store.records import CallbackRecord
from callwheel.store.store import Store
from callwheel.waiting.callback_numbers import allowed, national
from engine.events import CustomersEngaged
from engine.model import Call
from engine.words import Stage

log = structlog.get_logger()

HANGING_UP = 3.0
"""Time for the caller to hear the goodbye, so that they are not rung while still on the line."""
LOOK_EVERY = 1.0
ASKING_TIME = 1.0
"""How long a new stand-in is given to ask the router. It usually takes a few ms."""


def _has_dialled(request: CallbackRecord, progress: str) -> bool:
    """Whether the request's present stand-in has dialled the customer."""
    return progress == REACHED or (progress.isdecimal() and int(progress) > request.attempts)


class Callbacks:
    def __init__(self, router: Router, exchange: Exchange, store: Store, saved: Iterable[CallbackRecord]) -> None:
        self._router = router
        self._exchange = exchange
        self._store = store
        self._requests = {request.id: self._plausible(request) for request in saved}
        """Those that are pending, and those of the last hour."""
        self.turn = asyncio.Lock()
        """Held by whoever is moving a request on, or cancelling it."""
        self._accepting = asyncio.Lock()
        """One request is stored at a time, so that the next is judged against the caps and against what was stored."""
        self._wanted = asyncio.Event()
        self._wanted.set()

    def _plausible(self, request: CallbackRecord) -> CallbackRecord:
        """A fast clock may have stored it. It must not wait for that clock's time to come."""
        if request.outcome or (rules := self._rules(request)) is None:
            return request
        now = self._router.now()
        latest = now + max(HANGING_UP, rules.retry)
        return request._replace(requested_at=min(request.requested_at, now), due_at=min(request.due_at, latest))

    @property
    def pending(self) -> list[CallbackRecord]:
        return [request for request in self._requests.values() if request.outcome is None]

    @property
    def _customers_with_several(self) -> set[str]:
        return {number for number, count in Counter(request.caller for request in self.pending).items() if count > 1}

    def may_dial(self, flow: str, text: str | None, rules: schema.Callback) -> str | None:
        """The number in E.164, unless it is not of an allowed kind or a cap has been reached."""
        number = allowed(self._router.site.country, text, rules)
        recent = [one for one in self._requests.values() if self._is_recent(one)]
        capped = sum(one.caller == number for one in recent) >= rules.per_number or (
            sum(one.flow == flow for one in recent) >= rules.per_flow
        )
        return None if capped else number

    def _is_recent(self, request: CallbackRecord) -> bool:
        """One that is dated in the future ended under another clock, and must not count until that time comes."""
        return 0 <= self._router.now() - request.requested_at < CAP_PERIOD

    def clock_stepped(self, by: float) -> None:
        """A request keeps its age and its turn."""
        for name, request in self._requests.items():
            moved = request._replace(requested_at=request.requested_at + by, due_at=request.due_at + by)
            self._requests[name] = moved
            if request.outcome is None and (ticket := read_ticket(request.ticket)):
                self._keep(moved._replace(ticket=write_ticket(replace(ticket, arrived=ticket.arrived + by))))

    async def accept(self, call: Call, number: str, rules: schema.Callback) -> CallbackRecord | None:
        """Committed before the caller is told. None if one is pending for them already, which then stands."""
        async with self._accepting:
            flow, now = call.flow.plan.id, self._router.now()
            if any((one.flow, one.caller) == (flow, number) for one in self.pending):
                return None
            if not self.may_dial(flow, number, rules):
                raise Problem("a cap on callbacks was reached meanwhile")
            ticket = write_ticket(replace(call.ticket, stage=Stage.ADMITTED, rung=(), position=0, callback=True))
            request = CallbackRecord(call.id, flow, call.origin.number, number, ticket, now, now + HANGING_UP)
            skills = write_skills(call.origin.skills)
            request = request._replace(priority=call.priority, skills=skills, pbx=call.origin.pbx)
            await self._store.commit(request)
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
            if dialled == REACHED or (standing and _has_dialled(request, dialled)):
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
        self._router.tell(CustomersEngaged(self._customers_with_several))  # Until the PBX has said otherwise.
        while True:
            if not self.pending:
                self._wanted.clear()
                await self._wanted.wait()
            await asyncio.sleep(LOOK_EVERY)
            self._requests = {
                name: one for name, one in self._requests.items() if not one.outcome or self._is_recent(one)
            }
            async with self.turn:
                await self._note_who_is_engaged()
            for request in self.pending:
                async with self.turn:
                    is_due = self._requests.get(request.id) is request and request.due_at <= self._router.now()
                    if is_due and (session := self._exchange.session(request.pbx)):
                        with suppress(LinkError):
                            await self._advance(request, session.stand_ins)

    async def _note_who_is_engaged(self) -> None:
        """The engine follows a callback only while its agent does. The customer's line outlasts a transfer."""
        known, engaged = set(self._router.engine.floor.engaged_customers), set[str]()
        several = self._customers_with_several
        for request in self.pending:
            if request.caller in several and await self._is_on_the_line(request, request.caller in known):
                engaged.add(request.caller)
        if engaged != known:
            meanwhile = self._router.engine.floor.engaged_customers - known
            self._router.tell(CustomersEngaged(engaged | meanwhile))

    async def _is_on_the_line(self, request: CallbackRecord, if_unknown: bool) -> bool:
        if session := self._exchange.session(request.pbx):
            with suppress(LinkError):
                stand_ins = session.stand_ins
                return await stand_ins.exists(request.id) and _has_dialled(
                    request, await stand_ins.progress(request.id)
                )
        return if_unknown

    async def _advance(self, request: CallbackRecord, stand_ins: StandIns) -> None:
        """Every request waits in its own flow. engine/calling_back.py serves one of a customer's at a time."""
        standing = await stand_ins.exists(request.id)
        if standing and self._rules(request):
            return
        progress, now = await stand_ins.progress(request.id), self._router.now()
        rules, dialled = self._rules(request), int(progress) if progress.isdecimal() else 0
        if standing:
            if not _has_dialled(request, progress):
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
            await self._until_it_has_asked(request)
            return
        self.close(request, outcome)
        with suppress(Problem):
            await self._store.commit()  # Only then may the PBX forget that they were reached.
            await stand_ins.forget(request.id)

    async def _until_it_has_asked(self, request: CallbackRecord) -> None:
        """A step of the clock waits for our turn. It could not move a ticket that is on its way through the PBX."""
        calls, linkedid = self._router.engine.floor.calls, uniqueid(request.id)
        with suppress(TimeoutError):
            async with asyncio.timeout(ASKING_TIME):
                while not any(call.origin.linkedid == linkedid for call in reversed(calls.values())):
                    await asyncio.sleep(0.01)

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
        ticket = read_ticket(request.ticket)
        waited = self._router.now() - (ticket.arrived if ticket else request.requested_at)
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
            max(0, waited),
        )
