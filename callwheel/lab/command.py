"""`callwheel lab`."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rich.console import Console

from callwheel.config.document import Document
from callwheel.config.values import Address
from callwheel.lab import scenario
from callwheel.lab.commentary import Commentary
from callwheel.lab.install import Install, find
from callwheel.lab.lab import scratch_lab
from callwheel.lab.processes import run_until_stopped
from callwheel.lab.rehearsal import Rehearsal, rehearse
from callwheel.lab.shares import print_shares
from callwheel.lab.stage import Stage
from callwheel.lab.traffic import Traffic
from callwheel.problem import Problem

DEMO = Path(__file__).with_name("demo.yaml")

screen = Console(highlight=False, markup=False, soft_wrap=True)


def read_site(file: Path, softphones: Sequence[str]) -> Rehearsal:
    rehearsal = rehearse(Document(file), softphones)
    if not rehearsal.numbers:
        raise Problem(f"{file} has no flow to call")
    if is_demo(file):
        for agent in rehearsal.softphones:
            rehearsal.data["agents"].get(agent, {})["ring"] = "20s"  # The demo's is too short for a person.
    return rehearsal


def is_demo(file: Path) -> bool:
    return file.read_bytes() == DEMO.read_bytes()


def run_traffic(file: Path, calls: int | None, softphones: Sequence[str], version: str | None) -> None:
    rehearsal, install = read_site(file, softphones), find(version)

    async def in_a_lab() -> None:
        async with scratch_lab(rehearsal, install) as lab:
            await show_traffic(lab, calls, is_demo(file))

    site = "the demo site" if is_demo(file) else file
    screen.print(f"Starting Asterisk, the router and a phone for each agent of {site}.")
    run_until_stopped(in_a_lab())


async def show_traffic(stage: Stage, calls: int | None, demo: bool, stay: bool = False) -> None:
    """With `stay`, go on telling of people's calls after the simulated ones."""
    traffic, commentary = Traffic(stage), Commentary(stage, screen)
    await traffic.start_the_shift()
    if demo:
        await traffic.cast_demo()
    _print_softphones(stage)
    if stay or not calls:
        await _open_pages(stage)
    screen.print(
        f"Placing {calls} calls.\n" if calls else f"Placing {'no ' * (calls == 0)}calls, until you press Ctrl-C.\n"
    )
    telling = asyncio.create_task(commentary.run())
    try:
        with suppress(asyncio.CancelledError):
            await traffic.run(calls)
            if calls == 0:
                await telling
        commentary.catch_up()
        await print_shares(stage, screen)
        if calls and (uncalled := stage.rehearsal.numbers[traffic.placed :]):
            screen.print(f"{len(uncalled)} of the numbers were not called: that takes more calls.")
        if stay and not telling.done() and not _cancelled():
            with suppress(asyncio.CancelledError):
                await telling
    finally:
        telling.cancel()


def _cancelled() -> bool:
    task = asyncio.current_task()
    return bool(task and task.cancelling())


async def _open_pages(stage: Stage) -> None:
    password = stage.layout.password("pages")
    known = any(user["name"] == "lab" for user in await stage.ask("list_users"))
    await stage.ask(
        "set_user" if known else "add_user", name="lab", role="admin", groups=[], agent=None, password=password
    )
    screen.print(
        f"Wallboard: http://{stage.layout.published_http or stage.layout.http}/, name lab, password {password}"
    )
    screen.print(f"For commands such as status and why: -c {stage.file}", soft_wrap=True)


def _print_softphones(stage: Stage) -> None:
    layout = stage.layout
    server = layout.published or Address(layout.pbx.host, layout.pbx.sip)
    for name, account in stage.rehearsal.softphones.items():
        screen.print(
            f"Softphone for {name}: server {server} (UDP), user {account}, password {layout.password(account)}"
        )


def run_scenarios(paths: Sequence[Path], default_site: Path, version: str | None) -> None:
    files = [file for path in paths for file in (sorted(path.glob("*.[yY]*[mM][lL]")) if path.is_dir() else [path])]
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
