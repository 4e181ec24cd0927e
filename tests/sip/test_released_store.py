"""A new router carries on from a store that the released commit wrote."""

import json
import time
from dataclasses import replace
from pathlib import Path

import aiohttp

from callwheel.config.document import Document
from callwheel.lab.install import find
from callwheel.lab.lab import Lab
from callwheel.lab.layout import Layout
from callwheel.lab.processes import until
from callwheel.lab.rehearsal import rehearse
from tests.faketime import FakeClock
from tests.released import stores
from tests.sip.conftest import Site
from tests.sip.test_sites import answer_prompts


async def test_switches_logins_secrets_sticky_pairs_and_a_callback_outlast_the_upgrade(tmp_path, store):
    on_sqlite = isinstance(store, Path)
    facts = stores.load(tmp_path / "callwheel.db" if on_sqlite else store)
    (tmp_path / "own.yaml").write_text(json.dumps(facts["site"]))
    layout = replace(Layout.on_loopback(), store=None if on_sqlite else store.url)
    lab = Lab(rehearse(Document(tmp_path / "own.yaml")), find("22"), tmp_path, layout)
    clock = FakeClock(tmp_path)
    clock.set(facts["asked_at"] - time.time())  # Or the callback and the sticky pairs would have expired.
    clock.control(lab.router)
    async with lab.running():
        site = Site(lab)
        agents = {agent["id"]: agent for agent in (await lab.ask("status"))["agents"]}
        assert (agents["c"]["state"], agents["c"]["reason"], agents["hot"]["desk"]) == ("off", "lunch", "201")
        assert [tuple(row) for row in lab.history("SELECT agent, is_on FROM memberships")] == [("b", False)]

        await lab.ask("switch", agent="c", on=True)
        await until(lambda: site.phones.lines_of("02079460123"), "the customer to be called back", 30)
        await until(lambda: site.line("02079460123").answered, "the customer to answer")
        await site.line("02079460123").hang_up()
        await lab.until_state("c", "free")

        await site.do("alice dials shop; expect alice to get closed")

        # It is the turn of b, so only a sticky pair gives the first call to a.
        await site.do("07700900002 dials; expect 07700900002 to talk to a; everyone hangs up")
        await site.do("07700900006 dials; expect 07700900006 to talk to b; everyone hangs up")
        await lab.ask("flush")
        assert (
            "talked to this caller last" in lab.history("SELECT reason FROM offers ORDER BY offered_at")[-1]["reason"]
        )
        await until(lambda: not lab.history("SELECT 1 FROM calls WHERE result IS NULL"), "the old talk to end")

        async with aiohttp.ClientSession(f"http://{layout.http}") as web:
            by_token = await web.get("/api/v1/me", headers={"Authorization": f"Bearer {facts['token']}"})
            by_password = await web.post("/login", json={"name": "boss", "password": facts["password"]})
            assert (by_token.status, by_password.ok) == (200, True)

        played = await site.listen()
        call = site.phones.dial("*66", agent="desk 202")
        await answer_prompts(call, lambda: played("202"), ("agent-user", "104#"), ("agent-pass", f"{facts['pin']}#"))
        await until(lambda: "agent-loginok" in played("202"), "the PIN to be accepted")
    assert "Traceback" not in lab.router.log.read_text()
