"""The YAML file: what it means, and what is said of each mistake."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from asterisk_conf.channel import Target
from callwheel.config import load, schema
from callwheel.problem import Problem
from callwheel.spelling import spell
from engine.plan import NEVER, Device, StakePlan

REFERENCE = (Path(__file__).parents[2] / "docs/configuration.md").read_text()

GOOD = """\
country: GB
pbx:
  main: {secret: s3cret}
agents:
  a: {number: 101}
  b: {number: 102}
groups:
  sales: {agents: [a, b]}
  backup: {agents: [b]}
flows:
  main:
    numbers: [02079460000]
    groups: [sales, backup]
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "site.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(tmp_path / "site.yaml")

    return read


@pytest.fixture
def mistakes(read):
    def mistakes(text):
        with pytest.raises(Problem) as problem:
            read(text)
        return [line.partition("site.yaml:")[2] for line in str(problem.value).splitlines()]

    return mistakes


def test_the_references_example_means_what_it_says(read, monkeypatch, tmp_path):
    monkeypatch.setenv("AMI_SECRET", "from the environment")
    site = read(re.search(r"```yaml\n(.*?)```", REFERENCE, re.DOTALL)[1])
    assert (site.pbx().login.secret, site.store) == ("from the environment", tmp_path / "callwheel.db")
    assert site.plan.numbers == {"+442079460000": "main", "+442079460001": "campaign"}
    assert site.plan.flows["campaign"].stakes == (StakePlan("sales", 70, 10), StakePlan("backup", 30, 5))
    assert (site.plan.flows["campaign"].waiting, site.plan.flows["main"].sticky) == (None, 30 * 86400)
    assert site.plan.agents["c"].devices == (Device("main", "hint:103@phones"),)


def test_the_reference_has_every_key():
    sections = [
        model for model in vars(schema).values() if isinstance(model, type) and issubclass(model, schema.Section)
    ]
    keys = {key for model in sections for key in model.model_fields}
    assert {key for key in keys if not re.search(rf"[`.]{key}[`.]", REFERENCE)} == set()


@pytest.mark.parametrize(
    ("agent", "target", "watched"),
    [
        ("number: 0123", Target("PJSIP/0123", endpoint=True), ["PJSIP/0123"]),
        ("number: +44 (0)20 7946-0001", Target("PJSIP/+442079460001", endpoint=True), ["PJSIP/+442079460001"]),
        ("number: 1, dial: pjsip/desk", Target("PJSIP/desk", endpoint=True), ["PJSIP/desk"]),
        ("number: 1, dial: SIP/1", Target("SIP/1"), ["SIP/1"]),
        ("number: 1, dial: PJSIP/07700900123@trunk", Target("PJSIP/07700900123@trunk", confirm=True, counted=True), []),
        ("number: 1, dial: IAX2/trunk/5, capacity: 9", Target("IAX2/trunk/5", counted=True), []),
        ("number: 1, dial: PJSIP/5@trunk, confirm: no", Target("PJSIP/5@trunk", counted=True), []),
        ("number: 1, dial: Local/1@agents/n", Target("Local/1@agents/n", counted=True), []),
        ("number: 1, dial: PJSIP/1&PJSIP/2", Target("PJSIP/1&PJSIP/2"), ["PJSIP/1", "PJSIP/2"]),
    ],
)
def test_what_is_dialled_and_watched(read, agent, target, watched):
    site = read(GOOD.replace("number: 101", agent))
    assert replace(site.pbx().targets["a"], mobile=False, devices=(), unwatched=False) == target
    assert site.pbx().targets["a"].mobile == ("trunk" in agent)
    assert [device.name for device in site.plan.agents["a"].devices] == watched


@pytest.mark.parametrize(
    ("line", "key", "value"),
    [
        ("max_wait: 1h30m", "max_wait", 5400),
        ("max_wait: 5 Minutes", "max_wait", 300),
        ("max_wait: unlimited", "max_wait", NEVER),
        ("waiting: never", "waiting", NEVER),
        ("cooldown: 0", "cooldown", 0),
        ("cooldown: 250ms", "cooldown", 0.25),
        ("sticky: none", "sticky", 0),
        ("places: 5", "stakes", (StakePlan("sales", 1, 3), StakePlan("backup", 1, 2))),
    ],
)
def test_values(read, line, key, value):
    assert getattr(read(f"{GOOD}    {line}\n").plan.flows["main"], key) == value


