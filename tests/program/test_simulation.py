"""The simulator against queueing theory, and what it is fed."""

import gzip
import json
from math import exp, factorial

import pytest

from callwheel.config import load_without_services
from callwheel.problem import Problem
from callwheel.simulation.jobs import one_by_one
from callwheel.simulation.logged import logged
from callwheel.simulation.sources import traffic_of
from callwheel.simulation.staffing import staff
from callwheel.simulation.study import study
from tests.program.command import callwheel

NOW = 1906718400
RATE, TALK, PATIENCE, WITHIN = 80 / 3600, 180, 120, 20
TRAFFIC = {"calls_per_hour": ["80"], "talk": "3m", "answer_after": "0"}


def write(path, agents, **flow):
    names = [f"a{number}" for number in range(agents)]
    data = {
        "pbx": {"main": {"secret": "${NOT_SET_HERE}"}},
        "agents": {name: {"number": 101 + at} for at, name in enumerate(names)},
        "groups": {"team": {"agents": names}},
        "flows": {"main": {"groups": ["team"], "waiting": "unlimited", "max_wait": "never"} | flow},
    }
    path.write_text(json.dumps(data))
    return load_without_services(path)


def stated(site, **figures):
    return traffic_of(site, NOW, (), None, None, TRAFFIC | figures, bearable=True)


def erlang_c(agents, load=RATE * TALK):
    last = load**agents / factorial(agents) * agents / (agents - load)
    waits, drain = last / (sum(load**n / factorial(n) for n in range(agents)) + last), (agents - load) / TALK
    return {
        "service_level": 100 * (1 - waits * exp(-drain * WITHIN)),
        "average_wait": waits / drain,
        "occupancy": 100 * load / agents,
    }


def erlang_a(agents):
    """From the balance of the birth and death process."""
    weights = [1.0]
    for present in range(1, 200):
        weights.append(weights[-1] * RATE / (min(present, agents) / TALK + max(0, present - agents) / PATIENCE))
    lost = sum(weight * max(0, n - agents) for n, weight in enumerate(weights)) / sum(weights) / PATIENCE / RATE
    return {"abandoned": 100 * lost, "occupancy": 100 * RATE * TALK * (1 - lost) / agents}


@pytest.mark.parametrize(("agents", "figures", "theory"), [(6, {}, erlang_c), (4, {"patience": "2m"}, erlang_a)])
def test_it_agrees_with_erlang_within_its_own_intervals(tmp_path, agents, figures, theory):
    site = write(tmp_path / "site.yaml", agents)
    total = study({"site": site}, stated(site, hours=60, **figures), runs=10)["outcomes"][0]["total"]
    for figure, expected in theory(agents).items():
        assert abs(total[figure]["mean"] - expected) <= total[figure]["margin"] < 0.25 * expected, figure


def test_the_fewest_agents_are_those_of_erlang_c(tmp_path, monkeypatch):
    monkeypatch.setattr("callwheel.simulation.staffing.CALLS", 3000)
    site = write(tmp_path / "site.yaml", 2)
    traffic = traffic_of(site, NOW, (), None, None, TRAFFIC | {"calls_per_hour": ["80,0,20"]}, bearable=False)
    fewest = [next(n for n in range(int(load) + 1, 20) if erlang_c(n, load)["service_level"] >= 84) for load in (4, 1)]
    found = staff(site, traffic, "84/20", 1, one_by_one)["hours"]
    assert [(hour["hour"], hour["agents"]) for hour in found] == list(zip((9, 11), fewest, strict=True))


@pytest.mark.parametrize(
    ("figures", "said"),
    [
        ({"calls_per_hour": ["-5"]}, "will not do"),
        ({"calls_per_hour": ["nan"]}, "will not do"),
        ({"calls_per_hour": ["0"]}, "has no calls"),
        ({"calls_per_hour": ["1,000"]}, "write 1000"),
        ({"calls_per_hour": ["999999999"]}, "takes at most"),
        ({"calls_per_hour": ["mian=5"]}, "did you mean main"),
        ({"calls_per_hour": ["500"]}, "grow without end"),
        ({"talk": "0"}, "impossible"),
        ({"talk": "180"}, "no unit"),
        ({"answer_rate": ["120%"]}, "impossible"),
        ({"answer_after": "1m"}, "nobody would ever answer"),
    ],
)
def test_impossible_traffic_is_refused(tmp_path, figures, said):
    with pytest.raises(Problem, match=said):
        stated(write(tmp_path / "site.yaml", 6), **figures)


def log_of(first, last):
    return "".join(
        f"{(at := NOW + 100 * n)}|{n}.1|main|NONE|ENTERQUEUE||07700900{n % 1000:03}|1\n"
        f"{at + 5}|{n}.1|main|PJSIP/101|CONNECT|5|{n}.2|5\n{at + 65}|{n}.1|main|PJSIP/101|COMPLETECALLER|5|60|1\n"
        for n in range(first, last)
    )


