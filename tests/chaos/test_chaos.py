"""The short form of `make chaos`."""

import pytest

from tests.chaos.storm import FAULTS, Storm


async def test_no_fault_drops_a_call_rings_twice_holds_an_agent_or_loses_a_switch(tmp_path):
    storm = await Storm(tmp_path, calls=1000, seed=1, calm=0.5).run()
    assert {check: some for check, some in storm.complaints.items() if some} == {}
    assert all(storm.tally[kind] for kind in (*FAULTS, "hunted"))
    assert storm.tally["talked"] + storm.tally["lost with Asterisk"] == 1000


@pytest.mark.parametrize(
    ("check", "faults"), [("dropped", ["cut"]), ("double", ["reload"]), ("held", ["reload"]), ("switch", ["kill"] * 3)]
)
async def test_each_check_fails_when_the_product_is_broken_for_it(tmp_path, check, faults):
    calls = 200 if faults == ["reload"] else 3000  # These must last until the fault; a complaint ends them.
    storm = await Storm(tmp_path, calls=calls, seed=1, faults=faults, sabotage=check, calm=0.5).run()
    assert storm.complaints[check]
