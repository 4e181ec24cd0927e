"""`callwheel import-queues`."""

import re
from pathlib import Path

import pytest
import yaml

from callwheel.config import load
from callwheel.importing import import_queues
from callwheel.lab.install import unpack
from callwheel.problem import Problem
from engine.plan import NEVER

GUIDE = (Path(__file__).parents[2] / "docs/moving.md").read_text()
SETTING = re.compile(r"^;\s?([a-z_-]+)\s*=>? ?(\S.*)?$", re.MULTILINE)


@pytest.fixture
def imported(tmp_path):
    """Returns the text, the plain data and the checked site."""

    def imported(queues, **files):
        for name, content in {"queues_conf": queues, **files}.items():
            (tmp_path / name.replace("_", ".")).write_bytes(content if isinstance(content, bytes) else content.encode())
        text = import_queues(tmp_path / "queues.conf", None, tmp_path / "shown" if "shown" in files else None)
        (tmp_path / "out.yaml").write_text(text)
        return text, yaml.load(text, yaml.BaseLoader), load(tmp_path / "out.yaml")

    return imported


@pytest.mark.parametrize("version", ["22", "16"])
def test_asterisks_own_sample_imports_and_the_guide_has_each_of_its_options(imported, version):
    sample = (unpack(version) / "etc/asterisk/queues.conf").read_text()
    options = {match[1] for match in SETTING.finditer(sample)}
    text, data, site = imported(SETTING.sub(lambda line: line[0][1:], sample).replace(";[markq]", "[markq]"))
    assert len(options) > 50
    assert {option for option in options if f"`{option}`" not in GUIDE} == set()
    assert (site.plan.groups["markq"].strategy, data["flows"]["markq"]["whisper"]) == ("ring_all", "queue-markq")
    assert (len(site.plan.agents) >= 7, data["flows"]["markq"]["service_level"]) == (True, "60s")
    assert "nothing like it" not in text


def test_app_queues_own_defaults_are_written_out(imported):
    _, data, site = imported("[q]\nmember => PJSIP/0101\nmember => PJSIP/07700900123@trunk\n")
    flow = site.plan.flows["q"]
    assert (flow.ring, flow.cooldown, flow.waiting, flow.max_wait, flow.unstaffed_wait) == (15, 5, NEVER, NEVER, NEVER)
    assert data["agents"]["0101"] == {"number": "0101"}
    assert not site.pbx().targets["07700900123"].confirm


def test_includes_templates_additions_and_comments(imported):
    queues = """
;-- [gone]
member = PJSIP/9 --;
[base](!)
strategy = leastrecent ; for now
timeout = 30
[sales](base)
timeout => 10
#include "more.conf"
#tryinclude absent.conf
#exec /bin/members
[sales](+)
member = PJSIP/102,,"A\\; B"
"""
    text, data, _ = imported(queues, more_conf="member = PJSIP/101\n[Second line](base)\n")
    assert data["groups"] == {
        "sales": {"strategy": "longest_idle", "agents": ["101", "102"]},
        "Second-line": {"strategy": "longest_idle", "agents": []},
    }
    assert [flow["ring"] for flow in data["flows"].values()] == ["10s", "30s"]
    assert data["agents"]["102"]["name"] == "A; B"
    assert "#exec was not run" in text
    assert "# This is [Second line]" in text


def test_penalties_become_tiers_that_join_as_the_rule_says(imported):
    queues = "[q]\ndefaultrule = slow\nmember = PJSIP/1,1\nmember = PJSIP/2,3\nmember = PJSIP/3,10\n"
    text, _, site = imported(queues, queuerules_conf="[slow]\npenaltychange => 30,+2\npenaltychange => 60,10,5\n")
    assert site.plan.groups["q"].tiers == {1: 0, 2: 30, 3: 60}
    assert "sets a least or raised penalty at 60s" in text


def test_dynamic_members_come_from_saved_queue_show_output(imported):
    shown = """\
q has 0 calls (max unlimited) in 'ringall' strategy (0s holdtime, 0s talktime), W:0, C:0, A:0, SL:0.0% within 0s
   Members: \n\
      PJSIP/101 (ringinuse enabled)\x1b[0m (\x1b[1;32;40mNot in use\x1b[0m) has taken no calls yet
      PJSIP/102 with penalty 2 (ringinuse enabled)\x1b[1;36;40m (dynamic)\x1b[0m (Not in use) has taken no calls yet
      Desk (3) (Local/103@from-queue/n from hint:103@ext-local) (ringinuse disabled) (dynamic) (paused was 3 secs ago)
   No Callers
"""
    text, data, _ = imported("[q]\nmember = PJSIP/101\n", shown=shown)
    assert data["groups"]["q"]["agents"] == ["101", {"agent": "102", "tier": "2"}, "103"]
    assert data["agents"]["103"] == {
        "number": "103",
        "name": "Desk (3)",
        "dial": "Local/103@from-queue/n",
        "state": "hint:103@ext-local",
    }
    assert "callwheel agent off 103" in text


@pytest.mark.parametrize(
    "line",
    [
        "timeout = soon",
        "made-up = 1",
        "strategy = best",
        "context = keys",
        "announce = ${X}",
        "member = nothing",
        "words",
    ],
)
def test_nothing_is_dropped_silently(imported, line):
    text, _, _ = imported(f"[q]\n{line}\n")
    assert any(line.split()[-1] in comment for comment in re.findall("# .*", text))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_stay_text_in_any_encoding(imported, encoding):
    name = "Zoë: {é} #1 [*x] 'no'"
    assert imported(f"[q]\r\nmember = PJSIP/1,,{name}\r\n".encode(encoding))[2].names["1"] == name


@pytest.mark.parametrize(
    ("queues", "said"),
    [
        ("[general]\n", "there is no queue"),
        ("[q]\n#include gone.conf", "queues.conf:2: gone.conf does not exist"),
        ("[q]\n#include queues.conf", "does one include itself"),
        ("[q](base)", "queues.conf:1: there is no earlier section base"),
        ("agents: {}", "before any"),
    ],
)
def test_what_cannot_be_imported_is_named(imported, queues, said):
    with pytest.raises(Problem, match=said):
        imported(queues)


def test_one_phone_is_one_agent_and_the_first_strategy_counts(imported):
    text, data, _ = imported(
        "[one]\nstrategy=linear\nreportholdtime=no\nannounce-frequency=30\nannounce-position=off\n"
        'member=Local/102@from-queue/n,0,"Sales, upstairs",hint:102@ext-local\n'
        "[one](+)\nstrategy=random\n[two]\nmember=PJSIP/102\n[three]\nwrapuptime=30\n#tryinclude gone.conf\n"
    )
    assert {name: agent["name"] for name, agent in data["agents"].items()} == {"102": "Sales, upstairs"}
    assert (data["groups"]["one"]["strategy"], data["flows"]["one"]["announce"]["position"]) == ("in_order", "false")
    assert all(said in text for said in ("in two ways", "runs the first", "wrapuptime = 30", "gone.conf"))
    assert "reportholdtime" not in text