def test_shares_are_exact(read):
    shares = "[{group: sales, share: 33.3%}, {group: backup, share: 66.7}]\n    distribution: custom"
    assert [stake.weight for stake in read(GOOD.replace("[sales, backup]", shares)).plan.flows["main"].stakes] == [
        333,
        667,
    ]


@pytest.mark.parametrize(
    "saved",
    [
        GOOD.encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        GOOD.replace("\n", "\r\n"),
        GOOD.replace("\n", "  \n\n").rstrip(),
        GOOD.replace("[02079460000]", "020 7946-0000"),
        GOOD.replace("02079460000", "'+44\u00a020 7946 0000'"),
        GOOD.replace("a: {", "a: &desk {").replace("b: {number: 102", "b: {<<: *desk, number: 102"),
    ],
)
def test_a_file_as_people_save_it_is_the_clean_one(read, saved):
    assert replace(read(saved), flows={}) == replace(read(GOOD), flows={})


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("{number: 101}", "{number: 101, wrapp: 5s}", "5: agents.a.wrapp: unknown key; did you mean wrapup?"),
        ("{number: 101}", "{name: Desk}", "5: agents.a.number: this is missing"),
        ("{number: 101}", "101", "5: agents.a: this needs keys and values below it: number, name"),
        ("{number: 101}", "{number: 1O1}", "5: agents.a.number: '1O1' is not a phone number"),
        ("{number: 101}", "{number: 102}", "6: agents.b.number: PJSIP/102 is the phone of a already"),
        ("101}", "101, dial: 'PJSIP/1,,U(x)'}", "5: agents.a.dial: 'PJSIP/1,,U(x)' cannot be dialled"),
        ("101}", "101, dial: 'PJSIP/${SHELL(id)}'}", "5: agents.a.dial: 'PJSIP/${SHELL(id)}' cannot be dialled"),
        ("101}", "101, state: 'hint:101'}", "5: agents.a.state: 'hint:101' cannot be watched"),
        ("101}", "101, confirm: maybe}", "5: agents.a.confirm: write true or false"),
        ("  b: {number: 102}\n", "  b: {number: 102}\n  b: {number: 103}\n", "7: b is on line 6 already"),
        ("  b: {number: 102}\n", "  b: {number: 102}\n  c d: {number: 103}\n", "7: agents.c d: 'c d' cannot be an id"),
        ("[a, b]", "[a, B]", "8: groups.sales.agents: there is no agent B under agents; did you mean b?"),
        ("[a, b]", "[a, a]", "8: groups.sales.agents: a is listed twice"),
        (
            "[sales, backup]",
            "[sale]",
            "13: flows.main.groups: there is no group sale under groups; did you mean sales?",
        ),
        ("[sales, backup]", "sales, backup", "13: flows.main.groups: put a list in brackets: [sales, backup]"),
        ("[sales, backup]", "[]", "13: flows.main.groups: a flow needs at least one group"),
        (
            "[sales, backup]",
            "[{group: sales, shar: 1}]",
            "13: flows.main.groups.shar: unknown key; did you mean share?",
        ),
        ("[sales, backup]", "[{group: sales, share: 100}]", "13: flows.main.groups: cascade takes no shares"),
        ("[sales, backup]", "[{group: sales, places: 1}, backup]", "13: flows.main.groups: other groups here state"),
        ("backup]\n", "backup]\n    ring: 20\n", "14: flows.main.ring: 20 has no unit: write 20s"),
        ("backup]\n", "backup]\n    ring: 500ms\n", "14: flows.main.ring: a ring lasts a whole number of seconds"),
        ("backup]\n", "backup]\n    ring:\n", "14: flows.main.ring: this has no value"),
        ("backup]\n", "backup]\n    waiting: 1\n    places: 1\n", "14: flows.main.waiting: a flow has either"),
        ("backup]\n", "backup]\n    sticky_only: true\n", "14: flows.main.sticky_only: this does nothing unless"),
        (
            "backup]\n",
            "backup]\n  more: {numbers: [+44 20 7946 0000], groups: sales}\n",
            "14: flows.more.numbers: +44 20 7946 0000 is in the flow main too",
        ),
        ("s3cret", '"${UNSET_HERE}"', "3: pbx.main.secret: ${UNSET_HERE} is not set in the environment"),
        ("s3cret", "${UNQUOTED}", "3: this is not valid YAML (did not find expected ',' or '}'): inside { }"),
        (
            "country: GB",
            "timezone: London",
            "1: timezone: 'London' is not a time zone: write one such as Europe/London",
        ),
        ("country: GB", "store: ~nobody-here/x", "1: store: there is no such home folder"),
        ("s3cret", "s3cret, ami: 127.0..1:5038", "3: pbx.main.ami: '127.0..1:5038' is not an address"),
        ("s3cret", "x, secret:s3cret", "3: pbx.main.secret: put a colon and a space"),
        ("[02079460000]", "[02079460000 02079460001]", "12: flows.main.numbers: '02079460000 02079460001' has too"),
        ("number: 101", "number: desk", "5: agents.a.number: 'desk' is not a number: give any, for their place"),
        ("country: GB", "country: UK", "1: country: 'UK' is not a country code"),
        (
            "country: GB",
            "timezone: Europe/Londn",
            "1: timezone: 'Europe/Londn' is not a time zone: write one such as Europe/London",
        ),
        ("country: GB", "listen: {agi: '0.0.0.0:4573'}", "1: listen.agi: Asterisk cannot connect to 0.0.0.0"),
        ("country: GB", "codes: {on: '*62'}", "1: codes.on: *62 is the code of something else too"),
        (
            "  a: {",
            "\ta: {",
            "5: this is not valid YAML (found character that cannot start any token): YAML does",
        ),
    ],
)
def test_a_mistake_is_named_with_its_line_and_a_fix(mistakes, old, new, said):
    [found] = mistakes(GOOD.replace(old, new))
    assert found.startswith(said)
    assert "s3cret" not in found


