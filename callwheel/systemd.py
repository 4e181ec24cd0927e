"""The service unit, and what the router tells systemd while it runs."""

import asyncio
import os
import re
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from callwheel.problem import Problem

REPORT_EVERY = 1.0
HOMES = ("/home", "/root", "/tmp")
"""The unit hides these from the router."""


def unit(config: Path) -> str:
    config, python = config.resolve(), Path(sys.executable)
    for path in (config, python, python.resolve()):
        if any(path.is_relative_to(home) for home in HOMES):
            raise Problem(
                f"the service cannot see {path}: install Callwheel under /opt with the system's Python, "
                "and keep its file in /etc/callwheel"
            )
        if not re.fullmatch(r"[\w./+-]+", str(path)):
            raise Problem(f"a unit cannot name {path}: use a path of letters, digits and . _ + - only")
    if config.parent == Path("/etc"):
        raise Problem("the service may write beside its file: keep it in a folder of its own, such as /etc/callwheel")
    return (
        (files("callwheel") / "callwheel.service")
        .read_text()
        .format(python=python, config=config, folder=config.parent)
    )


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
