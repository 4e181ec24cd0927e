"""app_queue's log, for the report tools that read it. Asterisk writes it, so its database logging works too.

This file says which entries there are. `backlog` keeps them, and `queue_log_writer` sends them.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ami_bridge.bridge import Login
from callwheel.jobs import Job
from callwheel.news.backlog import Backlog
from callwheel.news.queue_log_writer import QueueLogWriter
from callwheel.routing.exchange import Exchange
from callwheel.routing.router import Router
from callwheel.store.engines import StoreError
from callwheel.store.records import QueueLogDone, QueueLogEntry
from callwheel.store.store import Store
from engine.commands import CallRecord, Entered, LoginRecord, OfferRecord, Record, SwitchRecord
from engine.words import Outcome, Result

NONE = "NONE"
ENDED_CALLS_KEPT = 500
"""We may hear of a missed ring only after its call has ended."""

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
    call: CallRecord | None
    """None in an agent's own entries."""
    agent: str | None
    event: str
    data: tuple[object, ...]


def entry(call: CallRecord | None, agent: str | None, event: str, *data: object) -> Entry:
    return Entry(call, agent, event, data)


def between(start: float | None, end: float | None, per_second: int = 1) -> int | str:
    """A length that cannot be known is an empty field."""
    return "" if start is None or end is None else int(per_second * (end - start))


def of_talks_end(call: CallRecord, agent: str | None, ending: str | None, wait: int | str, talk: int | str) -> Entry:
    kind, *details = (ending or "caller").split("|")
    return entry(call, agent, TRANSFERS.get(kind, f"COMPLETE{kind.upper()}"), *details, wait, talk, call.first_position)


def of_offer(call: CallRecord, offer: OfferRecord) -> Iterator[Entry]:
    agent, talk_at = offer.id.agent, offer.answered_at
    wait = between(call.arrived_at, talk_at)
    if offer.outcome is None and talk_at is not None:
        yield entry(call, agent, "CONNECT", wait, offer.leg or "", between(offer.offered_at, talk_at))
    elif offer.outcome is Outcome.TALKED or talk_at is not None:
        if talk_at is None:  # Then no record has told of the talk's beginning.
            yield entry(call, agent, "CONNECT", "", "", "")
        yield of_talks_end(call, agent, offer.ending, wait, between(talk_at, offer.ended_at))
    elif offer.outcome and offer.outcome.missed:
        yield entry(call, agent, "RINGNOANSWER", between(offer.offered_at, offer.ended_at, 1000))


def of_end(call: CallRecord, cancelled: list[OfferRecord]) -> Iterator[Entry]:
    if call.result is Result.ABANDONED:
        for offer in cancelled:
            yield entry(call, offer.id.agent, "RINGCANCELED", between(offer.offered_at, offer.ended_at, 1000))
    wait = between(call.arrived_at, call.ended_at)
    if call.result is Result.ANSWERED and not call.agent:
        # It was picked up, so no agent's ring tells of its talk.
        answered_at = call.answered_at or call.ended_at
        wait, talk = between(call.arrived_at, answered_at), between(answered_at, call.ended_at)
        yield entry(call, None, "CONNECT", wait, "", 0)
        yield of_talks_end(call, None, call.ending, wait, talk)
    elif call.result and call.first_position and not call.agent:
        event = EXITS.get(call.result, "EXITWITHTIMEOUT")
        yield entry(call, None, event, *filter(None, [call.key]), call.last_position, call.first_position, wait)


def field(value: object) -> str:
    text = "" if value is None else str(value).replace("|", "")
    return text if text.isprintable() else "".join(filter(str.isprintable, text))


