"""`python -m bench.watched`: what wallboards and reports cost the calls, and how long history takes to answer."""

import asyncio
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from itertools import cycle
from statistics import median, quantiles

import aiohttp
import click

from bench import paths
from bench.rig import Rig, rig
from callwheel import control
from callwheel.show import table

PAST = 1_000_000
WALLBOARDS = 100
ROUNDS = 3
REPORTS = [
    *(f"reports/calls?since=31d&by={by}" for by in ("flow", "number", "group", "hour", "day")),
    "reports/agents?since=31d",
    "reports/unreached?since=31d",
]


async def wallboard(session: aiohttp.ClientSession) -> None:
    """What the page does, but for drawing."""
    async with session.get("events?board=true") as stream:
        for path in ("me", "agents", "groups"):
            await fetch(session, path)
        async for _ in stream.content.iter_any():
            pass


async def fetch(session: aiohttp.ClientSession, path: str) -> float:
    began = time.perf_counter()
    async with session.get(path) as response:
        await response.read()
    return time.perf_counter() - began


async def report_for_ever(session: aiohttp.ClientSession, times: dict[str, list[float]]) -> None:
    for path in cycle(REPORTS):
        times[path].append(await fetch(session, path))


def session_of(ready: Rig) -> aiohttp.ClientSession:
    control.ask(ready.file, "add_user", name="bench", role="admin", groups=[], agent=None, password=None)
    headers = {"Authorization": f"Bearer {control.ask(ready.file, 'add_token', user='bench')}"}
    return aiohttp.ClientSession(
        f"http://{ready.http}/api/v1/",
        headers=headers,
        raise_for_status=True,
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(),
    )


async def main() -> None:
    handoffs: dict[str, list[float]] = {"unwatched": [], "watched": []}
    times: dict[str, list[float]] = defaultdict(list)
    click.echo(f"Writing a month of {PAST:,} calls.", err=True)
    async with rig(1, past=PAST) as ready, session_of(ready) as session:
        for turn in range(ROUNDS):
            for how, samples in handoffs.items():
                async with AsyncExitStack() as stack:
                    jobs = (
                        [*map(wallboard, [session] * WALLBOARDS), report_for_ever(session, times)]
                        if how == "watched"
                        else []
                    )
                    tasks = [asyncio.create_task(job) for job in jobs]
                    for task in tasks:
                        stack.callback(task.cancel)
                    await fetch(session, "board")
                    samples += await paths.hand_off(ready, "callwheel", turn, calls=250, talks=(30, 70))
                    if any(task.done() for task in tasks):
                        raise RuntimeError(
                            f"a wallboard or report failed: {[one.exception() for one in tasks if one.done()]}"
                        )
    rows = [(f"hand-off, {how}", median(seconds), quantiles(seconds, n=100)[-1]) for how, seconds in handoffs.items()]
    rows += [(path, median(seconds), max(seconds)) for path, seconds in times.items()]
    click.echo(
        table(
            ("WHAT", "MEDIAN", "P99 OR WORST"),
            [(name, *(f"{1000 * one:.1f} ms" for one in pair)) for name, *pair in rows],
        )
    )


if __name__ == "__main__":
    asyncio.run(main())
