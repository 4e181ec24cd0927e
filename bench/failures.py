"""What each failure costs a caller, timed at the lab's phones."""

import signal
import sqlite3
import time
from collections.abc import Awaitable, Callable
from contextlib import closing

from bench.rows import Row, spread
from callwheel.config.document import Document
from callwheel.lab.command import DEMO
from callwheel.lab.install import find
from callwheel.lab.lab import Lab, scratch_lab
from callwheel.lab.processes import until
from callwheel.lab.rehearsal import rehearse

SAMPLES = 5
NUMBER = "02079460000"


async def first_ring(lab: Lab) -> float:
    call = await lab.place(NUMBER, "07700900001")
    await call.hang_up()
    return call.rings[0].began_at - call.began_at


async def refused(lab: Lab) -> float:
    await lab.router.stop()
    return await first_ring(lab)


async def frozen(lab: Lab) -> float:
    lab.router.signal(signal.SIGSTOP)
    return await first_ring(lab)


async def locked(lab: Lab) -> float:
    with closing(sqlite3.connect(lab.folder / "callwheel.db")) as intruder:
        intruder.execute("BEGIN IMMEDIATE")
        await first_ring(lab)
        return await first_ring(lab)


async def restarted(lab: Lab) -> float:
    outside = [await lab.make_busy(agent) for agent in lab.phones.accounts]
    call = await lab.place(NUMBER, "07700900001")
    await lab.router.stop()
    await outside[0].hang_up()
    began = time.monotonic()
    lab.router.start()
    await until(lambda: call.rings, "the waiting caller's ring")
    return call.rings[0].began_at - began


CASES: dict[str, Callable[[Lab], Awaitable[float]]] = {
    "a new call's first ring, all well": first_ring,
    "the same, router dead": refused,
    "the same, router frozen": frozen,
    "the same, store locked": locked,
    "starting the router to a waiting caller's ring": restarted,
}


async def measure() -> list[Row]:
    rows = []
    for name, case in CASES.items():
        samples = []
        for _ in range(SAMPLES):
            async with scratch_lab(rehearse(Document(DEMO)), find("22")) as lab:
                samples.append(1000 * await case(lab))
        rows.append(Row(name, spread(samples)))
    return rows
