"""A fault in a background job must not stop the routing, and a fault in the engine must not be hidden."""

import sys

from callwheel.lab.processes import until
from tests.sip.conftest import NUMBER

FAILING_JOB = """
from callwheel.waiting.callbacks import Callbacks
from callwheel.news.feed import Feed

runs = []

async def run(self):
    runs.append(1)
    if len(runs) < 3:
        raise KeyError("+447700900001")
    print("the job runs again", flush=True)

Callbacks.run = run
Feed.note = lambda self, news: 1 / 0
"""

FAILING_ENGINE = """
from engine.core import Engine
from engine.events import CallerLeft

handle = Engine.handle
Engine.handle = lambda self, event, now: 1 / 0 if isinstance(event, CallerLeft) else handle(self, event, now)
"""


def with_fault(fault):
    async def prepare(lab, _stack):
        lab.router.command = [sys.executable, "-c", f"{fault}\nfrom callwheel.cli import main\nmain()", "serve"]

    return prepare


async def test_a_failed_job_is_restarted_and_shown_while_calls_are_routed(start):
    site = await start(prepare=with_fault(FAILING_JOB))
    log = site.stage.router.log
    await until(lambda: "the job runs again" in log.read_text(), "the job to be restarted")
    await site.do("x dials; a answers; x hangs up")
    assert (await site.ended("x"))["agent"] == "a"
    warnings = "\n".join((await site.stage.ask("status"))["warnings"])
    assert "the job `callbacks` failed 2 times" in warnings
    assert "the job `live events` failed" in warnings
    assert "+4477" not in warnings
    assert "KeyError" in log.read_text()
    log.unlink()  # Its tracebacks are expected.


async def test_a_fault_in_the_engine_stops_the_router_and_the_fallback_takes_the_calls(start):
    site = await start("a", prepare=with_fault(FAILING_ENGINE))
    router = site.stage.router
    await site.do("x dials; a answers; y dials; expect 1 waiting")
    await site.call_of("y").hang_up()
    await until(lambda: router.process.poll() is not None, "the router to stop")
    assert router.process.returncode == 1
    assert "ZeroDivisionError" in router.log.read_text()
    assert "its engine failed" in router.log.read_text()
    await site.call_of("x").hang_up()
    later = site.phones.dial(NUMBER)
    await until(lambda: later.answered and later.hunted, "the fallback to connect the caller")
    router.log.unlink()
