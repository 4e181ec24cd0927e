"""The paths that are timed. Each plays the same calls through one router and returns its samples, in seconds."""

import asyncio
import random
import socket
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from bench.rig import Rig
from bench.sipp import Sipp
from callwheel.lab.processes import NotSeen, until

LONGEST_RUN = 180


@asynccontextmanager
async def phones(rig: Rig, router: str, agent: Sipp, calls: int, per_second: float) -> AsyncIterator[Sipp]:
    caller = Sipp("caller", rig.folder, rig.callers, "-s", router, "-m", calls, "-l", calls, "-r", per_second, rig.pbx)
    began = time.time()
    agent.start()
    try:
        await until(lambda: is_listening(rig), "the agents' phones to listen")
        caller.start()
        yield caller
        await rig.clear()
    finally:
        await caller.quit()
        await agent.quit()
    if router == "callwheel" and (hunted := len(agent.first_rings()) - await rig.routed_since(began)) > 0:
        rig.remarks.append(f"in one round, the plain hunt took {hunted:,} of {calls:,} calls")


def is_listening(rig: Rig) -> bool:
    """At this very address: another lab may have the same port."""
    host = int.from_bytes(socket.inet_aton(rig.agents.host), sys.byteorder)
    return f"{host:08X}:{rig.agents.port:04X} " in Path("/proc/net/udp").read_text()


def talking_agents(rig: Rig, seed: int, shortest: int, longest: int) -> Sipp:
    """Talks vary, in milliseconds, so that they end at every phase of app_queue's one-second poll."""
    lengths, talks = random.Random(seed), rig.folder / "talks.csv"
    talks.write_text("SEQUENTIAL\n" + "".join(f"{lengths.randint(shortest, longest)}\n" for _ in range(1000)))
    return Sipp("agent", rig.folder, rig.agents, "-inf", talks)


async def hand_off(
    rig: Rig, router: str, seed: int, calls: int = 125, talks: tuple[int, int] = (200, 1200)
) -> list[float]:
    """From an agent's BYE to the next INVITE to that agent, while callers wait."""
    agent = talking_agents(rig, seed, *talks)
    async with phones(rig, router, agent, calls, per_second=50) as caller:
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


async def _first_rings(rig: Rig, router: str, agent: Sipp, calls: int, per_second: float) -> list[float]:
    """A call is known at the agent's phone by its caller's name."""
    async with phones(rig, router, agent, calls, per_second) as caller:
        with suppress(NotSeen):
            await asyncio.sleep(calls / per_second + 0.5)  # Reading the trace would take a share of the CPU.
            await until(lambda: len(agent.first_rings()) == calls, "every call to ring", 15)
        stopped_at = time.time()
    rung_at = agent.first_rings()
    if unrung := calls - len(rung_at):
        if router == "callwheel":
            raise RuntimeError(f"Callwheel rang nobody for {unrung:,} of {calls:,} calls")
        rig.remarks.append(
            f"in one round, {unrung:,} of app_queue's {calls:,} calls had not rung, and count as of then"
        )
    return [rung_at.get(call.dialog.partition("-")[0], stopped_at) - call.at for call in caller.requests("INVITE")]


async def arrival(rig: Rig, router: str, seed: int) -> list[float]:
    """From a caller's INVITE to the first agent's, with agents free."""
    return await _first_rings(rig, router, talking_agents(rig, seed, 20, 40), calls=60, per_second=12)


async def rush(rig: Rig, router: str, _seed: int) -> list[float]:
    """The phones only ring: answering and bridging so many would take Asterisk three cores, with either router."""
    return await _first_rings(rig, router, Sipp("silent", rig.folder, rig.agents), calls=1500, per_second=500)


async def burst(rig: Rig, router: str, seed: int) -> list[float]:
    """From the first caller's INVITE to the last agent's BYE."""
    agent = talking_agents(rig, seed, 100, 300)
    async with phones(rig, router, agent, calls=300, per_second=3000) as caller:
        await until(lambda: caller.finished, "every caller to be served", LONGEST_RUN)
    if len(hang_ups := agent.requests("BYE")) != 300:
        raise RuntimeError(f"{router} served {len(hang_ups)} of 300 callers")
    return [max(bye.at for bye in hang_ups) - caller.requests("INVITE")[0].at]


async def waiting(rig: Rig, router: str, seed: int) -> list[float]:
    """The share of one core, over a whole round of the watchdog's renewals and the router's checks."""
    calls, seconds = 1001, 31

    async def all_there() -> bool:
        return f"\n{calls + 1} active channels" in "\n" + await rig.command("core show channels count")

    async with phones(rig, router, talking_agents(rig, seed, 100_000, 100_000), calls, per_second=250):
        await until(all_there, "every caller to be waiting", 60)
        await asyncio.sleep(2)
        before = rig.cpu_seconds()
        await asyncio.sleep(seconds)
        used = rig.cpu_seconds() - before
        if not await all_there():
            raise RuntimeError(f"{router} lost some of its waiting callers")
    return [used / seconds]
