"""The loop that owns the engine: events in, answers out to the calls that asked, records to the store."""

import asyncio
from collections.abc import Callable
from itertools import takewhile

from agi.request import Request
from asterisk_conf.channel import Step
from callwheel.clock import Clock
from callwheel.config.site import Site
from callwheel.routing.provisional import Provisional
from callwheel.routing.targets import target_of
from engine.commands import Answer, Entered, Finish, Hold, Record, Ring
from engine.core import Engine
from engine.events import Decided, Event, Replanned, RequestsDropped, TimePassed
from engine.plan import NEVER
from engine.presence import Presence
from engine.restoring import Saved

NEWS_AFTER = 0.006
"""The ring that an event sets off, or the next one does, is placed before the store, the log and the rest hear."""
TIMER_GRAIN = 0.001
"""The event loop rounds its timers to this, and one that fired early would only have to be set again."""


class Router:
    def __init__(
        self, site: Site, saved: Saved, keep: Callable[[Record | Entered], None], clock: Clock | None = None
    ) -> None:
        self.site = site
        self.now = clock or Clock()
        self.check_clock: Callable[[], None] = lambda: None
        """Set to Timekeeper.follow, which may call `clock_stepped`."""
        self.check_links: Callable[[], object] = lambda: None
        """Set by the Exchange, which is made later."""
        self.failure: Exception | None = None
        """What the engine raised. Its state may be half changed, so it is told nothing more."""
        self.on_failure: Callable[[], None] = lambda: None
        self.engine = Engine(site.plan, self.now(), saved)
        self._presence = Presence(self.engine.floor)
        self._keep = keep
        self._news: list[Record | Entered] = []
        self._news_timer: asyncio.TimerHandle | None = None
        self.provisional = Provisional()
        self.listeners = [keep]
        self.seat: Callable[[Request, Hold], None] = lambda _request, _hold: None
        """Set to Lounge.seat, which is made later."""
        # What a reload deletes stays in these, for the calls that outlast it.
        self.flows = dict(site.flows)
        self._hooks = dict(site.hooks)
        self.requests: dict[str, Request] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = NEVER

    def tell(self, event: Event) -> None:
        self.check_links()
        if self.failure:
            return
        try:
            commands = self.engine.handle(event, self.now())
        except Exception as error:
            self._fail(error)
            raise
        self._news += [one for one in commands if not isinstance(one, Answer)]
        try:
            for answer in commands:
                if isinstance(answer, Answer) and (request := self.requests.get(answer.call)):
                    self._answer(request, answer)
        finally:
            for record in self._presence.restated():
                self._keep(record)
            self._news += self._presence.changes()
            if isinstance(event, Decided):
                self.spread_news()
            elif self._news and not self._news_timer:
                self._news_timer = asyncio.get_running_loop().call_later(NEWS_AFTER, self.spread_news)
            self._set_timer()

    def _fail(self, error: Exception) -> None:
        self.failure = error
        asyncio.get_running_loop().call_soon(self.on_failure)

    def clock_stepped(self, by: float) -> None:
        try:
            self.engine.step_clock(by)
        except Exception as error:
            self._fail(error)
            raise
        self.provisional.clock_stepped(by)
        for record in self._presence.restated_at(self.now()):
            self._keep(record)
        self._time_passed()

    def spread_news(self) -> None:
        """The store calls this before it writes, so that a commit has all that has happened."""
        if self._news_timer:
            self._news_timer.cancel()
            self._news_timer = None
        news, self._news = [item for item in self._news if not self.provisional.holds_back(item)], []
        for listener in self.listeners:
            for item in news:
                listener(item)

    def ask(self, request: Request) -> None:
        self.check_clock()  # Opening hours must go by what the wall clock says at this moment.
        call = request.asked.claim.call
        if earlier := self.requests.get(call):
            earlier.close()
        request.on_dropped = self._dropped
        request.on_acknowledged = self._forget
        self.requests[call] = request
        self.tell(request.asked)

    def ask_in_turn(self, requests: list[Request]) -> None:
        self.check_clock()
        self.engine.compare_clocks((request.asked.claim for request in requests), self.now())
        for request in sorted(requests, key=lambda request: self.engine.turn_of(request.asked.claim, self.now())):
            self.ask(request)

    def let_go(self, pbx: str | None = None) -> None:
        """Leave every call that is asking, or those of one PBX, to the dialplan."""
        calls = tuple(call for call, one in self.requests.items() if pbx in (None, one.asked.claim.origin.pbx))
        for request in [self.requests[call] for call in calls]:
            self._forget(request)  # All of them first, or one's agent would be offered to the next.
            request.close()
        self.tell(RequestsDropped(calls))

    def replan(self, site: Site) -> None:
        self.tell(TimePassed())  # What was due under the old file is done under it.
        self.site = site
        self.flows |= site.flows
        self._hooks |= site.hooks
        self.tell(Replanned(site.plan))

    def ask_again(self, request: Request, otherwise: Event) -> None:
        """Its channel has hung up, or else been replaced in a transfer. Only a live one can ask again."""
        call = request.asked.claim.call

        def broken(_: Request) -> None:
            self._forget(request)
            self.tell(otherwise)

        request.on_dropped, request.on_acknowledged = broken, self._forget
        request.send_to(Step.ASK)
        self.tell(RequestsDropped((call,)))

    def _answer(self, request: Request, answer: Ring | Hold | Finish) -> None:
        match answer:
            case Ring():
                pbx, agent = request.asked.claim.origin.pbx, answer.offers[0].agent
                alone = len(answer.offers) == 1
                target = target_of(self.site, self.engine.floor, pbx, agent, answer.desk) if alone else None
                earlier = takewhile(lambda offer: offer.id != answer.offers[0], self.engine.floor.agent(agent).offers)
                request.ring(answer, target, self._hooks[answer.ticket.flow], line=len(list(earlier)))
            case Hold():
                # The engine may have gone on to ring or end the call in the same breath.
                if request.hold(answer, self._hooks[answer.ticket.flow]) and answer.call in self.engine.floor.calls:
                    self.seat(request, answer)
            case Finish() if answer.result.returns:
                onward = answer.flow and self._hooks[answer.flow].onward
                request.finish(answer, answer.flow if answer.flow and onward else "")
            case Finish():
                self._forget(request)
                request.close()

    def _forget(self, request: Request) -> None:
        request.on_dropped = request.on_acknowledged = None
        del self.requests[request.asked.claim.call]

    def _dropped(self, request: Request) -> None:
        self._forget(request)
        self.tell(RequestsDropped((request.asked.claim.call,)))

    def _set_timer(self) -> None:
        deadline = self.engine.deadline
        if deadline < self._timer_due:
            if self._timer:
                self._timer.cancel()
            self._timer_due = deadline
            delay = deadline - self.now() + TIMER_GRAIN
            self._timer = asyncio.get_running_loop().call_later(delay, self._time_passed)

    def _time_passed(self) -> None:
        self._timer_due = NEVER
        self.tell(TimePassed())
