"""The loop that owns the engine: events in, answers out to the calls that asked, records to the store."""

import asyncio
from collections.abc import Callable

from agi.request import Request
from asterisk_conf.channel import Target
from callwheel.clock import Clock
from callwheel.config.site import Site
from engine.commands import Finish, Hold, Record, Ring
from engine.core import Engine, Saved
from engine.events import Event, Replanned, RequestsDropped, TimePassed
from engine.plan import NEVER

TIMER_GRAIN = 0.001
"""The event loop rounds its timers to this, and one that fired early would only have to be set again."""


class Router:
    def __init__(self, site: Site, saved: Saved, keep: Callable[[Record], None]) -> None:
        self.site = site
        self.now = Clock()
        self.check_link: Callable[[], object] = lambda: None
        self.engine = Engine(site.plan, self.now(), saved)
        self._targets: dict[str, Target] = dict(site.targets)
        """Deleted agents stay, since an offer may be made to one just as the new file is taken up."""
        self._keep = keep
        self._requests: dict[str, Request] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = NEVER

    def tell(self, event: Event) -> None:
        self.check_link()
        for command in self.engine.handle(event, self.now()):
            if not isinstance(command, Ring | Hold | Finish):
                self._keep(command)
            elif request := self._requests.get(command.call):
                self._answer(request, command)
        self._set_timer()

    def ask(self, request: Request) -> None:
        call = request.asked.claim.call
        if earlier := self._requests.get(call):
            earlier.close()
        request.on_dropped = self._dropped
        request.on_acknowledged = self._forget
        self._requests[call] = request
        self.tell(request.asked)

    def ask_in_turn(self, requests: list[Request]) -> None:
        for request in sorted(requests, key=lambda request: self.engine.turn_of(request.asked.claim, self.now())):
            self.ask(request)

    def let_go(self) -> None:
        """Leave every call that is asking to the dialplan."""
        calls = tuple(self._requests)
        for request in list(self._requests.values()):
            self._forget(request)  # All of them first, or one's agent would be offered to the next.
            request.close()
        self.tell(RequestsDropped(calls))

    def replan(self, site: Site) -> None:
        self.site = site
        self._targets.update(site.targets)
        self.tell(Replanned(site.plan))

    def _answer(self, request: Request, answer: Ring | Hold | Finish) -> None:
        match answer:
            case Ring():
                request.ring(answer, self._targets[answer.offer.agent])
            case Hold():
                request.hold(answer)
            case Finish() if answer.result.returns:
                request.finish(answer)
            case Finish():
                self._forget(request)
                request.close()

    def _forget(self, request: Request) -> None:
        request.on_dropped = request.on_acknowledged = None
        del self._requests[request.asked.claim.call]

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