def test_rotated_truncated_and_gzipped_logs_are_read_as_far_as_they_are_sound(tmp_path):
    site, odd = (
        write(tmp_path / "site.yaml", 2),
        f"{NOW}|NONE|NONE|NONE|SOMETHING|\n{NOW}|9|other|NONE|ENTERQUEUE||1|1\n",
    )
    older, newer, cut = (tmp_path / name for name in ("queue_log.1.gz", "queue_log", "queue_log.2.gz"))
    older.write_bytes(gzip.compress((log_of(0, 11).partition("\n")[2] + odd).encode()))
    newer.write_text(log_of(10, 20).replace("\n", "\r\n") + f"{NOW + 2000}|20.1|main|NONE|ENTERQUEUE||1|1\n{NOW}|20")
    traffic = logged([newer, older], site)
    assert traffic.calls == 19
    assert dict(traffic.skipped) == {
        "lines that are cut short, or not a queue_log's": 1,
        "lines of the unknown event SOMETHING": 1,
        "lines that another file has too": 3,
        "calls whose beginning is in no file": 1,
        "calls whose end is in no file": 1,
        "calls of the queue other, since no flow has that id": 1,
    }
    total = study({"site": site}, traffic, 1)["outcomes"][0]["total"]
    assert (total["service_level"]["mean"], total["average_wait"]["mean"]) == (100, 5)
    cut.write_bytes(gzip.compress(log_of(0, 5000).encode())[:-20_000])
    traffic = logged([cut], site)
    assert 1000 < traffic.calls < 5000
    assert "queue_log.2.gz, which is cut short" in str(traffic.skipped)


def test_a_log_names_unknown_members_gives_one_day_and_counts_no_nights(tmp_path):
    site, log = write(tmp_path / "site.yaml", 2), tmp_path / "queue_log"
    log.write_text(log_of(0, 36) + log_of(864, 900).replace("PJSIP/101", "SIP/201"))
    both, first = logged([log], site), traffic_of(site, NOW, [log], None, "2030-06-03", {}, True)
    assert (both.calls, first.calls, "SIP/201" in str(both.skipped)) == (72, 36, True)
    busy = [study({"site": site}, one, 1)["outcomes"][0]["total"]["occupancy"]["mean"] for one in (both, first)]
    assert busy == pytest.approx([30, 30], abs=1)


def test_a_gzip_with_a_bad_end_keeps_its_calls(tmp_path):
    (log := tmp_path / "queue_log.gz").write_bytes(gzip.compress(log_of(0, 50).encode()) + b"rubbish")
    traffic = logged([log], write(tmp_path / "site.yaml", 2))
    assert (traffic.calls, "damaged" in str(traffic.skipped)) == (50, True)


def test_staffing_a_record_takes_its_true_rate_and_makes_nobody_sticky(tmp_path, monkeypatch):
    monkeypatch.setattr("callwheel.simulation.staffing.CALLS", 30)
    (log := tmp_path / "queue_log").write_text(log_of(0, 24 * 36))  # From noon to noon.
    sites = write(tmp_path / "plain.yaml", 2), write(tmp_path / "sticky.yaml", 2, sticky="7d", sticky_wait="5m")
    plain, sticky = (staff(site, logged([log], site), "80/20", 1, one_by_one)["hours"] for site in sites)
    assert {round(hour["calls"]) for hour in plain} == {36}
    assert plain == sticky


def test_paused_agents_come_back(tmp_path):
    site = write(tmp_path / "site.yaml", 10, auto_pause={"after": 2})
    found = study({"site": site}, stated(site, answer_rate=["80%"], patience="2m"), runs=1)
    assert found["outcomes"][0]["total"]["service_level"]["mean"] > 60
    assert "turns ON again after 5 min" in found["assumed"][-1]


def test_two_files_meet_the_same_calls_in_a_table_json_and_a_page(tmp_path):
    write(tmp_path / "callwheel.yaml", 5)
    write(tmp_path / "<b>more.yaml", 7)
    words = "simulate --calls-per-hour 80 --talk 3m --patience 2m --compare <b>more.yaml --runs 4"
    data = json.loads(callwheel(*words.split(), "--json", cwd=tmp_path).stdout)
    change = data["change"]
    assert change["offered"] == {"mean": 0, "margin": 0}
    assert change["service_level"]["mean"] > change["service_level"]["margin"] > 0
    said = callwheel(*words.split(), "--html", "out.html", cwd=tmp_path).stdout
    assert f"{data['outcomes'][1]['total']['service_level']['mean']:.1f}% ±" in said
    assert "Assumed:" in said
    page = (tmp_path / "out.html").read_text()
    assert ("<svg" in page, "&lt;b&gt;more" in page, "<b>" in page) == (True, True, False)
