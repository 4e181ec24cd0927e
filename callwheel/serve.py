"""Puts the router together, and runs it until it is told to stop."""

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
from callwheel.callbacks import Callbacks
from callwheel.config.site import Site
from callwheel.config.values import Address
from callwheel.journal import CallJournal
from callwheel.logs import logging_to_stderr
from callwheel.lounge import Lounge
from callwheel.operations import Operations
from callwheel.pbx import Pbx
from callwheel.problem import Problem
from callwheel.queue_log import QueueLog
from callwheel.router import Router
from callwheel.store.database import Database
from callwheel.store.store import Store
from callwheel.switchboard import Switchboard
from callwheel.web import control_app, health_app
from engine.events import TimePassed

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
    store, journal = Store(database), CallJournal()

    contents = database.read()
    router = Router(site, contents.saved)
    pbx = Pbx(router, Switchboard(router.engine.floor.off, contents.confirmations, store, router.tell, router.now))
    callbacks, queue_log = Callbacks(router, pbx.bridge, store, contents.callbacks), QueueLog(router, pbx.bridge)
    lounge = Lounge(router, callbacks)
    router.seat, pbx.pressed = lounge.seat, lounge.pressed
    router.listeners = [store.keep, pbx.note, journal.note, queue_log.note]
    operations = Operations(path, router, pbx, store, callbacks, queue_log)
    router.tell(TimePassed())
    gc.freeze()  # What was imported and loaded need not be searched for garbage while calls wait.

    async with AsyncExitStack() as stack:
        stack.push_async_callback(store.close)
        stack.callback(journal.flush)
        stack.callback(router.let_go)
        with _port("listen.agi", site.agi):
            agi = await listen(*site.agi, pbx)
        stack.callback(agi.close)
        with _port("listen.http", site.http):
            await web.TCPSite(await _runner(stack, health_app(operations)), *site.http).start()
        await web.SockSite(await _runner(stack, control_app(operations)), commands).start()
        log.info("router started", agi=str(site.agi), http=str(site.http), store=str(site.store))

        jobs = (
            callbacks.run(),
            queue_log.run(),
            store.run(),
            store.prune(lambda: router.now() - router.site.retention),
            pbx.bridge.run(),
            pbx.publisher.run(),
            systemd.report(lambda: operations.trouble),
        )
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
            stop, loop = asyncio.Event(), asyncio.get_running_loop()
            loop.add_signal_handler(signal.SIGTERM, stop.set)
            loop.add_signal_handler(signal.SIGINT, stop.set)
            loop.add_signal_handler(signal.SIGHUP, lambda: group.create_task(_reload(operations)))
            await stop.wait()
            systemd.notify("STOPPING=1")
            loop.add_signal_handler(signal.SIGHUP, lambda: None)
            with suppress(TimeoutError):
                await asyncio.wait_for(queue_log.flush(), 1)
            for task in tasks:
                task.cancel()
    log.info("router stopped")


async def _reload(operations: Operations) -> None:
    with suppress(Problem):  # It has been logged, and there is nobody else to tell.
        await operations.reload()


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
