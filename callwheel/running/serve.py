"""Sets the router's process up, and takes its store and its ports."""

import resource
import signal
import socket
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import structlog
import uvloop

from callwheel import config, control
from callwheel.config.values import Address
from callwheel.problem import Problem
from callwheel.running.logs import logging_to_stderr
from callwheel.running.service import Service
from callwheel.store.database import Database
from callwheel.store.place import Postgres

log = structlog.get_logger()

THREAD_SLICE = 0.0002
"""How long the store's thread may keep the loop waiting for the interpreter. Python's own is 5 ms."""


def serve(path: Path) -> None:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # Until we can reload, it would kill us.
    site = config.load(path)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # Each waiting caller holds a connection.
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    sys.setswitchinterval(THREAD_SLICE)
    with logging_to_stderr(), ExitStack() as stack:
        store = site.store if isinstance(site.store, Postgres) else stack.enter_context(closing(Database(site.store)))
        if isinstance(store, Database) and store.notice:
            log.warning("the store is new", why=store.notice)
        commands = stack.enter_context(control.listening(path))
        agi, http = (stack.enter_context(_bound(*port)) for port in (("agi", site.agi), ("http", site.http)))
        service = Service(path.absolute(), site, http, commands)
        del site  # A reload must be able to free it.
        uvloop.run(service.run(agi, store))
        log.info("router stopped")


def _bound(key: str, address: Address) -> socket.socket:
    try:
        family, *_, where = socket.getaddrinfo(*address, type=socket.SOCK_STREAM)[0]
        server = socket.socket(family)
        server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
        server.bind(where)
    except OSError as error:
        hint = "is another router running?" if "in use" in str(error) else "is it an address of this machine?"
        raise Problem(f"cannot listen on {address} (listen.{key}): {str(error.strerror).lower()}; {hint}") from None
    return server
