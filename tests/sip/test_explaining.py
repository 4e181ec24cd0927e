"""`why`, `next`, `simulate` and the preview, against what really happened."""

import json
import pickle
import signal
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

from callwheel.lab.processes import until
from engine.commands import Ring
from engine.core import Engine
from tests.sip.conftest import NUMBER
from tests.sip.test_sites import command


def make_it_yesterday(site):
    with closing(sqlite3.connect(site.stage.folder / "callwheel.db")) as store, store:
        for table, first in (("calls", "arrived_at"), ("offers", "offered_at")):
            times = (f"{at} = {at} - 86400" for at in (first, "answered_at", "ended_at"))
            store.execute(f"UPDATE {table} SET {', '.join(times)}")


async def test_next_foretells_and_why_tells_even_after_a_restart_and_another_file(start):
    site = await start("abcde", top={"reasons": {"1": "lunch"}})
    await site.do("1 short call to main; c is busy; d rejects calls")
    command(site, "agent", "off", "b", "--reason", "lunch")
    foretold = json.loads(command(site, "next", NUMBER, "--json"))
    assert next(iter(foretold.items())) == ("order", ["d", "e", "a"])
    await site.do("07700900123 dials; expect 07700900123 to talk to e; alice dials; expect alice to talk to a")
    await site.do("d is off; bob dials; expect bob to wait")
    assert "It would wait" in command(site, "next", "main")
    await site.do("07700900123 hangs up; expect bob to talk to e; everyone hangs up")
    call, waiter = await site.ended("07700900123"), await site.ended("bob")

    site.stage.rehearsal.data["groups"]["team"] = {"agents": ["e", "a"], "strategy": "in_order"}
    del site.stage.rehearsal.data["agents"]["b"]
    site.stage.write_site()
    await site.do("the router restarts")
    told = command(site, "why", "07700 900123")
    assert told == command(site, "why", call["uniqueid"])
    for sentence in (
        "+447700900123 called +442079460000, for the flow main.",
        "It rang d of team, because team is the first group that can take the call; d is the first free agent after",
        "the mark at a.",
        "Passed over: b OFF (lunch); c on another call.",
        "d refused the call",
        "e answered.",
        "The caller hung up on e",
    ):
        assert sentence in told
    assert told.count("Passed over") == 1
    assert "team had nobody free: a, e talking; b OFF (lunch); c on another call; d OFF." in command(
        site, "why", waiter["id"]
    )
    await site.stage.router.stop(signal.SIGTERM)
    account = json.loads(command(site, "why", "--agent", "b", "--since", "1h", "--json"))
    assert (account["offered"], account["passed_over"]) == (0, {"OFF (lunch)": 2})


async def test_a_run_replays_one_for_one_and_its_simulation_predicts_it(start):
    async def record(lab, _stack):
        lab.router.command = [sys.executable, str(Path(__file__).with_name("recording.py"))]

    site = await start("abcdefgh", prepare=record, group={"strategy": "random"}, service_level="1500ms")
    for habit in site.phones.habits.values():
        habit.talk = 1
    for burst in (12, 36, 24):
        calls = [site.phones.dial(NUMBER, f"07700900{serial:03}") for serial in range(burst)]
        for call in calls:
            await until(lambda call=call: call.ended, "the burst to be served", 60)
        await site.ended(calls[-1])
    await until(lambda: len(site.stage.history("SELECT 1 FROM calls WHERE result = 'answered'")) == 72, "the records")

    really = json.loads(command(site, "report", "--since", "1h", "--json"))["total"]["service_level"]
    simulated = json.loads(command(site, "simulate", "--since", "1h", "--json"))["outcomes"][0]["total"]
    assert 10 < really < 90
    assert simulated["service_level"]["mean"] == pytest.approx(really, abs=5)

    make_it_yesterday(site)
    site.stage.rehearsal.data["groups"]["team"]["agents"] = list("abcd")
    site.stage.write_site()
    said = command(site, "reload", "--dry-run")
    assert "groups.team.agents loses e, f, g, h" in said
    assert float(said.partition("Service level")[2].partition(" points")[0].split()[-1]) < -10
    assert (await site.stage.ask("status"))["groups"][0]["agents"] == 8

    rings = 0
    with (site.stage.folder / "tape").open("rb") as tape, suppress(EOFError):
        engine = Engine(*pickle.load(tape))
        while True:
            event, now, commands = pickle.load(tape)
            assert engine.handle(event, now) == commands
            rings += sum(isinstance(one, Ring) for one in commands)
    assert rings == len(site.phones.rings) == 72
