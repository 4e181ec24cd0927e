"""Runs the router until it is told to stop."""

import asyncio
import gc
import resource
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import AsyncExitStack, closing, contextmanager, suppress
from pathlib import Path

import structlog
import uvloop
from aiohttp import web

from agi.server import listen
from callwheel import config, control, systemd
from callwheel.access.scope import Role, Who
from callwheel.assembly import Assembly
from callwheel.config.site import Site, is_loopback
from callwheel.config.values import Address
from callwheel.logs import logging_to_stderr
from callwheel.operations import perform
from callwheel.phone_menu import PhoneMenu
from callwheel.problem import Problem
from callwheel.store.database import Database
from callwheel.web.app import public_app
from callwheel.web.commands import commands_app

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
    with logging_to_stderr(), closing(Database(site.store)) as database, control.listening(path) as commands:
        uvloop.run(_run(path.absolute(), site, database, commands))


async def _run(path: Path, site: Site, database: Database, commands: socket.socket) -> None:
    parts = Assembly(path, site, database)
    parts.pbx.menu_wanted = PhoneMenu(parts).answer
    public = public_app(parts)
    gc.freeze()  # What was imported and loaded need not be searched for garbage while calls wait.
    gc.enable()

    async with AsyncExitStack() as stack:
        stack.push_async_callback(parts.close)
        with _port("listen.agi", site.agi):
            agi = await listen(*site.agi, parts.pbx)
        stack.callback(agi.close)
        with _port("listen.http", site.http):
            await web.TCPSite(await _runner(stack, public), *site.http, ssl_context=parts.tls).start()
        await web.SockSite(await _runner(stack, commands_app(parts)), commands).start()
        log.info("router started", agi=str(site.agi), http=str(site.http), store=str(site.store))
        if parts.accounts.users and not site.tls and not is_loopback(site.http.host):
            log.warning("passwords cross the network in the clear", fix="set listen.tls, or put a TLS proxy in front")

        jobs = [*parts.jobs(), systemd.report(lambda: parts.pbx.trouble)]
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
            stop, loop = asyncio.Event(), asyncio.get_running_loop()
            loop.add_signal_handler(signal.SIGTERM, stop.set)
            loop.add_signal_handler(signal.SIGINT, stop.set)
            loop.add_signal_handler(signal.SIGHUP, lambda: group.create_task(_reload(parts)))
            await stop.wait()
            systemd.notify("STOPPING=1")
            loop.add_signal_handler(signal.SIGHUP, lambda: None)
            with suppress(TimeoutError):
                await asyncio.wait_for(parts.say_last_words(), 1)
            for task in tasks:
                task.cancel()
    log.info("router stopped")


async def _reload(parts: Assembly) -> None:
    with suppress(Problem):  # It has been logged, and there is nobody else to tell.
        await perform(parts, Who("SIGHUP", Role.ADMIN, source="signal"), "reload", {})


async def _runner(stack: AsyncExitStack, app: web.Application) -> web.AppRunner:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    return runner


@contextmanager
def _port(key: str, address: Address) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = str(error.strerror).rpartition(": ")[2]
        hint = "is another router running?" if "in use" in reason else "is it an address of this machine?"
        raise Problem(f"cannot listen on {address} ({key}): {reason}; {hint}") from None
