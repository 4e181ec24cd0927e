"""The service unit, and what the router tells systemd while it runs."""

import asyncio
import os
import pwd
import re
import socket
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from urllib.parse import parse_qsl

from callwheel.problem import Problem
from callwheel.store.place import Place, Postgres

REPORT_EVERY = 1.0
HIDDEN = ("/home", "/root", "/tmp", "/var/tmp")
"""The unit hides these from the router."""
SHARED = ("/", "/etc", "/etc/asterisk", "/opt", "/srv", "/var", "/var/lib")
LIBPQ_FILES = ("sslrootcert", "sslcert", "sslkey", "sslcrl", "sslcrldir", "passfile")
"""The options of a PostgreSQL URL that name a file."""


def _home() -> Path:
    """That of the service's user, who may not have been added yet."""
    try:
        return Path(pwd.getpwnam("callwheel").pw_dir)
    except KeyError:
        return Path("/home/callwheel")


def _check_visible(store: Place, certificates: Iterable[Path]) -> None:
    options = parse_qsl(store.url.partition("?")[2]) if isinstance(store, Postgres) else []
    for path in (*certificates, *(Path(value) for name, value in options if name in LIBPQ_FILES)):
        shown = path.is_relative_to(_home() / ".postgresql") or path == _home() / ".pgpass"
        if not shown and any(path.is_relative_to(folder) for folder in HIDDEN):
            raise Problem(f"the service cannot see {path}: move it to a folder such as /etc/callwheel")


def unit(config: Path, store: Place, certificates: Iterable[Path] = ()) -> str:
    """`certificates` are the other files that the site's file names."""
    _check_visible(store, certificates)
    config, python = config.resolve(), Path(sys.executable)
    store = store if isinstance(store, Path) else config
    for path in (config, store, python, python.resolve()):
        if any(path.is_relative_to(folder) for folder in HIDDEN):
            raise Problem(
                f"the service cannot see {path}: install Callwheel under /opt with the system's Python, "
                "and keep its file in /etc/callwheel"
            )
        if not re.fullmatch(r"[\w./+-]+", str(path)):
            raise Problem(f"a unit cannot name {path}: use a path of letters, digits and . _ + - only")
        if str(path.parent) in SHARED:
            raise Problem(f"the service writes beside {path}: give it a folder of its own, such as /etc/callwheel")
    writable = " ".join(dict.fromkeys(map(str, (config.parent, store.parent))))
    template = (files("callwheel") / "callwheel.service").read_text()
    return template.format(python=python, config=config, folder=config.parent, writable=writable, home=_home())


def notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, suppress(OSError):
            manager.sendto(message.encode(), socket.MSG_DONTWAIT, re.sub("^@", "\0", address))


async def report(trouble: Callable[[], str | None]) -> None:
    """Ready means listening: a router that waits for its PBX has not failed to start."""
    notify("READY=1")
    while "NOTIFY_SOCKET" in os.environ:
        notify(f"WATCHDOG=1\nSTATUS={trouble() or 'in step with the PBX, routing'}")
        await asyncio.sleep(REPORT_EVERY)
