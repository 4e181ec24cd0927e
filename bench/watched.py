"""What wallboards and reports cost the calls, and how long history takes to answer."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Coroutine
from itertools import cycle
from statistics import median
from typing import Any

import aiohttp

from bench import paths
from bench.explaining import time_commands
from bench.rig import Rig, rig
from bench.rows import ROUNDS, Row, p99, say, spread, under
from callwheel import control

PAST = 1_000_000
WALLBOARDS = 100
OPENING = 2.0
"""Seconds for the wallboards to load."""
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


async def _hand_offs(
    ready: Rig, session: aiohttp.ClientSession, turn: int, jobs: list[Coroutine[Any, Any, None]]
) -> list[float]:
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await fetch(session, "board")
        await asyncio.sleep(OPENING if jobs else 0)
        samples = await paths.hand_off(ready, "callwheel", turn, calls=250, talks=(30, 70))
        if failures := [task.exception() for task in tasks if task.done()]:
            raise RuntimeError(f"a wallboard or a report failed: {failures[0]!r}")
    finally:
        for task in tasks:
            task.cancel()
    return [1000 * one for one in samples]


async def measure() -> list[Row]:
    say(f"Writing a month of {PAST:,} calls")
    quiet, watched, times = list[list[float]](), list[list[float]](), defaultdict[str, list[float]](list)
    async with rig(1, past=PAST) as ready, session_of(ready) as session:
        for turn in range(ROUNDS):
            quiet.append(await _hand_offs(ready, session, turn, []))
            jobs = [*map(wallboard, [session] * WALLBOARDS), report_for_ever(session, times)]
            watched.append(await _hand_offs(ready, session, turn, jobs))
        commands = await asyncio.to_thread(time_commands, ready)
    middle, worst = ([[of(one) for one in rounds] for rounds in (quiet, watched)] for of in (median, p99))
    return [
        Row("hand-off", spread(middle[0])),
        Row(
            f"with {WALLBOARDS} wallboards and reports",
            spread(middle[1]),
            "",
            "under 2 ms more",
            median(middle[1]) < median(middle[0]) + 2,
        ),
        Row("hand-off, p99", spread(worst[0])),
        Row(
            f"with {WALLBOARDS} wallboards and reports",
            spread(worst[1]),
            "",
            "at most double",
            median(worst[1]) <= 2 * median(worst[0]),
        ),
        *(
            under(path.replace("since=31d", "").rstrip("?").replace("?&", " "), [1000 * one for one in took], 1000)
            for path, took in times.items()
        ),
        *commands,
    ]
