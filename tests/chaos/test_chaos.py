"""The short form of `make chaos`. test_judge.py shows that the checks of the records can fail."""

import pytest

from tests.chaos.faults import Faults
from tests.chaos.storm import Storm
from tests.chaos.traffic import KINDS


async def test_every_kind_of_call_is_connected_and_truly_recorded_through_every_fault(tmp_path):
    storm = await Storm(tmp_path, calls=1000, seed=1, calm=0.5).run()
    assert {check: some for check, some in storm.complaints.items() if some} == {}
    assert set(storm.fault_tally) == set(Faults.ALL)
    assert set(storm.traffic.tally) == set(KINDS)
    assert storm.traffic.hunted
    assert len(storm.traffic.customers) == 1000


@pytest.mark.parametrize(
    ("check", "faults"), [("dropped", ["cut"]), ("double", ["reload"]), ("held", ["reload"]), ("switch", ["kill"] * 3)]
)
async def test_each_check_fails_when_the_product_is_broken_for_it(tmp_path, check, faults):
    calls = 200 if faults == ["reload"] else 3000  # These must last until the fault; a complaint ends them.
    storm = await Storm(tmp_path, calls=calls, seed=1, faults=faults, sabotage=check, calm=0.5).run()
    assert storm.complaints[check]
    assert not storm.complaints["raised"]
