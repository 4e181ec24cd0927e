"""Reads one PBX's journal, completes the calls that the engine missed, and deletes the notes of what is stored."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby

import structlog

from agi.conversation import HungUp
from agi.journal import Journal
from ami_bridge.link import Link, LinkError, Refused
from asterisk_conf.journal import LAST_NOTES, MOST_NOTES, CallNotes, call_of, read_notes
from callwheel.recovery.completing import complete
from callwheel.routing.pbx import Pbx
from callwheel.routing.router import Router
from callwheel.store.engines import StoreError
from callwheel.store.store import Store
from engine.events import CallerLeft
from engine.words import CallState, Result

log = structlog.get_logger()

TRIM_EVERY = 60.0
"""Seconds between readings that only delete the notes of stored calls."""
LOOK_AGAIN_AFTER = 2.0
"""Seconds until the next reading after a failure, or while a call that the engine does not follow goes on."""
BETWEEN_READINGS = 0.05
SHUTTING_DOWN = "Asterisk is shutting down"
"""Asterisk's own words, with which it then refuses every AMI action."""
OVERFLOWED = (
    f"the journal in Asterisk's database reached its limit of {MOST_NOTES:,} notes while no router could store calls, "
    "so the last calls of that outage are only in Asterisk's CDRs"
)


@dataclass
class Entry:
    """One call in the journal."""

    keys: list[str]
    notes: CallNotes | None
    is_over: bool = True


@dataclass
class Progress:
    """How far one reading of the journal has come."""

    without_notes: set[str]
    """Provisional calls that had ended before the reading began, and that it has not found yet."""
    kept: list[str] = field(default_factory=list)
    """The keys that were read and not deleted."""
    last_call: str = ""
    is_at_end: bool = False
    has_loose_ends: bool = False
    """Whether a call is going on that the engine does not follow."""


class JournalReader:
    def __init__(self, router: Router, store: Store, pbx: Pbx) -> None:
        self._router = router
        self._store = store
        self._pbx = pbx
        self._live = router.engine.floor.calls
        self.trouble: str | None = None

    async def run(self) -> None:
        provisional, name = self._router.provisional, self._pbx.name
        wanted, is_done = provisional.journal_wanted[name], True
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(wanted.wait(), TRIM_EVERY if is_done else LOOK_AGAIN_AFTER)
            if is_done and not wanted.is_set() and not provisional.ended[name]:
                continue
            wanted.clear()
            provisional.ended[name], is_done = 0, False
            if (session := self._pbx.bridge.session) and not self._store.is_failing:
                with suppress(HungUp, LinkError, StoreError, TimeoutError):
                    is_done = await self._read_journal(session.link)
            await asyncio.sleep(BETWEEN_READINGS)

    async def _read_journal(self, link: Link) -> bool:
        """Returns whether every call that the engine does not follow is now complete."""
        self._router.spread_news()
        progress = Progress(without_notes=self._router.provisional.ended_on(self._pbx.name))
        try:
            while not progress.is_at_end:
                async with self._pbx.journal_line.open(link) as journal:
                    await self._read_page(journal, progress)
        except Refused as refusal:
            # After a shutdown, the journal will still be there. The dialplan of version 0.1.0 keeps none to wait for.
            if SHUTTING_DOWN in str(refusal):
                raise
        if progress.without_notes:
            await complete(self._router, self._store, dict.fromkeys(progress.without_notes))
        return not progress.has_loose_ends

    async def _read_page(self, journal: Journal, progress: Progress) -> None:
        ahead = self._router.now() - journal.opened_at
        keys, is_last_page = await journal.keys(offset=sum(len(key) + 1 for key in progress.kept))
        # New notes can push keys that we have already read onto this page.
        calls = {call: list(own) for call, own in groupby(keys, call_of) if call > progress.last_call}
        if not is_last_page and len(calls) > 1:
            calls.popitem()  # The page's last call may have more notes on the next page.
        texts = await journal.read([key for own in calls.values() for key in own])
        entries = [
            await self._entry(journal, {key: texts.get(key, "") for key in own}, ahead) for own in calls.values()
        ]
        readable = {entry.notes.latest.claim.call: entry for entry in entries if entry.notes}
        unfinished = readable.keys() - await self._complete(readable)
        staying = {key for name in unfinished for key in readable[name].keys}
        await journal.delete([key for entry in entries for key in entry.keys if key not in staying])

        progress.kept += staying
        progress.without_notes -= readable.keys()
        progress.has_loose_ends |= not unfinished <= self._live.keys()
        progress.last_call = max(calls, default=progress.last_call)
        progress.is_at_end = is_last_page or not calls
        if progress.is_at_end and await journal.recount(len(progress.kept)):
            log.warning(OVERFLOWED, pbx=self._pbx.name)
            self.trouble = OVERFLOWED

    async def _entry(self, journal: Journal, texts: dict[str, str], ahead: float) -> Entry:
        notes = read_notes(texts, self._pbx.claims, ahead)
        if notes is None or notes.is_complete:
            return Entry(list(texts), notes)
        # A transfer may have moved the call to another channel since its last note. The AMI session knows of that.
        session, name = self._pbx.bridge.session, notes.latest.claim.call
        is_followed = name in self._live or (session and session.legs.has_call(name))
        if is_followed or any([await journal.has_channel(one) for one in notes.channels]):
            return Entry(list(texts), notes, is_over=False)
        # Asterisk was killed, or else the call has ended since its notes were listed.
        call = call_of(next(iter(texts)))
        texts |= await journal.read([f"{call}-{name}" for name in LAST_NOTES])
        return Entry(list(texts), read_notes(texts, self._pbx.claims, ahead))

    async def _complete(self, entries: Mapping[str, Entry]) -> set[str]:
        pasts = {name: entry.notes.past_call() for name, entry in entries.items() if entry.notes}
        for name, past in pasts.items():
            # After an attended transfer, a call's channel can stay in our Dial though its talk is over.
            was_answered = past.talk or past.picked_up_at
            if (
                was_answered
                and entries[name].is_over
                and name in self._live
                and self._live[name].state is CallState.AWAY
            ):
                self._router.tell(CallerLeft(name, Result.LOST))
        going_on = {name for name, entry in entries.items() if not entry.is_over}
        return await complete(self._router, self._store, pasts, going_on) if pasts else set()
