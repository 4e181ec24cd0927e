"""`callwheel lab`."""

import asyncio
import signal
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rich.console import Console

from callwheel.config.document import Document
from callwheel.lab import scenario
from callwheel.lab.install import Install, find
from callwheel.lab.lab import scratch_lab
from callwheel.lab.rehearsal import Rehearsal, rehearse
from callwheel.lab.shares import print_shares
from callwheel.lab.stage import Stage
from callwheel.lab.traffic import GAP, Traffic
from callwheel.problem import Problem

DEMO = Path(__file__).with_name("demo.yaml")

screen = Console(highlight=False, markup=False, soft_wrap=True)


def run_traffic(file: Path | None, calls: int | None, version: str | None) -> None:
    rehearsal = rehearse(Document(file or DEMO))
    if not rehearsal.numbers:
        raise Problem(f"{file} has no flow to call")
    install = find(version)
    screen.print(f"Starting Asterisk, the router and a phone for each agent of {file or 'the demo site'}.")
    run_until_stopped(_in_a_lab(rehearsal, install, calls, demo=file is None))


async def _in_a_lab(rehearsal: Rehearsal, install: Install, calls: int | None, demo: bool) -> None:
    async with scratch_lab(rehearsal, install) as lab:
        await show_traffic(lab, calls, demo)


async def show_traffic(stage: Stage, calls: int | None, demo: bool, gap: float = GAP) -> None:
    traffic = Traffic(stage, screen)
    if demo:
        await traffic.cast_demo()
    screen.print(f"Placing {calls} calls.\n" if calls else "Placing calls until you press Ctrl-C.\n")
    with suppress(asyncio.CancelledError):
        await traffic.run(calls, gap)
    stage.phones.on_change = lambda _: None
    await print_shares(stage, screen)
    if uncalled := stage.rehearsal.numbers[len(traffic.placed) :]:
        screen.print(f"{len(uncalled)} of the numbers were not called: that takes more calls.")


def run_scenarios(paths: Sequence[Path], default_site: Path, version: str | None) -> None:
    files = [file for path in paths for file in (sorted(path.glob("*.y*ml")) if path.is_dir() else [path])]
    if not files:
        raise Problem(f"there is no .yaml file in {paths[0]}")
    scenarios = [scenario.read(file, default_site) for file in files]
    run_until_stopped(_play_all(scenarios, find(version)))


async def _play_all(scenarios: list[scenario.Scenario], install: Install) -> None:
    failures = []
    for one in scenarios:
        screen.print(str(one.path), style="bold")
        async with scratch_lab(one.rehearsal, install) as lab:
            try:
                await one.play(lab, lambda step: screen.print(f"  ok  {step.text}"))
            except Problem as failure:
                screen.print("  FAILED", style="red")
                failures.append(str(failure))
    screen.print(f"Scenarios: {len(scenarios) - len(failures)} of {len(scenarios)} passed.")
    if failures:
        raise Problem("\n".join(failures))


def run_until_stopped(job: Coroutine[Any, Any, None]) -> None:
    """Ctrl-C, SIGTERM and a closed terminal all cancel the job, which then cleans up."""

    async def run() -> None:
        task = asyncio.create_task(job)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        try:
            await task
        except asyncio.CancelledError:
            raise Problem("Stopped.") from None
        except ExceptionGroup as group:
            raise group.exceptions[0] from None

    asyncio.run(run())
