"""Every way in which a call can change hands, over SIP, judged by the phones. Queue() plays the same scripts."""

import os
from contextlib import suppress

import pytest

from callwheel.lab.processes import NotSeen, until
from tests.handovers.judge import Judge
from tests.handovers.table import TABLE
from tests.handovers.theatre import ROUTER_MODES, Theatre

ALWAYS = {("22", "one ring", "up"), ("22", "ring_all", "restarts")}
RUNS = [
    pytest.param(version, strategy, router, marks=() if (version, strategy, router) in ALWAYS else pytest.mark.thorough)
    for version in ("22", "16")
    for strategy in ("one ring", "ring_all")
    for router in ROUTER_MODES
    if (strategy, router) != ("ring_all", "returns")  # The fallback rings one agent at a time.
]


@pytest.mark.parametrize(("version", "strategy", "router"), RUNS)
async def test_the_records_agree_with_the_phones(tmp_path, version, strategy, router):
    """HANDOVERS=words plays only the rows that have those words in their name."""
    rows = [row for row in TABLE if os.environ.get("HANDOVERS", "") in row.name]
    faults = []

    async def all_agree():
        states = await theatre.lab.states(theatre.lab.rehearsal.agents)
        faults[:] = Judge(theatre).faults(states)
        return not faults

    async with Theatre(tmp_path, version, rows, strategy == "ring_all", router).open() as theatre:
        await theatre.play()
        with suppress(NotSeen):
            await until(all_agree, "the records to be complete")
    assert not faults, "\n".join(["", *faults])
    assert "Traceback" not in theatre.lab.router.log.read_text()
