"""What the installed service needs of its surroundings: PostgreSQL's certificates, the clock and the authorities."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
from structlog.testing import capture_logs

from callwheel.lab.layout import Layout
from callwheel.problem import Problem
from callwheel.running import systemd
from callwheel.store.locks import AdvisoryLock
from callwheel.store.place import Postgres
from tests.postgres import Server

FILE = Path("/etc/callwheel/callwheel.yaml")
IS_ENCRYPTED = """
import sys
from callwheel.store.engines import engine_of
from callwheel.store.place import Postgres

with engine_of(Postgres(sys.argv[1])).connect() as connection:
    print(connection.exec_driver_sql("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()").scalar())
"""


@pytest.fixture
def installed(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/opt/callwheel/bin/python")


@pytest.fixture(scope="module")
def server():
    """It has TLS, and another loopback address than its clients."""
    server = Server(Layout.on_loopback().agi._replace(host="127.0.0.2"))
    data = server.folder / "data"
    making = "req -x509 -newkey ed25519 -nodes -keyout server.key -out server.crt -subj /CN=127.0.0.2"
    subprocess.run(["openssl", *making.split()], cwd=data, check=True, capture_output=True)
    shutil.chown(data / "server.key", data.stat().st_uid)
    with psycopg.connect(server.url("postgres"), autocommit=True) as connection:
        connection.execute("ALTER SYSTEM SET ssl = on")
    server.stop()
    server.start()
    yield server
    server.remove()


@pytest.mark.parametrize("options", ["", "?sslmode=verify-full&sslrootcert={certificate}"])
def test_the_store_is_reached_over_tls_though_the_home_folder_is_closed(server, tmp_path, options):
    """As under ProtectHome=yes, which a unit that was written by the first release still has."""
    certificate = shutil.copy(server.folder / "data/server.crt", tmp_path)
    (home := tmp_path / "home").mkdir(0)
    bound_by_modes = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]
    url = server.url("postgres") + options.format(certificate=certificate)
    command = [*bound_by_modes * (os.geteuid() == 0), sys.executable, "-c", IS_ENCRYPTED, url]
    done = subprocess.run(command, env=os.environ | {"HOME": str(home)}, capture_output=True, text=True)
    assert done.stdout == "True\n", done.stderr


@pytest.mark.parametrize(("options", "warnings"), [("", 0), ("?sslmode=allow", 1), ("?sslmode=disable", 0)])
def test_a_router_says_when_its_store_is_unencrypted_by_chance(server, options, warnings):
    lock = AdvisoryLock(Postgres(server.url("postgres") + options))
    with capture_logs() as logged:
        lock.take()
    lock.release()
    assert sum("in the clear" in line["event"] for line in logged) == warnings


def test_the_unit_shows_libpq_its_files_and_waits_for_the_clock(installed):
    unit = dict(re.findall(r"(?m)^(\w+)=(.*)", systemd.unit(FILE, Postgres("postgresql://db/callwheel"))))
    assert unit["ProtectHome"] == "tmpfs"  # With `yes`, nothing can be bound below /home.
    assert {Path(path).name for path in unit["BindReadOnlyPaths"].split()} >= {".postgresql", ".pgpass"}
    assert "time-sync.target" in unit["After"].split()
    assert "time-sync.target" in unit["Wants"].split()


def test_a_certificate_that_the_service_could_not_see_is_named(installed):
    with pytest.raises(Problem, match=r"cannot see /root/ca\.crt"):
        systemd.unit(FILE, Postgres("postgresql://db/callwheel?sslmode=verify-full&sslrootcert=/root/ca.crt"))
    with pytest.raises(Problem, match=r"cannot see /home/admin/key\.pem"):
        systemd.unit(FILE, FILE.with_suffix(".db"), [Path("/home/admin/key.pem")])


def test_the_routers_image_is_built_with_the_public_authorities():
    """`make containers` checks the built image."""
    recipe = (Path(__file__).parents[2] / "docker/Dockerfile").read_text()
    stages = {name: (base, steps) for base, name, steps in re.findall(r"FROM (\S+) AS (\w+)\n((?:.+\n)+)", recipe)}
    base, steps = stages["router"]
    assert re.search(r"apt-get install .*\bca-certificates\b", stages[base][1] + steps)
