from pathlib import Path

import pytest

from callwheel.lab import scenario
from callwheel.lab.install import find
from callwheel.lab.lab import Lab

EXAMPLES = sorted((Path(__file__).parents[2] / "examples/routing").glob("*.yaml"))
BASIC = ("03", "06", "08", "11", "20")


@pytest.mark.parametrize(
    ("version", "path"),
    [("22", path) for path in EXAMPLES] + [("16", path) for path in EXAMPLES if path.name[:2] in BASIC],
    ids=lambda value: getattr(value, "stem", value),
)
async def test_example(version, path, tmp_path):
    script = scenario.read(path, default_site=None)
    passed = []
    async with Lab(script.rehearsal, find(version), tmp_path).running() as lab:
        await script.play(lab, passed.append)
    assert passed == script.steps


def test_every_row_has_a_scenario_but_the_one_that_needs_the_hour_to_turn():
    assert [int(path.name[:2]) for path in EXAMPLES] == [row for row in range(1, 21) if row != 17]
