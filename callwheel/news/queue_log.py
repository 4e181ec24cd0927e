"""app_queue's log, for the report tools that read it. Asterisk writes it, so its database logging works too."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

import structlog

from ami_bridge.link import LinkError, Refused
from callwheel.routing.exchange import Exchange
from callwheel.routing.router import Router
from engine.commands import CallRecord, Entered, LoginRecord, OfferRecord, Record, SwitchRecord
from engine.words import Outcome, Result

log = structlog.get_logger()

GATHER = 0.02
"""The ring that an event has just set off goes first."""
MAX_UNSENT = 10_000
BATCH = 100
NONE = "NONE"

EXITS = {
    Result.ABANDONED: "ABANDON",
    Result.LOST: "ABANDON",
    Result.UNSTAFFED: "EXITEMPTY",
    Result.KEY: "EXITWITHKEY",
    Result.CALLBACK: "EXITWITHKEY",
}
"""Any other end without a talk is EXITWITHTIMEOUT."""
TRANSFERS = {"blind": "BLINDTRANSFER", "attended": "ATTENDEDTRANSFER"}


class Entry(NamedTuple):
    uniqueid: str
    queue: str
    agent: str | None
    event: str
    data: tuple[object, ...]
    pbx: str = ""
    """That of the call. An agent's own entries go to the first."""


def entry(call: CallRecord, agent: str | None, event: str, *data: object) -> Entry:
    return Entry(call.origin.uniqueid, call.flow or NONE, agent, event, data, call.origin.pbx)


def of_talks_end(call: CallRecord, agent: str | None, ending: str | None, wait: int, talk: int) -> Entry:
    kind, *details = (ending or "caller").split("|")
    return entry(call, agent, TRANSFERS.get(kind, f"COMPLETE{kind.upper()}"), *details, wait, talk, call.first_position)


def of_offer(call: CallRecord, offer: OfferRecord) -> Iterator[Entry]:
    agent, talk_at, ended_at = offer.id.agent, offer.answered_at, offer.ended_at
    if talk_at and not ended_at:
        yield entry(call, agent, "CONNECT", int(talk_at - call.arrived_at), offer.leg, int(talk_at - offer.offered_at))
    elif talk_at and ended_at:
        yield of_talks_end(call, agent, offer.ending, int(talk_at - call.arrived_at), int(ended_at - talk_at))
    elif ended_at and offer.outcome and offer.outcome.missed:
        yield entry(call, agent, "RINGNOANSWER", int(1000 * (ended_at - offer.offered_at)))


def of_end(call: CallRecord, cancelled: list[OfferRecord]) -> Iterator[Entry]:
    if call.result is Result.ABANDONED:
        for offer in cancelled:
            yield entry(call, offer.id.agent, "RINGCANCELED", int(1000 * ((offer.ended_at or 0) - offer.offered_at)))
    wait = int((call.ended_at or 0) - call.arrived_at)
    if call.result is Result.ANSWERED and not call.agent:
        # It was picked up, so no agent's ring tells of its talk.
        answered_at = call.answered_at or call.ended_at or 0
        wait, talk = int(answered_at - call.arrived_at), int((call.ended_at or 0) - answered_at)
        yield entry(call, None, "CONNECT", wait, "", 0)
        yield of_talks_end(call, None, call.ending, wait, talk)
    elif call.result and call.first_position and not call.agent:
        event = EXITS.get(call.result, "EXITWITHTIMEOUT")
        yield entry(call, None, event, *filter(None, [call.key]), call.last_position, call.first_position, wait)


def field(value: object) -> str:
    text = str(value).replace("|", "")
    return text if text.isprintable() else "".join(filter(str.isprintable, text))


class QueueLog:
    def __init__(self, router: Router, exchange: Exchange) -> None:
        self._router = router
        self._exchange = exchange
        self._calls = {name: call.record for name, call in router.engine.floor.calls.items()}
        self._cancelled: defaultdict[str, list[OfferRecord]] = defaultdict(list)
        self._unsent = {name: deque[Entry](maxlen=MAX_UNSENT) for name in router.site.pbxs}
        self._wanted = asyncio.Event()
        self.trouble: str | None = None

    def note(self, news: Record | Entered) -> None:
        for one in self._entries(news):
            if self._router.site.queue_log:
                self._unsent.get(one.pbx, next(iter(self._unsent.values()))).append(one)
                self._wanted.set()

    def _entries(self, news: Record | Entered) -> Iterator[Entry]:
        match news:
            case Entered(call):
                yield entry(call, None, "ENTERQUEUE", "", call.origin.caller, call.first_position)
            case CallRecord(result=None):
                self._calls[news.id] = news
            case CallRecord():
                self._calls.pop(news.id, None)
                yield from of_end(news, self._cancelled.pop(news.id, []))
            case OfferRecord(outcome=Outcome.CANCELLED):
                self._cancelled[news.id.call].append(news)
            case OfferRecord() if news.id.call in self._calls:
                yield from of_offer(self._calls[news.id.call], news)
            case LoginRecord():
                yield Entry(NONE, NONE, news.agent, "AGENTLOGIN" if news.desk else "AGENTLOGOFF", (news.desk or "",))
            case SwitchRecord():
                yield Entry(NONE, NONE, news.agent, "UNPAUSEALL" if news.is_on else "PAUSEALL", (news.reason,))

    async def run(self) -> None:
        while True:
            await self._wanted.wait()
            await asyncio.sleep(GATHER if self._exchange.has_any else 0.2)
            await self.flush()
            if not any(self._unsent.values()):
                self._wanted.clear()

    async def flush(self) -> None:
        await asyncio.gather(*map(self._send, self._unsent))

    async def _send(self, pbx: str) -> None:
        """An entry that may or may not have arrived is not sent again: a report would count it twice."""
        unsent = self._unsent[pbx]
        while unsent and (session := self._exchange.session(pbx)):
            batch = [unsent.popleft() for _ in range(min(BATCH, len(unsent)))]
            try:
                await session.link.ask_many("QueueLog", [self._headers(pbx, one) for one in batch])
            except Refused as refusal:
                if self.trouble is None:
                    fix = "load app_queue.so, or set `queue_log: false`"
                    log.warning("queue_log is not being written", why=str(refusal), fix=fix)
                self.trouble = "queue_log is not being written: is app_queue.so loaded?"
            except LinkError:
                return
            else:
                self.trouble = None

    def _headers(self, pbx: str, one: Entry) -> dict[str, str]:
        site = self._router.site
        target = site.pbxs[pbx].targets.get(one.agent or "")
        member = (one.agent and (site.names.get(one.agent) or (target.dial if target else one.agent))) or NONE
        return {
            "Queue": one.queue,
            "UniqueId": field(one.uniqueid),
            "Interface": field(member),
            "Event": one.event,
            "Message": "|".join(map(field, one.data)),
        }
