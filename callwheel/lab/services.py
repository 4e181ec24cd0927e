"""The lab's parts as the services of docker/compose.yaml: `python -m callwheel.lab.services ROLE`.

They share one volume. The first to start leave the lab's secret and the router's file there.
"""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from callwheel.config.values import Address
from callwheel.lab import parts
from callwheel.lab.command import is_demo, read_site, show_traffic
from callwheel.lab.install import find
from callwheel.lab.layout import Layout, Node
from callwheel.lab.processes import Child, allow_many_files, run_until_stopped
from callwheel.lab.rehearsal import Rehearsal
from callwheel.lab.stage import Stage
from callwheel.problem import Problem

SITE = Path("/site.yaml")
VOLUME = Path("/var/lib/callwheel")
EVERYWHERE = "0.0.0.0"


def layout() -> Layout:
    """The names and ports of compose.yaml. The profile `cluster` has a volume, and so a secret, of its own."""
    secret = VOLUME / "lab-secret"
    if not secret.exists():
        secret.touch(0o600)
        secret.write_text(secrets.token_hex(16))
    if os.environ.get("CALLWHEEL_CLUSTER"):
        pbx, second = (Node(name, 4060, 5038, (25000, 25099), EVERYWHERE) for name in ("pbx1", "pbx2"))
        return Layout(
            pbx,
            Node("cluster", 5060, 5038, (10000, 19999), EVERYWHERE),
            Address("router1", 4573),
            Address("router1", 8573),
            secret.read_text(),
            router_bind=EVERYWHERE,
            published_http=Address("127.0.0.1", 8575),
            second=second,
            standbys=(Address("router2", 4573),),
            store=f"postgresql://callwheel:{secret.read_text()}@postgres/postgres",
        )
    return Layout(
        Node("asterisk", 4060, 5038, (25000, 25099), EVERYWHERE),
        Node("phones", 5060, 5038, (10000, 19999), EVERYWHERE),
        Address("router", 4573),
        Address("router", 8573),
        secret.read_text(),
        router_bind=EVERYWHERE,
        published=Address("127.0.0.1", int(os.environ.get("CALLWHEEL_SIP_PORT") or 5070)),
        published_http=Address("127.0.0.1", int(os.environ.get("CALLWHEEL_HTTP_PORT") or 8574)),
    )


def resolved(lab: Layout) -> Layout:
    """PJSIP looks names up in DNS alone, and a container's may be in its hosts file. A later one keeps its name."""

    def by_address(node: Node) -> Node:
        with suppress(OSError):
            return replace(node, host=socket.gethostbyname(node.host))
        return node

    return replace(lab, pbx=by_address(lab.pbx), second=lab.second and by_address(lab.second))


def run_postgres(scratch: Path) -> None:
    """Its data lasts only as long as its container."""
    layout()
    programs, data = max(Path("/usr/lib/postgresql").glob("*/bin")), scratch / "data"
    login = ["-U", "callwheel", "-A", "scram-sha-256", f"--pwfile={VOLUME / 'lab-secret'}"]
    subprocess.run([programs / "initdb", "-D", data, "-E", "UTF8", *login], check=True)
    (data / "pg_hba.conf").write_text("host all all all scram-sha-256\n")
    os.execl(programs / "postgres", programs / "postgres", "-D", data, "-h", EVERYWHERE, "-k", "")


def run_asterisk(rehearsal: Rehearsal, scratch: Path, name: str) -> None:
    lab = layout()
    if name == "lab":
        for file in (parts.SITE_FILE, *["standby.yaml"] * len(lab.standbys)):
            parts.write_site(VOLUME / file, rehearsal.addressed(lab))
    command = parts.pbx(find("22"), scratch, VOLUME, resolved(lab), rehearsal, name).command
    allow_many_files()
    os.execv(command[0], list(command))


class PhonesService(Stage):
    def __init__(self, rehearsal: Rehearsal, scratch: Path) -> None:
        lab = resolved(layout())
        super().__init__(rehearsal, lab, VOLUME)
        self.simulator: Child = parts.phones(find("22"), scratch, lab, rehearsal)

    def check_alive(self) -> None:
        self.simulator.check_alive()

    async def run(self, calls: int | None, demo: bool) -> None:
        self.simulator.start()
        try:
            for console in self.consoles.values():
                await console.connect()
            await self.connect()
            await show_traffic(self, calls, demo, stay=True)
        finally:
            await self.simulator.stop()


def main(role: str) -> None:
    if not SITE.is_file():
        raise Problem("CALLWHEEL_FILE must be the absolute path of a file")
    calls = os.environ.get("CALLWHEEL_CALLS", "")
    if calls and not calls.isdecimal():
        raise Problem(f"CALLWHEEL_CALLS must be a number of calls, or empty for no end, not {calls!r}")
    rehearsal = read_site(SITE, os.environ.get("CALLWHEEL_SOFTPHONES", "").replace(",", " ").split())
    demo = is_demo(SITE)
    # Root was needed only to read the admin's file, which holds a secret and so is not for everyone.
    owner = VOLUME.stat()
    os.setgroups([])
    os.setgid(owner.st_gid)
    os.setuid(owner.st_uid)
    scratch = Path(tempfile.mkdtemp())
    if role == "postgres":
        run_postgres(scratch)
    elif role in ("asterisk", "second"):
        run_asterisk(rehearsal, scratch, "lab" if role == "asterisk" else role)
    else:
        run_until_stopped(PhonesService(rehearsal, scratch).run(int(calls) if calls else None, demo))


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except Problem as problem:
        sys.exit(str(problem))
