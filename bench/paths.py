"""The paths that are timed. Each plays the same calls through one router and returns its samples, in seconds."""

import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from bench.rig import Rig
from bench.sipp import Sipp
from callwheel.lab.processes import until

LONGEST_RUN = 180


@asynccontextmanager
async def phones(rig: Rig, router: str, agent: Sipp, calls: int, per_second: float) -> AsyncIterator[Sipp]:
    caller = Sipp("caller", rig.folder, rig.callers, "-s", router, "-m", calls, "-l", calls, "-r", per_second, rig.pbx)
    agent.start()
    try:
        await until(lambda: is_listening(rig), "the agents' phones to listen")
        caller.start()
        yield caller
        await rig.clear()
    finally:
        await caller.quit()
        await agent.quit()


def is_listening(rig: Rig) -> bool:
    return f":{rig.agents.port:04X} " in Path("/proc/net/udp").read_text()


def talking_agents(rig: Rig, seed: int, shortest: int, longest: int) -> Sipp:
    """Talks vary, in milliseconds, so that they end at every phase of app_queue's one-second poll."""
    lengths, talks = random.Random(seed), rig.folder / "talks.csv"
    talks.write_text("SEQUENTIAL\n" + "".join(f"{lengths.randint(shortest, longest)}\n" for _ in range(1000)))
    return Sipp("agent", rig.folder, rig.agents, "-inf", talks)


async def hand_off(
    rig: Rig, router: str, seed: int, calls: int = 20, talks: tuple[int, int] = (200, 1200)
) -> list[float]:
    """From an agent's BYE to the next INVITE to that agent, while callers wait."""
    agent = talking_agents(rig, seed, *talks)
    async with phones(rig, router, agent, calls, per_second=40) as caller:
        await until(lambda: caller.finished, "every caller to be served", LONGEST_RUN)
    rings, hang_ups = agent.requests("INVITE"), agent.requests("BYE")
    if len(rings) != calls:
        raise RuntimeError(f"{router} rang {len(rings)} times for {calls} calls")
    following = (next((ring for ring in rings if ring.user == bye.user and ring.at > bye.at), None) for bye in hang_ups)
    return [ring.at - bye.at for bye, ring in zip(hang_ups, following, strict=True) if ring]


async def fall_through(rig: Rig, router: str, _seed: int) -> list[float]:
    """From the CANCEL of an unanswered ring to the next agent's INVITE."""
    misses, agent = 8, Sipp("silent", rig.folder, rig.agents)
    async with phones(rig, router, agent, calls=1, per_second=10):
        await until(lambda: len(agent.requests("INVITE")) > misses, "the call to go round", LONGEST_RUN)
    rings, cancels = agent.requests("INVITE"), agent.requests("CANCEL")
    return [ring.at - cancel.at for cancel, ring in zip(cancels[:misses], rings[1:], strict=False)]


async def arrival(rig: Rig, router: str, seed: int) -> list[float]:
    """From a caller's INVITE to the first agent's, with agents free."""
    calls, agent = 60, talking_agents(rig, seed, 20, 40)
    async with phones(rig, router, agent, calls, per_second=12) as caller:
        await until(lambda: caller.finished, "every caller to be served", LONGEST_RUN)
    return [ring.at - call.at for call, ring in zip(caller.requests("INVITE"), agent.requests("INVITE"), strict=True)]