class QueueLog:
    def __init__(
        self, router: Router, exchange: Exchange, store: Store, saved: Sequence[tuple[QueueLogEntry, str]]
    ) -> None:
        """`saved` has the entries that earlier routers left in the store, each with its caller's number."""
        self._router = router
        self._exchange = exchange
        self._store = store
        self._calls = {name: call.record for name, call in router.engine.floor.calls.items()}
        self._ended: OrderedDict[str, CallRecord] = OrderedDict()
        self._cancelled: defaultdict[str, list[OfferRecord]] = defaultdict(list)
        self._writers: dict[str, QueueLogWriter] = {}
        for pbx in router.site.pbxs:
            backlog = Backlog(pbx, store, [(one, field(caller)) for one, caller in saved if one.pbx == pbx])
            self._writers[pbx] = QueueLogWriter(backlog, store, exchange.term, partial(self._login, pbx))
        for one, caller in saved:
            if one.pbx not in self._writers:
                store.keep(QueueLogDone(one.pbx, one.serial))
                self._writer_for(one.pbx).backlog.add(one, field(caller), cause=None)

    def _login(self, pbx: str) -> Login | None:
        return self._router.site.pbxs[pbx].login if self._exchange.session(pbx) else None

    def _writer_for(self, pbx: str) -> QueueLogWriter:
        """The first PBX takes the agents' own entries, and those of a PBX that has left the file."""
        return self._writers.get(pbx) or next(iter(self._writers.values()))

    @property
    def troubles(self) -> list[str | None]:
        return [writer.trouble for writer in self._writers.values()]

    def note(self, news: Record | Entered) -> None:
        for one in self._entries(news):
            if self._router.site.queue_log:
                writer = self._writer_for(one.call.origin.pbx if one.call else "")
                caller = field(news.call.origin.caller) if isinstance(news, Entered) else ""
                cause = news.call if isinstance(news, Entered) else news
                writer.backlog.add(self._as_stored(one, writer.backlog.pbx), caller, cause)
                writer.wake()

    def _entries(self, news: Record | Entered) -> Iterator[Entry]:
        match news:
            case Entered(call):
                yield entry(call, None, "ENTERQUEUE", call.first_position)  # The writer adds the caller.
            case CallRecord(result=None):
                self._calls[news.id] = news
            case CallRecord():
                self._calls.pop(news.id, None)
                self._ended[news.id] = news
                if len(self._ended) > ENDED_CALLS_KEPT:
                    self._ended.popitem(last=False)
                yield from of_end(news, self._cancelled.pop(news.id, []))
            case OfferRecord(outcome=Outcome.CANCELLED):
                if news.id.call in self._calls:
                    self._cancelled[news.id.call].append(news)
            case OfferRecord():
                if known := self._calls.get(news.id.call) or self._ended.get(news.id.call):
                    yield from of_offer(known, news)
            case LoginRecord():
                yield entry(None, news.agent, "AGENTLOGIN" if news.desk else "AGENTLOGOFF", news.desk)
            case SwitchRecord():
                yield entry(None, news.agent, "UNPAUSEALL" if news.is_on else "PAUSEALL", news.reason)

    def _as_stored(self, one: Entry, pbx: str) -> QueueLogEntry:
        site, call = self._router.site, one.call
        target = site.pbxs[pbx].targets.get(one.agent or "")
        member = (one.agent and (site.names.get(one.agent) or (target.dial if target else one.agent))) or NONE
        return QueueLogEntry(
            call=call.id if call else "",
            uniqueid=field(call.origin.uniqueid) if call else NONE,
            queue=(call and call.flow) or NONE,
            member=field(member),
            event=one.event,
            data="|".join(map(field, one.data)),
        )

    def follow(self, wanted: bool) -> None:
        """`queue_log: false` also drops the entries that wait."""
        if not wanted:
            for writer in self._writers.values():
                writer.backlog.clear()

    def erase(self, spellings: Collection[str]) -> None:
        for writer in self._writers.values():
            writer.backlog.erase(spellings)

    def jobs(self) -> dict[str, Job]:
        return {f"queue_log of {pbx}": writer.run for pbx, writer in self._writers.items()}

    async def flush(self) -> None:
        """Before the router stops. What is left waits in the store for the next one."""
        with suppress(StoreError):
            await self._store.flush()
        for writer in self._writers.values():
            await writer.drained()
