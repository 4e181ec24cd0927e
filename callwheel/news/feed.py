"""Live events, numbered and kept for a while. They are put in words only when somebody reads them."""

import json
import secrets
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from callwheel import shapes
from callwheel.event_kinds import Kind
from callwheel.news import views
from callwheel.routing.router import Router
from engine.commands import (
    CallRecord,
    Entered,
    LoginRecord,
    MembershipRecord,
    OfferRecord,
    Record,
    StateRecord,
    SwitchRecord,
)
from engine.words import Outcome

KEPT = 10_000

AGENTS_KINDS: dict[type, Kind] = {
    StateRecord: Kind.STATE,
    SwitchRecord: Kind.SWITCHED,
    MembershipRecord: Kind.SWITCHED,
    LoginRecord: Kind.LOGIN,
}


@dataclass(slots=True)
class Event:
    id: str
    kind: Kind
    at: float
    agent: str | None
    record: Record
    call: CallRecord | None
    entered: CallRecord | None = None
    """Whoever saw it enter is told of its end too."""
    texts: dict[bool, str] = field(default_factory=dict)

    def text(self, with_caller: bool = True) -> str:
        """As JSON."""
        if with_caller not in self.texts:
            data = (dict(views.live_call(self.call, with_caller)) if self.call else {}) | {"agent": self.agent}
            whole: shapes.Event = {"id": self.id, "type": self.kind, "at": self.at, "data": data | self._details()}
            self.texts[with_caller] = json.dumps(whole)
        return self.texts[with_caller]

    def _details(self) -> dict[str, Any]:
        match record := self.record:
            case OfferRecord(outcome=outcome, group=group):
                return {"outcome": outcome} | ({"group": group} if group else {})
            case CallRecord(result=result, answered_at=answered_at) if result:
                return {"result": result, "answered_at": answered_at, "uniqueid": record.origin.uniqueid}
            case StateRecord():
                return {"state": record.state, "reason": record.reason}
            case SwitchRecord():
                return {"on": record.is_on, "reason": record.reason, "group": None}
            case MembershipRecord():
                return {"on": record.is_on, "reason": "", "group": record.group}
            case LoginRecord():
                return {"desk": record.desk}
        return {}


class Feed:
    def __init__(self, router: Router) -> None:
        self._floor = router.engine.floor
        self._calls = {name: call.record for name, call in self._floor.calls.items()}
        self._entered: dict[str, CallRecord] = {}
        self._events: deque[Event] = deque(maxlen=KEPT)
        self._run = secrets.token_hex(4)
        """Tells this router's numbers from those of an earlier one."""
        self._count = 0
        self.on_event: Callable[[Event], None] = lambda _: None

    def note(self, news: Record | Entered) -> None:
        if isinstance(news, CallRecord):
            self._calls[news.id] = news
            if news.result:
                self._add(Kind.ENDED, news.agent, news, self._calls.pop(news.id), self._entered.pop(news.id, None))
        elif isinstance(news, OfferRecord):
            # A ring that is long over must not pop up on anybody's screen.
            if not news.late and (kind := _kind_of(news)) and (call := self._calls.get(news.id.call)):
                self._add(kind, news.id.agent, news, call)
        elif isinstance(news, Entered):
            self._entered[news.call.id] = news.call
            if not news.late:
                self._add(Kind.ENTERED, None, news.call, news.call)
        elif kind := AGENTS_KINDS.get(type(news)):
            self._add(kind, news.agent, news, None)  # type: ignore[union-attr]

    def _add(
        self, kind: Kind, agent: str | None, record: Record, call: CallRecord | None, entered: CallRecord | None = None
    ) -> None:
        self._count += 1
        self._events.append(event := Event(self.latest, kind, self._floor.now, agent, record, call, entered))
        self.on_event(event)

    @property
    def latest(self) -> str:
        return f"{self._run}-{self._count}"

    def after(self, last: str) -> list[Event] | None:
        """None if some of them are no longer known."""
        run, _, count = last.partition("-")
        if run != self._run or not count.isdecimal() or not 0 <= self._count - int(count[:18]) <= len(self._events):
            return None
        return list(islice(reversed(self._events), self._count - int(count[:18])))[::-1]

    def erase(self, spellings: Collection[str]) -> None:
        for event in self._events:
            if event.call and event.call.origin.is_from(spellings):
                nobody = event.call.origin._replace(identity=None, caller="", caller_name="")
                event.call, event.texts = event.call._replace(origin=nobody), {}


def _kind_of(offer: OfferRecord) -> Kind | None:
    if offer.outcome is None:
        return Kind.RINGING if offer.answered_at is None else Kind.ANSWERED
    return None if offer.outcome is Outcome.TALKED else Kind.MISSED
