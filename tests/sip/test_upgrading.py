"""The changelog's order of upgrading, with the released program itself. It is taken from the repository's history."""

import asyncio
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from callwheel.config.document import Document
from callwheel.lab.processes import until
from callwheel.lab.rehearsal import rehearse
from tests.cluster import Cluster
from tests.program.command import callwheel
from tests.released.make_stores import RELEASED
from tests.sip.conftest import NUMBER, Site

pytestmark = pytest.mark.thorough


AS_IF_REMOTE = """
import sys
sys.path.insert(0, {folder!r})
import agi.server, callwheel.cli, callwheel.config.pbx_site as site
Wiring = site.Wiring
site.Wiring = lambda *values: Wiring(*values[:6], True, *values[7:])
agi.server._is_loopback = lambda address: False
callwheel.cli.main()
"""
"""On another machine than the PBX, the released router wants a secret that only the released dialplan sends."""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The command that runs it."""
    folder = tmp_path_factory.mktemp("released")
    archive = subprocess.run(["git", "archive", RELEASED], cwd=Path(__file__).parents[2], capture_output=True)
    assert archive.returncode == 0, archive.stderr
    subprocess.run(["tar", "x"], cwd=folder, input=archive.stdout, check=True)
    return [sys.executable, "-c", AS_IF_REMOTE.format(folder=str(folder))]


def write_conf(program, lab):
    for name in lab.consoles:
        out = lab.folder / ("pbx" if name == "lab" else name) / "etc"
        words = ["asterisk-conf", "-c", lab.file, "--pbx", name, "--out", out]
        subprocess.run([*program, *words], check=True, capture_output=True)


def install(program, lab, routers):
    write_conf(program, lab)
    for router in routers:
        router.command = [*program, "serve"]


async def reload_pbxs(lab, what):
    for console in lab.consoles.values():
        await console.command(f"{what} reload")


class Traffic:
    """With one agent, one caller talks and two wait at every step."""

    def __init__(self, site):
        self.site, self.calls = site, []

    async def add_caller(self):
        self.calls.append(await self.site.stage.place(NUMBER, f"077009000{len(self.calls):02}"))

    async def begin(self):
        for _ in range(3):
            await self.add_caller()

    async def move_up(self):
        talking, following = self.calls[-3:-1]
        await until(lambda: self.site.talk_of(talking), "the first caller to be talking")
        assert not any(call.ended for call in self.calls[-3:])
        await talking.hang_up()
        await until(lambda: self.site.talk_of(following), "the next caller's turn", 30)
        await self.add_caller()
        assert not any(call.hunted for call in self.calls)

    async def check_history(self):
        agents = [(await self.site.ended(call))["agent"] for call in self.calls[:-3]]
        assert agents == ["a"] * len(agents)
        assert [len(call.rings) for call in self.calls[:-2]] == [1] * len(self.calls[:-2])


NEW = [sys.executable, "-m", "callwheel"]


async def test_one_pbx(start, released):
    async def as_released(lab, _stack):
        install(released, lab, [lab.router])

    site = await start("a", prepare=as_released)
    lab, traffic = site.stage, Traffic(site)
    await traffic.begin()

    await asyncio.to_thread(install, NEW, lab, [lab.router])
    await reload_pbxs(lab, "manager")
    await traffic.move_up()
    await lab.restart_router()
    await traffic.move_up()
    await traffic.move_up()
    await reload_pbxs(lab, "dialplan")
    for _ in range(3):
        await traffic.move_up()
    await traffic.check_history()
    assert (await lab.ask("status"))["warnings"] == []


async def test_a_cluster(tmp_path, postgres, released):
    data = {
        "agents": {"a": {"number": 101}},
        "groups": {"team": {"agents": ["a"]}},
        "flows": {"main": {"numbers": [NUMBER], "groups": ["team"]}},
    }
    (tmp_path / "own.yaml").write_text(json.dumps(data))
    lab = Cluster(rehearse(Document(tmp_path / "own.yaml")), tmp_path, postgres.new_database())
    install(released, lab, lab.routers)
    async with lab.running():
        traffic = Traffic(Site(lab))
        await traffic.begin()

        await asyncio.to_thread(install, NEW, lab, lab.routers)
        await reload_pbxs(lab, "manager")
        await lab.standby.stop(signal.SIGTERM)
        lab.standby.start()
        await until(lambda: lab.standby.said("standing by") == 2, "the new standby", 60)
        await lab.until_standing_by()
        assert "stands by" in (await asyncio.to_thread(callwheel, "status", "-c", lab.standby.file)).stdout
        await traffic.move_up()

        await lab.replace_leader(signal.SIGTERM)
        lab.standby.start()
        await traffic.move_up()
        await traffic.move_up()
        await lab.until_standing_by()
        await reload_pbxs(lab, "dialplan")
        for _ in range(3):
            await traffic.move_up()
        await traffic.check_history()
        assert (await lab.ask("status"))["warnings"] == []
    assert not any("Traceback" in router.log.read_text() for router in lab.routers)
