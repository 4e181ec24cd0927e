import re
import stat
from pathlib import Path

import pytest

from tests.program.command import callwheel
from tests.program.test_simulation import write


def test_from_init_to_asterisks_files(tmp_path):
    assert callwheel("init", cwd=tmp_path).returncode == 0
    written = (tmp_path / "callwheel.yaml").read_text()
    assert len(written.splitlines()) < 40
    assert callwheel("check", cwd=tmp_path).stdout == "callwheel.yaml is sound: 3 agents, 1 group, 1 flow, 1 number.\n"
    assert callwheel("asterisk-conf", "--out", "etc", cwd=tmp_path).returncode == 0
    manager = tmp_path / "etc/callwheel_manager.conf"
    assert "secret = " + re.search("secret: ([0-9a-f]{32})", written)[1] in manager.read_text()
    for path in (manager, tmp_path / "callwheel.yaml"):
        assert not path.stat().st_mode & stat.S_IRWXO


def test_init_makes_a_fresh_secret_and_overwrites_nothing(tmp_path):
    for name in ("one", "two"):
        callwheel("init", "-c", tmp_path / name)
    first = (tmp_path / "one").read_text()
    assert first != (tmp_path / "two").read_text()
    assert callwheel("init", "-c", tmp_path / "one").returncode == 1
    assert (tmp_path / "one").read_text() == first


@pytest.mark.parametrize(
    ("words", "variable", "named"),
    [
        ("agent on a", None, "callwheel.yaml"),
        ("agent on a", "set.yaml", "set.yaml"),
        ("agent -c given.yaml on a", "set.yaml", "given.yaml"),
        ("agent on -c given.yaml a", None, "given.yaml"),
        ("agent on a -c given.yaml", "set.yaml", "given.yaml"),
    ],
)
def test_which_file_is_meant(tmp_path, words, variable, named):
    (tmp_path / named).write_text("never parsed: [")
    done = callwheel(*words.split(), cwd=tmp_path, env=variable and {"CALLWHEEL_CONFIG": variable})
    assert (done.returncode, done.stderr) == (1, f"no router is running on {named}: start one with `callwheel serve`\n")


@pytest.mark.parametrize("command", ["check", "serve"])
def test_mistakes_are_listed_and_exit_1(tmp_path, command):
    callwheel("init", cwd=tmp_path)
    file = tmp_path / "callwheel.yaml"
    file.write_text(file.read_text().replace("20s", "20").replace("[sales]", "[sale]"))
    done = callwheel(command, cwd=tmp_path)
    assert done.returncode == 1
    assert re.findall(r"^callwheel.yaml:(\d+):", done.stderr, re.MULTILINE) == ["25", "27"]


def processes_in(folder):
    def command_line(path):
        try:
            return path.read_text(errors="replace")
        except OSError:
            return ""

    return [path for path in Path("/proc").glob("[0-9]*/cmdline") if str(folder) in command_line(path)]


def test_the_lab_routes_calls_prints_shares_and_leaves_nothing(tmp_path):
    done = callwheel("lab", "--calls", "10", cwd=tmp_path, env={"TMPDIR": str(tmp_path)})
    assert done.returncode == 0, done.stderr
    assert "10 calls: 10 answered." in done.stdout
    assert re.search(r"main +sales +\d+ +\d+% +70%", done.stdout)
    assert re.search(r"away +OFF +0 +0 +0% +0%", done.stdout)
    assert "gets no answer from silent" in done.stdout
    assert (list(tmp_path.iterdir()), processes_in(tmp_path)) == ([], [])


def test_what_needs_only_the_store_needs_no_secret(tmp_path):
    write(tmp_path / "callwheel.yaml", 1)
    for words in ("user add wall --role wallboard --no-password", "backup copy.db", "agents export"):
        done = callwheel(*words.split(), cwd=tmp_path)
        assert (done.returncode, done.stderr) == (0, "")
