"""The Unix socket by which commands reach the router. It is found from the file's path, never its contents."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import quote

from callwheel.problem import Problem

RUN_DIRECTORY = Path("/run/callwheel")
ANSWER_TIME = 120


def places(config: Path) -> list[Path]:
    """Beside the file, or else, for a router that may not write there, in the system's run directory."""
    config = config.resolve()
    digest = blake2b(os.fsencode(config), digest_size=8).hexdigest()
    return [config.with_name(config.name[-60:] + ".sock"), RUN_DIRECTORY / f"{digest}.sock"]


@contextmanager
def _address(path: Path) -> Iterator[str]:
    """A socket's address holds only about 100 bytes, so its folder is named by a descriptor."""
    folder = os.open(path.parent, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


def _connect(path: Path) -> socket.socket:
    client = socket.socket(socket.AF_UNIX)
    try:
        with _address(path) as address:
            client.connect(address)
    except OSError:
        client.close()
        raise
    return client


def _reach(config: Path) -> socket.socket | None:
    for path in places(config):
        try:
            return _connect(path)
        except PermissionError:
            raise Problem(f"only the router's user and group may open {path}: try again with sudo") from None
        except OSError:
            continue
    return None


def is_running(config: Path) -> bool:
    if router := _reach(config):
        router.close()
    return router is not None


@contextmanager
def listening(config: Path) -> Iterator[socket.socket]:
    if is_running(config):
        raise Problem(f"another router is already running on {config}")
    path = next((path for path in places(config) if os.access(path.parent, os.W_OK)), None)
    if path is None:
        raise Problem(f"the router's socket needs a folder that it may write: {config.parent} or {RUN_DIRECTORY}")
    path.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as server:
        with _address(path) as address:
            server.bind(address)
        path.chmod(0o660)  # Nobody can connect before it listens.
        try:
            yield server
        finally:
            path.unlink(missing_ok=True)


def no_router(config: Path) -> Problem:
    if not config.exists():
        return Problem(f"{config} does not exist: name the router's file with -c or $CALLWHEEL_CONFIG")
    return Problem(f"no router is running on {config}: start one with `callwheel serve`")


def ask(config: Path, operation: str, /, **arguments: object) -> Any:
    connection = HTTPConnection("router")
    connection.sock = _reach(config)
    if connection.sock is None:
        raise no_router(config)
    connection.sock.settimeout(ANSWER_TIME)
    try:
        connection.request("POST", f"/{operation}?user={quote(os.environ.get('SUDO_USER', ''))}", json.dumps(arguments))
        response = connection.getresponse()
        body = response.read().decode()
    except (OSError, HTTPException) as error:
        raise Problem(f"the router did not answer, so this may or may not have been done: {error}") from None
    finally:
        connection.close()
    if response.status != 200:
        raise Problem(body)
    return json.loads(body)
