"""The reader of the journal against a scripted Asterisk, for what a real one does too rarely to be caught at."""

import asyncio
import re
import time
from contextlib import closing
from unittest.mock import Mock

import pytest
from sqlalchemy import select

import agi.journal
from agi.journal import Journal
from ami_bridge.link import Refused
from asterisk_conf.claim import ClaimReader, Party
from callwheel.config import load
from callwheel.lab.processes import until
from callwheel.recovery import reading
from callwheel.recovery.reading import JournalReader
from callwheel.routing.journal_line import JournalLine
from callwheel.routing.router import Router
from callwheel.store import tables
from callwheel.store.database import Database
from callwheel.store.store import Store
from engine.events import CallReturned
from engine.restoring import Saved
from engine.words import Result

SITE = """
pbx: {main: {secret: a-secret-of-some-length}}
agents: {a: {number: 101}}
groups: {team: {agents: [a]}}
flows: {main: {groups: team}}
"""
BEGAN = 1_700_000_000
NAME_IN_A_COMMAND = r"callwheel/journal/([^)]+)\)"


class Asterisk:
    """Stands in for a Pbx, its AMI link and the AGI session on which it offers its journal."""

    name = "main"
    closed = False

    def __init__(self):
        self.notes = {}
        self.refusals = []
        self.after_each_page = lambda: None
        self.claims = ClaimReader(self.name, lambda _text: None)
        self.journal_line = JournalLine()
        self.bridge = Mock(session=Mock(link=self))  # Its legs follow every call that has no last note.

    @staticmethod
    def claim_text(number):
        return f"@1.{number}~{BEGAN + number}.5~0~main@~~||0|"

    def claim(self, number):
        return self.claims.read(self.claim_text(number), Party.of(f"1.{number}", "1", "7", "Zoë"))

    def note(self, number, name, detail=""):
        entered = BEGAN + number
        about = f"{self.claim_text(number)},,main,,0,1.{number},1,7,Zoë"
        self.notes[f"{entered}.5.{number:03}-{name}"] = f"{entered + 4},{detail},{about}"

    async def ask(self, _action, **_headers):
        if self.refusals:
            raise Refused(f"Asterisk refused the AMI action Originate: {self.refusals.pop()}")
        self.headers = {"agi_arg_2": str(time.time())}
        self.journal_line.accept(Journal(self))

    def send(self, line, on_reply):
        on_reply(f"result=1 ({self._evaluate(line.decode())})")

    def _evaluate(self, line):
        if page := re.search(r"DB_KEYS\(.*\):(\d+):(\d+)", line):
            listed = ",".join(sorted(self.notes))[int(page[1]) :][: int(page[2])]
            self.after_each_page()
            return listed
        look_up = self.notes.pop if "DB_DELETE" in line else self.notes.get
        return "\t".join(look_up(key, "") for key in re.findall(NAME_IN_A_COMMAND, line))

    def close(self):
        pass


@pytest.fixture
def result_of(tmp_path):
    """Has the engine take a call for lost, and gives the result with which the reader then stores that call."""
    (path := tmp_path / "site.yaml").write_text(SITE)

    async def result_of(asterisk, number):
        claim = asterisk.claim(number)
        query = select(tables.calls.c.result).where(tables.calls.c.id == claim.call)
        with closing(Database(tmp_path / "callwheel.db")) as database:
            store = Store(database)
            router = Router(load(path), Saved(), store.keep)
            store.before_writing = router.spread_news
            router.tell(CallReturned(claim, Result.LOST))
            router.spread_news()

            async def stored():
                return await store.change(lambda connection: connection.scalar(query))

            reader = asyncio.create_task(JournalReader(router, store, asterisk).run())
            try:
                return await until(stored, "the call's result to be stored")
            finally:
                reader.cancel()
                await store.close()

    return result_of


async def test_a_note_that_is_written_between_two_pages_hides_no_later_page(result_of, monkeypatch):
    monkeypatch.setattr(agi.journal, "PAGE", 100)
    asterisk = Asterisk()
    asterisk.note(1, "wait")
    for number in range(2, 20):
        asterisk.note(number, "end", "abandoned~~0")
    # This key is shorter than the kept one that it pushes along, so the next page begins in the middle of a key.
    asterisk.after_each_page = lambda: asterisk.note(0, "end", "abandoned~~0")
    assert await result_of(asterisk, 19) == "abandoned"


async def test_a_pbx_that_is_shutting_down_is_asked_again(result_of, monkeypatch):
    monkeypatch.setattr(reading, "LOOK_AGAIN_AFTER", 0.01)
    asterisk = Asterisk()
    asterisk.note(1, "end", "abandoned~~0")
    asterisk.refusals = ["Asterisk is shutting down"]
    assert await result_of(asterisk, 1) == "abandoned"


async def test_a_call_does_not_wait_for_a_dialplan_that_keeps_no_journal(result_of):
    asterisk = Asterisk()
    asterisk.refusals = ["Extension does not exist."]
    assert await result_of(asterisk, 1) == "lost"
