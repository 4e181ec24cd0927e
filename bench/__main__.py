"""`make bench`. Exits 1 if a target is missed."""

import asyncio
import os
import platform
import sys
from collections.abc import Awaitable, Callable
from statistics import median
from typing import NamedTuple

import click

from bench import paths
from bench.rig import ROUTERS, Rig, rig
from callwheel.show import table

ROUNDS = 3


class Path(NamedTuple):
    name: str
    run: Callable[[Rig, str, int], Awaitable[list[float]]]
    agents: int
    ring: int = 20
    times_sooner: int | None = None


PATHS = (
    Path("hang-up to that agent's next ring", paths.hand_off, agents=1, times_sooner=100),
    Path("unanswered ring to the next agent's", paths.fall_through, agents=30, ring=1, times_sooner=200),
    Path("arrival to first ring, 10 agents", paths.arrival, agents=10),
)


async def measure(path: Path) -> dict[str, list[float]]:
    """Each round's median, in milliseconds. The routers take turns to go first."""
    medians: dict[str, list[float]] = {router: [] for router in ROUTERS}
    async with rig(path.agents, path.ring) as ready:
        for turn in range(ROUNDS):
            for router in ROUTERS[:: -1 if turn % 2 else 1]:
                print(f"{path.name}: round {turn + 1}, {router}", file=sys.stderr)
                medians[router].append(1000 * median(await path.run(ready, router, turn)))
    return medians


async def main(wanted: list[str]) -> int:
    rows, missed = [], False
    for path in PATHS:
        if wanted and path.run.__name__ not in wanted:
            continue
        medians = await measure(path)
        ratio = median(medians["app_queue"]) / median(medians["callwheel"])
        met = path.times_sooner is None or ratio >= path.times_sooner
        missed |= not met
        spreads = (f"{median(ms):.1f} ms ({min(ms):.1f} to {max(ms):.1f})" for ms in medians.values())
        target = path.times_sooner and f"{path.times_sooner}×: {'met' if met else 'MISSED'}"
        rows.append((path.name, *spreads, f"{ratio:.3g}×", target))
    print(
        f"\nAsterisk 22, {os.cpu_count()} {platform.machine()} cores. The median of {ROUNDS} rounds, and their range.\n"
    )
    click.echo(table(("PATH", "APP_QUEUE", "CALLWHEEL", "SOONER", "TARGET"), rows))
    return int(missed)


sys.exit(asyncio.run(main(sys.argv[1:])))
