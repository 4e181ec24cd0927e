"""`callwheel lab` on an admin's own file and scenarios."""

import re
import signal
import socket
import sys
from pathlib import Path

import pytest

from callwheel.config import schema
from callwheel.lab import rehearsal
from callwheel.lab.asterisk import prepare
from callwheel.lab.install import find
from callwheel.lab.layout import Layout, Node
from callwheel.lab.parts import asterisk_files
from callwheel.lab.phones import Phones
from callwheel.lab.processes import Child, until
from callwheel.lab.steps import SENTENCES
from tests.program.command import callwheel
from tests.program.test_commands import processes_in

DOCS = (Path(__file__).parents[2] / "docs/lab.md").read_text()

OWN = """\
country: GB
store: real.db
listen: {agi: "%(address)s", http: "%(address)s"}
routers: ["%(address)s"]
pbx:
  real: {ami: "%(address)s", secret: "${NOT_SET_IN_THE_LAB}"}
agents:
  a: {number: 101}
  b: {number: 102, dial: Local/102@from-internal/n, state: "hint:102@ext-local"}
  mobile: {number: 07700900123, dial: "PJSIP/trunk/sip:07700900123@%(address)s"}
groups:
  sales: {agents: [a, b]}
  field: {agents: [mobile]}
flows:
  main: {numbers: [02079460000, +44 20 7946 0001], groups: [sales], ring: 2s}
  by-name: {groups: [field]}
"""


@pytest.fixture
def own(tmp_path):
    """Every address in the file is that of a socket which nothing may touch."""
    address = Layout.on_loopback().agi
    with socket.create_server(address) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(address)
        (tmp_path / "my.yaml").write_text(OWN % {"address": address})
        yield tmp_path / "my.yaml"
        for trap, look in ((tcp, tcp.accept), (udp, lambda: udp.recv(1))):
            trap.setblocking(False)
            with pytest.raises(BlockingIOError):
                look()
    assert not (tmp_path / "real.db").exists()


def test_each_agent_gets_a_phone_and_each_number_a_call(own):
    done = callwheel("lab", "-c", own, "--calls", "3")
    assert done.returncode == 0, done.stderr
    for number, agent in (("+442079460000", "a"), ("+442079460001", "b"), ("by-name", "mobile")):
        assert f"{number}  talks to {agent}" in done.stdout


def test_mistakes_are_told_by_the_lines_of_the_admins_file(own):
    own.write_text(own.read_text().replace("2s", "2"))
    assert callwheel("lab", "-c", own).stderr.startswith(f"{own}:15: flows.main.ring: 2 has no unit")


def test_every_key_of_the_file_is_either_known_to_be_harmless_or_replaced():
    assert set(schema.File.model_fields) == rehearsal.KEPT | rehearsal.REPLACED | set(rehearsal.KEPT_OF)
    assert set(schema.Agent.model_fields) - rehearsal.KEPT_OF["agents"] == {"dial", "state", "confirm", "pbx"}
    assert set(schema.Group.model_fields) == rehearsal.KEPT_OF["groups"]
    assert set(schema.Flow.model_fields) - rehearsal.KEPT_OF["flows"] == {"on_connect", "mobile_caller_id"}


def play(own, *steps):
    (own.parent / "story.yaml").write_text("steps:\n" + "".join(f"  - {step}\n" for step in steps))
    return callwheel("lab", "--scenario", "story.yaml", "-c", own.name, cwd=own.parent)


@pytest.mark.parametrize(
    ("expectation", "why"),
    [
        (
            "expect a to ring",
            "b rang instead of a: sales is the first group that can take the call; b is the lowest free agent",
        ),
        ("expect alice to talk to a", "alice talked to b"),
        pytest.param("expect alice to get full", "alice talked to b", marks=pytest.mark.thorough),
        pytest.param("expect alice to wait", "alice talked to b", marks=pytest.mark.thorough),
        ("expect nobody to ring", "b rang"),
        pytest.param("expect b, a to ring", "no call is left for a to ring", marks=pytest.mark.thorough),
        pytest.param("2 short calls to 02079460999", "a call got unknown_number", marks=pytest.mark.thorough),
        pytest.param("a dials *99", "*99 is not a feature code", marks=pytest.mark.thorough),
        pytest.param("expect 1 waiting within 1s", "0 are waiting", marks=pytest.mark.thorough),
        ("expect 1 waiting", "0 are waiting"),
        ("expect 2 calls for sales", "sales has had 1 this hour"),
        ("expect the mark at a", "the mark is at b"),
        ("expect b to be free within 1s", "waited 1s in vain for b to be free, but b is talking"),
    ],
)
def test_a_failed_step_is_named_with_the_reason(own, expectation, why):
    done = play(own, "a is OFF", "alice dials 020 7946 0000", expectation, "a is ON")
    assert done.returncode == 1
    assert done.stderr.startswith(f"story.yaml:4: step 3 failed: {expectation}\n  {why}")
    assert "ok  a is ON" not in done.stdout


