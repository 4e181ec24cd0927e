"""Each test gets a real Asterisk of its own, a router and phones. A missing Asterisk fails the test."""

import json
import re
from contextlib import AsyncExitStack

import pytest

from callwheel.config.document import Document
from callwheel.lab import transfers
from callwheel.lab.install import find
from callwheel.lab.lab import Lab
from callwheel.lab.play import Play
from callwheel.lab.processes import until
from callwheel.lab.rehearsal import rehearse
from callwheel.lab.scenario import play_step, read_step

NUMBER = "02079460000"
always_on_both = pytest.mark.parametrize("version", ["22", "16"])
on_both = pytest.mark.parametrize("version", ["22", pytest.param("16", marks=pytest.mark.thorough)])


class Site(Play):
    async def do(self, script):
        """Steps of a scenario, with `;` between them. `dials` alone dials the main flow."""
        for text in map(str.strip, script.split(";")):
            await play_step(
                self, read_step(f"{text} {NUMBER}" if text.endswith("dials") else text, self.stage.rehearsal)
            )

    async def ended(self, caller):
        """The call's row in the history."""
        call = self.call_of(caller) if isinstance(caller, str) else caller
        query = "SELECT * FROM calls WHERE caller_name = ? AND result IS NOT NULL"
        return (await until(lambda: self.stage.history(query, call.id), "the call's record"))[0]

    async def outcomes(self, caller):
        query = "SELECT agent, outcome FROM offers WHERE call = ? ORDER BY ring"
        return [tuple(row) for row in self.stage.history(query, (await self.ended(caller))["id"])]

    async def transfer_attended(self, first, number):
        consultation = transfers.consult(first, number)
        await until(lambda: consultation.answered, "the consultation to be answered")
        await transfers.complete(first, consultation)

    def queue_log(self):
        lines = (self.stage.folder / "pbx/log/queue_log").read_text().splitlines()
        return [line.split("|")[1:] for line in lines if "|QUEUESTART|" not in line and "|CONFIGRELOAD|" not in line]

    async def listen(self):
        """Returns a function that lists the sounds played so far, by the name of the channel."""
        log = self.stage.folder / "pbx/log/heard"
        await self.stage.console.command("logger add channel heard verbose(3)")
        await self.stage.console.command("core set verbose 3")
        return lambda channel="trunk": re.findall(rf"<PJSIP/{channel}-\w+> Playing '([^'.]+)", log.read_text())

    def sticky(self):
        return [row["agent"] for row in self.stage.history("SELECT agent FROM sticky")]

    def line(self, agent):
        [line] = self.phones.lines_of(agent)
        return line


@pytest.fixture
def version():
    return "22"


@pytest.fixture
async def start(tmp_path, version):
    """Agents a, b and c are 101 to 103, in one group of one flow, unless the test says otherwise."""
    async with AsyncExitStack() as stack:

        async def start(names="abc", *, agents=None, dialplan="", pjsip="", top=None, prepare=None, group=None, **flow):
            data = {
                "country": "GB",
                "agents": {
                    name: {"number": 101 + index} | (agents or {}).get(name, {}) for index, name in enumerate(names)
                },
                "groups": {"team": {"agents": list(names)} | (group or {})},
                "flows": {"main": {"numbers": [NUMBER], "groups": ["team"]} | flow},
            }
            (tmp_path / "own.yaml").write_text(json.dumps(data | (top or {})))
            lab = Lab(rehearse(Document(tmp_path / "own.yaml")), find(version), tmp_path)
            lab.add_to_pbx({"extensions.conf": dialplan, "pjsip.conf": pjsip})
            if prepare:
                await prepare(lab, stack)
            return Site(await stack.enter_async_context(lab.running()))

        yield start
    log = tmp_path / "router.log"
    assert not log.exists() or "Traceback" not in log.read_text()
