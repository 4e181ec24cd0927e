"""A short day at a site, which leaves rows in every table. make_stores.py runs this, and its imports are then those
of the released commit."""

import asyncio
import json
import runpy
import signal
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from callwheel.access.scope import Role, Who
from callwheel.cli.offline import Offline
from callwheel.cluster.errands import Sender
from callwheel.config.document import Document
from callwheel.lab.install import find
from callwheel.lab.lab import Lab
from callwheel.lab.layout import Layout
from callwheel.lab.processes import until
from callwheel.lab.rehearsal import rehearse
from callwheel.store import tables
from callwheel.store.formats import FORMATS
from callwheel.store.place import Postgres
from tests.postgres import Server
from tests.sip.conftest import NUMBER, Site

HERE = Path(__file__).parent
FakeClock = runpy.run_path(str(HERE.parent / "faketime.py"))["FakeClock"]

HOUR = 3600
SECOND_NUMBER = "02079460001"
PIN, PASSWORD = "4321", "correct horse battery"
CALLBACK = {"route": "PJSIP/{number}@trunk", "expires": "7d"}
SITE = {
    "country": "GB",
    "timezone": "UTC",
    "desks": ["201", "202"],
    "schedules": {"office": {"weekly": {"mon-fri": "09:00-17:00"}}},
    "agents": {
        "a": {"number": 101, "name": "Desk é"},
        "b": {"number": 102},
        "c": {"number": 103, "wrapup": "1s"},
        "hot": {"number": 104, "hotdesk": True},
    },
    "groups": {"team": {"agents": ["a", "b"]}, "experts": {"agents": ["c"]}, "spare": {"agents": ["b", "hot"]}},
    "flows": {
        "main": {"numbers": [NUMBER], "groups": ["team"], "sticky": "30d", "sticky_outgoing": True, "ring": "1s"},
        "second": {"numbers": [SECOND_NUMBER], "groups": ["experts"], "callback": CALLBACK},
        "shop": {"groups": ["spare"], "hours": "office"},
    },
}
OUTGOING = "[phones](+)\nexten => _9X.,1,Dial(PJSIP/${EXTEN:1}@trunk)\n"


async def first_hour(site):
    """Returns an API token."""
    lab = site.stage
    await lab.ask("add_user", name="boss", role="admin", groups=[], agent=None, password=PASSWORD)
    await lab.ask("add_user", name="lead", role="supervisor", groups=["team"], agent="a", password=None)
    await lab.ask("set_pin", agent="hot", pin=PIN)
    await lab.ask("override", schedule="office", is_open=False)
    await site.do("hot logs in at 201; b is OFF in spare")
    for step in (
        "07700900001 dials; expect 07700900001 to talk to a; wait 1s; 07700900001 hangs up",
        "b does not answer; 07700900002 dials; expect 07700900002 to talk to a; a hangs up; b answers",
        f"07700900003 dials {SECOND_NUMBER}; expect 07700900003 to talk to c",
        f"07700900004 dials {SECOND_NUMBER}; expect 07700900004 to wait; wait 1s; 07700900004 hangs up",
        "07700900003 hangs up; expect c to be free",
        "07700900005 dials shop; expect 07700900005 to get closed",
    ):
        await site.do(step)
    outgoing = site.phones.dial("907700900006", agent="b")
    await until(lambda: lab.history("SELECT 1 FROM contacts"), "the outgoing call")
    await outgoing.hang_up()
    await lab.ask("switch", agent="c", on=False, reason="lunch")
    return await lab.ask("add_token", user="boss", label="wallboard")


async def second_hour(site):
    """It leaves a callback pending and a talk open."""
    lab, played = site.stage, await site.listen()
    await until(lambda: lab.history("SELECT 1 FROM call_hours"), "the first hour's sums")
    await site.do(f"02079460123 dials {SECOND_NUMBER}; 02079460123 presses 1")
    await until(played, "the prompt")
    site.call_of("02079460123").press("1")
    await until(lambda: site.call_of("02079460123").ended, "the goodbye", 30)
    await site.do("07700900001 dials; expect 07700900001 to talk to a; expect a to be talking")
    await lab.ask("flush")


def as_users_saw_it(lab, began, now):
    since, until = (datetime.fromtimestamp(at - at % HOUR, UTC).strftime("%Y-%m-%dT%H:%M") for at in (began, now))
    period = {"since": since, "until": until}
    ended = [row["id"] for row in lab.history("SELECT id FROM calls WHERE result IS NOT NULL ORDER BY arrived_at")]
    questions = [
        *((name, {}) for name in ("list_calls", "list_sticky", "list_audit")),
        *(("report_calls", period | {"by": by}) for by in ("flow", "group")),
        *((name, period) for name in ("report_agents", "report_unreached")),
        ("why_agent", period | {"agent": "b"}),
        *((name, {"call": call}) for call in ended[:4] for name in ("get_call", "why_call")),
        *((name, {}) for name in ("list_users", "list_tokens")),
    ]
    answers = []
    for name, arguments in questions:
        offline = Offline(lab.file)
        offline.now = lambda: now
        answers.append([name, arguments, offline.ask(name, arguments)])
    return answers


def dump(lab):
    if not lab.layout.store:
        with closing(sqlite3.connect(lab.folder / "callwheel.db")) as store:
            return list(store.iterdump())
    text = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", lab.layout.store], text=True)
    return [line for line in text.splitlines() if line and not line.startswith(("--", "\\", "SET ", "SELECT "))]


async def make(name, folder, store):
    (folder / "own.yaml").write_text(json.dumps(SITE))
    lab = Lab(rehearse(Document(folder / "own.yaml")), find("22"), folder, replace(Layout.on_loopback(), store=store))
    lab.add_to_pbx({"extensions.conf": OUTGOING})
    clock = FakeClock(folder)
    clock.control(lab.router)
    began = clock.now()
    async with lab.running():
        site = Site(lab)
        token = await first_hour(site)
        await lab.router.stop(signal.SIGTERM)
        clock.set(HOUR)
        await lab.start_router()
        await second_hour(site)
        await lab.router.stop(signal.SIGKILL)
    stopped = clock.now()
    if store:  # What a standby leaves when it dies while it asks the leader. SQLite has no standbys.
        asking = asyncio.create_task(Sender(Postgres(store)).ask(Who("boss", Role.ADMIN), "status", {}))
        await until(lambda: lab.history("SELECT 1 FROM errands"), "the errand")
        asking.cancel()
    empty = [table for table in tables.metadata.tables if not lab.history(f"SELECT 1 FROM {table}")]
    assert empty == ([] if store else ["errands"]), empty
    (HERE / f"{name}.sql").write_text("\n".join(dump(lab)) + "\n")
    asked_at = stopped + HOUR
    facts = {"site": SITE, "pin": PIN, "password": PASSWORD, "token": token, "asked_at": asked_at}
    facts["answers"] = await asyncio.to_thread(as_users_saw_it, lab, began, asked_at)
    (HERE / f"{name}.json").write_text(json.dumps(facts, ensure_ascii=False) + "\n")


async def main():
    assert FORMATS == ("first",), "run make_stores.py, which runs this with the released commit"
    server = Server()
    try:
        for name, store in (("sqlite", None), ("postgres", server.new_database())):
            with tempfile.TemporaryDirectory() as folder:
                await make(name, Path(folder), store)
    finally:
        server.remove()


if __name__ == "__main__":
    asyncio.run(main())