def test_within_watches_for_the_whole_time(own):
    done = play(own, "a does not answer", "alice dials main", "expect a to ring", "expect nobody to ring within 9s")
    assert done.stderr.endswith("b rang\n")


def test_a_mobile_that_is_busy_or_out_of_reach_refuses_its_ring(own):
    steps = ["mobile is unplugged", "alice calls by-name", "expect mobile to be cooldown", "expect alice to wait"]
    assert play(own, *steps).returncode == 0


def test_a_scenarios_mistakes_are_all_listed_before_any_call(own):
    done = play(own, "A is OFF", "expect a to rign", "expect alice to get ful", "wait 5")
    assert (done.returncode, done.stdout) == (1, "")
    assert [line.partition(": ")[2][:42] for line in done.stderr.splitlines()] == [
        "there is no agent A; did you mean a?",
        "'expect a to rign' is not a step; the near",
        "there is no result ful; did you mean full?",
        "5 has no unit: write 5s for seconds, or 5m",
    ]


def test_the_docs_list_every_step_and_their_example_passes(tmp_path):
    assert [sentence.wording for sentence in SENTENCES if f"`{sentence.wording}`" not in DOCS] == []
    callwheel("init", cwd=tmp_path)
    file = tmp_path / "callwheel.yaml"
    file.write_text(file.read_text().replace("ring: 20s", "ring: 1s"))
    (tmp_path / "story.yaml").write_text(re.search(r"```yaml\n(.*?)```", DOCS, re.DOTALL)[1])
    done = callwheel("lab", "--scenario", "story.yaml", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")


async def test_a_softphone_can_be_an_agent_and_a_caller_and_ctrl_c_ends_the_lab(tmp_path):
    """The softphone is another Asterisk, set up from nothing but what the lab printed."""
    words = ["lab", "--demo", "--calls", "0", "--softphone", "desk1", "--softphone", "caller"]
    lab = Child(
        "the lab", ["env", f"TMPDIR={tmp_path}", sys.executable, "-u", "-m", "callwheel", *words], tmp_path / "lab.log"
    )
    lab.start()
    softphone = None
    try:
        await until(lambda: lab.check_alive() or "Placing" in lab.log.read_text(), "the lab", 60)
        printed = re.findall(r"server (\S+):(\d+) \(UDP\), user (\S+), password (\S+)", lab.log.read_text())
        host, port = printed[0][:2]
        own = Layout.on_loopback()
        layout = Layout(Node(host, int(port), 0, (0, 0)), own.phones, own.agi, own.http)
        files = asterisk_files("phones", find("22"), layout, ["101", "caller"])
        for _, _, user, password in printed:
            files["pjsip.conf"] = files["pjsip.conf"].replace(layout.password(user), password)
        softphone = prepare("the softphone", find("22"), tmp_path / "softphone", files)
        softphone.start()
        phones = Phones(layout, {"desk1": "101", "caller": "caller"})
        await phones.console.connect()

        async def registered():
            return (await phones.console.command("pjsip show registrations")).count(" Registered ") == 2

        await until(registered, "both accounts to register")
        call = phones.dial("02079460000", agent="caller")
        await until(lambda: call.answered, "the call to be answered")
        assert [ring.agent for ring in phones.rings] == ["desk1"]
        await call.hang_up()
        await until(lambda: "talks to desk1" in lab.log.read_text(), "the lab to tell of it")
        phones.console.close()
    finally:
        if softphone:
            await softphone.stop()
        status = await lab.stop(signal.SIGINT)
    assert status == 0
    assert re.search(r"desk1 +ON +1 +1 +100%", lab.log.read_text())
    assert processes_in(tmp_path) == []