def test_every_mistake_is_listed_at_once(mistakes):
    shares = (
        "\n      - {group: sale, share: 70}\n      - {group: backup, share: 20}\n    distribution: custom\n    ring: 5"
    )
    found = mistakes(GOOD.replace("[sales, backup]", shares).replace("country", "contry"))
    assert [line.partition(":")[0] for line in found] == ["1", "13", "14", "17"]
    assert found[1].endswith("the shares add up to 90, not 100: add 10")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (GOOD.replace("101}", "101, name: Zoë}").encode("latin-1"), "5: this is not UTF-8 text"),
        ("", "1: agents: this is missing"),
        ("- a list", "1: this needs keys and values"),
        ("a: &a [*a]", "1: put a value that starts with * in quotes"),
        ("[" * 100, "1: the file is past the limit"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "12: the file is past"),
        (f"{GOOD}---\n{GOOD}", "15: a second document starts here"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_is_no_site_at_all(mistakes, content, said):
    assert mistakes(content)[0].startswith(said)


@pytest.mark.parametrize(
    ("country", "spellings", "one"),
    [
        ("GB", ["07700 900123", "+447700900123", "00447700900123", "447700900123"], "+447700900123"),
        ("US", ["(202) 555-0123", "12025550123", "+1 202 555 0123", "01112025550123"], "+12025550123"),
        (None, ["+44 20 7946 0000"], "+442079460000"),
        (None, ["020 7946 0000"], "02079460000"),
        ("DE", ["0101"], "0101"),
        ("GB", ["anonymous", "", "1e5", "٠١٢"], None),
    ],
)
def test_spellings(country, spellings, one):
    assert {spell(country, spelling) for spelling in spellings} == {one}


def test_a_file_past_a_limit_is_refused(read, mistakes):
    with pytest.raises(Problem, match="larger than the limit of 8 MB"):
        read(b"#" * (9 << 20))
    crowd = "".join(f"  x{number}: {{number: {1000 + number}}}\n" for number in range(49_999))
    assert mistakes(GOOD.replace("groups:\n  sales", crowd + "groups:\n  sales")) == [
        "4: agents: there are more than the limit of 50,000"
    ]
