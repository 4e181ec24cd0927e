"""The same SIP calls through Callwheel and through app_queue, on one Asterisk. They take turns to go first."""

from collections.abc import Awaitable, Callable, Iterable
from statistics import median
from typing import NamedTuple

from bench import paths
from bench.rig import ROUTERS, Rig, rig
from bench.rows import ROUNDS, Row, p99, say, spread


class Figure(NamedTuple):
    name: str
    of: Callable[[list[float]], float]
    times: float = 0
    """Better than app_queue; or else at most `later` behind it."""
    later: float = 0
    unit: str = "ms"


class Path(NamedTuple):
    run: Callable[[Rig, str, int], Awaitable[list[float]]]
    agents: int
    figures: list[Figure]
    ring: int = 20


PATHS = {
    "hand_off": Path(
        paths.hand_off, 5, [Figure("hang-up to that agent's next ring", median, 100), Figure("the same, p99", p99, 100)]
    ),
    "fall_through": Path(paths.fall_through, 30, [Figure("unanswered ring to the next agent's", median, 200)], ring=1),
    "arrival": Path(paths.arrival, 10, [Figure("arrival to first ring, 10 agents", median, later=1.5)]),
    "many_agents": Path(paths.arrival, 5000, [Figure("the same, 5,000 agents", median, 2)]),
    "rush": Path(paths.rush, 5000, [Figure("the same at 500 calls a second, p99", p99, 3)]),
    "burst": Path(paths.burst, 50, [Figure("300 callers at once for 50 agents, all served", max, 2, unit="s")]),
    "waiting": Path(paths.waiting, 1, [Figure("CPU with 1,000 callers waiting", max, 2, unit="%")]),
}
SCALES = {"ms": 1000, "s": 1, "%": 100}


def _row(figure: Figure, rounds: dict[str, list[list[float]]]) -> Row:
    theirs, ours = ([SCALES[figure.unit] * figure.of(samples) for samples in rounds[router]] for router in ROUTERS)
    times, later = median(theirs) / median(ours), median(ours) - median(theirs)
    verdict = (f"{times:.3g}× better, wanted {figure.times}×", times >= figure.times)
    if not figure.times:
        verdict = f"{later:.1f} ms later, wanted at most {figure.later}", later <= figure.later
    return Row(figure.name, spread(ours, figure.unit), spread(theirs, figure.unit), *verdict)


async def measure(names: Iterable[str]) -> list[Row]:
    rows = []
    for name in names:
        path, rounds = PATHS[name], {router: list[list[float]]() for router in ROUTERS}
        async with rig(path.agents, path.ring) as ready:
            for turn in range(ROUNDS):
                for router in ROUTERS[:: -1 if turn % 2 else 1]:
                    say(f"{name}: round {turn + 1}, {router}")
                    await ready.turn_to(router)
                    rounds[router].append(await path.run(ready, router, turn))
        rows += [_row(figure, rounds) for figure in path.figures]
        rows += [Row(f"  {remark}", "") for remark in ready.remarks]
    return rows
