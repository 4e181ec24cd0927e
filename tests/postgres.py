"""A real PostgreSQL in a scratch folder. A missing one fails the test."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path

import psycopg

from callwheel.lab.layout import Layout
from callwheel.lab.processes import Child


class Server:
    def __init__(self, address=None):
        self.address = address or Layout.on_loopback().agi
        self.folder = Path(tempfile.mkdtemp(prefix="callwheel-postgres-"))
        self._serial = count()
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
        assert found[-1], "PostgreSQL is missing: run `make test`"
        programs, as_user = Path(found[-1]).resolve().parent, []
        if os.geteuid() == 0:  # Which it refuses to run as.
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            as_user = [
                "setpriv",
                f"--reuid={nobody.pw_uid}",
                f"--regid={nobody.pw_gid}",
                "--clear-groups",
                "--pdeathsig=keep",
            ]
        data = self.folder / "data"
        making = [*as_user, programs / "initdb", "-D", data, "-U", "lab", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(making, check=True, capture_output=True, cwd=self.folder)
        (data / "pg_hba.conf").write_text("host all all all trust\n")
        options = ["-D", data, "-h", self.address.host, "-p", self.address.port, "-k", "", "-c", "fsync=off"]
        self.child = Child("PostgreSQL", [*map(str, (*as_user, programs / "postgres", *options))], self.folder / "log")
        self.start()

    def start(self):
        self.child.start()
        deadline = time.monotonic() + 60
        while True:
            self.child.check_alive()
            try:
                return psycopg.connect(self.url("postgres")).close()
            except psycopg.OperationalError:
                assert time.monotonic() < deadline
                time.sleep(0.02)

    def stop(self):
        if process := self.child.process:
            self.child.process = None
            process.send_signal(signal.SIGINT)
            process.wait()

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, database):
        return f"postgresql://lab:hidden@{self.address}/{database}"

    def new_database(self):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {(name := f'store{next(self._serial)}')}")
        return self.url(name)
