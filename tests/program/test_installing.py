"""The built packages, shell completion, and the service."""

import os
import signal
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from callwheel.lab.layout import Layout
from callwheel.lab.processes import Child
from callwheel.problem import Problem
from callwheel.running import systemd
from tests.program.command import callwheel

ROOT = Path(__file__).parents[2]
PACKAGES = ("agi", "ami_bridge", "asterisk_conf", "callwheel", "engine")


def run(*words, cwd=None):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_wheel_made_from_the_sdist_works_outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
    [wheel] = tmp_path.glob("*.whl")
    sources = (path for package in PACKAGES for path in (ROOT / package).rglob("*") if path.is_file())
    wanted = {str(path.relative_to(ROOT)) for path in sources if "__pycache__" not in path.parts}
    assert wanted - set(zipfile.ZipFile(wheel).namelist()) == set()

    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    pip = sys.executable, "-m", "pip", "--python", tmp_path / "env/bin/python"
    run(*pip, "install", "-q", "--no-compile", "-c", ROOT / "constraints.txt", wheel)
    installed = tmp_path / "env/bin/callwheel"
    version = run(installed, "--version").split()[-1]
    assert f"## {version}" in (ROOT / "CHANGELOG.md").read_text()
    for words in (["init"], ["check"], ["asterisk-conf", "--out", "etc"]):
        run(installed, *words, cwd=tmp_path)
    assert "20 calls: 20 answered." in run(installed, "lab", "--calls", "20", cwd=tmp_path)


def test_bash_completes_commands():
    script = callwheel("completion", "bash").stdout
    program = Path(sys.executable).with_name("callwheel")
    typed = f'COMP_WORDS=(callwheel ast); COMP_CWORD=1; _callwheel_completion {program}; echo "${{COMPREPLY[@]}}"'
    assert run("bash", "-c", f"{script}\n{typed}") == "asterisk-conf\n"


def test_the_unit_runs_this_installation_on_the_named_file(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/opt/callwheel/bin/python")
    unit = systemd.unit(Path("/srv/site/calls.yaml"), Path("/var/lib/callwheel/calls.db")).splitlines()
    assert {
        "Environment=CALLWHEEL_CONFIG=/srv/site/calls.yaml",
        "ExecStart=/opt/callwheel/bin/python -m callwheel serve",
        "ReadWritePaths=/srv/site /var/lib/callwheel",
    } < set(unit)
    for path in ("/root/calls.yaml", "/etc/asterisk/calls.yaml", "/srv/a b/calls.yaml"):
        with pytest.raises(Problem):
            systemd.unit(Path(path), Path("/srv/site/calls.db"))


async def test_the_router_tells_systemd_that_it_is_ready_alive_and_stopping(tmp_path):
    ports = Layout.on_loopback()
    (tmp_path / "callwheel.yaml").write_text(
        f"listen: {{agi: '{ports.agi}', http: '{ports.http}'}}\n"
        f"pbx: {{main: {{ami: '{ports.pbx.console}', secret: x}}}}\nagents: {{}}\ngroups: {{}}\nflows: {{}}\n"
    )
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0callwheel-test-{os.getpid()}")
        manager.settimeout(30)
        command = ["env", f"NOTIFY_SOCKET=@callwheel-test-{os.getpid()}", sys.executable, "-m", "callwheel", "serve"]
        router = Child("the router", [*command, "-c", "callwheel.yaml"], tmp_path / "log")
        router.start()
        try:
            assert manager.recv(999) == b"READY=1"
            assert callwheel("reload", cwd=tmp_path).returncode == 0
            while not manager.recv(999).startswith(b"WATCHDOG=1\nSTATUS=cannot connect to AMI"):
                pass
        finally:
            status = await router.stop(signal.SIGTERM)
        while manager.recv(999) != b"STOPPING=1":
            pass
    assert status == 0
