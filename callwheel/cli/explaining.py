"""The commands that explain, foretell and simulate."""

import json
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import click

from callwheel import control, show
from callwheel.cli.base import asker, config_file, config_option, json_option, main
from callwheel.cli.history import period
from callwheel.problem import Problem

EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)
RINGS_SHOWN = 20


@main.command()
@config_option
@click.argument("call", required=False)
@click.option("--agent", help="Account for this agent's period instead: today, unless --since says otherwise.")
@period()
@json_option
def why(call: str | None, agent: str | None, since: str | None, until: str | None, as_json: bool) -> None:
    """Tell a call's story. CALL is its id, its Asterisk uniqueid, or its caller's number for their latest."""
    if bool(call) == bool(agent) or (call and (since or until)):
        raise click.UsageError("name a call; or else an --agent, and perhaps a period")
    data = (
        asker()("why_call", call=call) if call else asker()("why_agent", agent=agent, since=since or until, until=until)
    )
    click.echo(json.dumps(data) if as_json else "\n".join(map(show.plain, (_story if call else _account)(data))))


def _story(data: dict[str, Any]) -> Iterator[str]:
    yield f"Call {data['call']}, on {data['steps'][0]['at'][:10]}"
    for step in data["steps"]:
        yield f"{step['at'][11:19]}  {step['text']}"
        yield from (f"{'':10}{detail}" for detail in step["details"])
    yield from (f"Earlier: {name}, at {show.moment(at)}" for name, at in data["earlier"].items())


def _account(data: dict[str, Any]) -> Iterator[str]:
    yield f"From {show.moment(data['since'])} until {show.moment(data['until'])}"
    yield from data["summary"]
    if times := sorted(data["seconds"].items(), key=lambda pair: -pair[1]):
        yield "Their time: " + "; ".join(f"{show.clock(seconds)} {state}" for state, seconds in times if seconds) + "."
    for ring in data["rings"][-RINGS_SHOWN:]:
        outcome = (ring["outcome"] or "not over").replace("_", " ")
        yield f"{show.moment(ring['at'])}  {ring['call']}  {outcome}: {ring['why']}"


@main.command("next")
@config_option
@click.argument("number")
@click.option("--caller", metavar="NUMBER", help="From this number, which may have a sticky agent or a priority.")
@json_option
def foretell(number: str, caller: str | None, as_json: bool) -> None:
    """Say whom a call to this number or flow would ring now, in order, and why. It changes nothing."""
    data = control.ask(config_file(), "foretell", number=number, caller=caller)
    rows = [(turn, " ".join(ring["agents"]), ring["group"], ring["why"]) for turn, ring in enumerate(data["rings"], 1)]
    rings = [show.table(("RING", "AGENT", "GROUP", "WHY"), rows), "If nobody answered:"] if rows else []
    click.echo(json.dumps(data) if as_json else "\n".join([*rings, data["then"], *data["notes"]]))


def _show_progress(done: float) -> None:
    if sys.stderr.isatty():
        click.echo(f"\rSimulating: {done:.0%}" if done < 1 else "\r\033[K", nl=False, err=True)


@main.command()
@config_option
@click.argument("logs", metavar="[QUEUE_LOG]...", nargs=-1, type=EXISTING)
@click.option(
    "--queue-log", "more_logs", multiple=True, type=EXISTING, help="The same as naming it above. It may be gzipped."
)
@period()
@click.option(
    "--calls-per-hour", multiple=True, metavar="[FLOW=]N[,N…]", help="One rate, or one for each hour in turn."
)
@click.option("--talk", metavar="DURATION", help="The average talk, with --calls-per-hour.")
@click.option("--patience", metavar="DURATION", help="How long callers wait, on average.  [default: never]")
@click.option("--answer-rate", multiple=True, metavar="[AGENT=]N%", help="Of rings.  [default: 100%]")
@click.option("--answer-after", metavar="DURATION", help="How long a phone rings first.  [default: 3s]")
@click.option("--hours", type=click.IntRange(1, 24 * 366), help="How long the calls go on.  [default: 8]")
@click.option("--first-hour", type=click.IntRange(0, 23), help="The hour of the day at which they begin.  [default: 9]")
@click.option("--compare", type=EXISTING, metavar="OTHER.yaml", help="Run this file too, on the same calls.")
@click.option("--staff-for", metavar="80/20", help="Find the fewest agents for each hour: 80% answered within 20 s.")
@click.option("--runs", type=click.IntRange(1, 1000), help="[default: from 20 down to 2, as the calls grow]")
@click.option("--seed", type=int, default=1, show_default=True)
@json_option
@click.option("--html", type=click.File("w", "utf-8", atomic=True), help="Write a page with charts to this file.")
def simulate(
    logs: tuple[Path, ...],
    more_logs: tuple[Path, ...],
    since: str | None,
    until: str | None,
    compare: Path | None,
    staff_for: str | None,
    runs: int | None,
    seed: int,
    as_json: bool,
    html: Any,
    **figures: Any,
) -> None:
    """Run the file on yesterday's calls; or on another period's, on app_queue's logs, or on stated traffic."""
    from callwheel.config import load_without_services
    from callwheel.simulation import jobs, showing, sources, staffing, study

    stated = {name: value for name, value in figures.items() if value not in (None, ())}
    if stated and (logs + more_logs or since or until):
        option = "--" + next(iter(stated)).replace("_", "-")
        raise click.UsageError(f"{option} is for stated traffic: a queue_log or a period brings its own calls")
    if stated and not stated.keys() >= {"calls_per_hour", "talk"}:
        raise click.UsageError("stated traffic needs both --calls-per-hour and --talk")
    if staff_for and (compare or runs):
        raise click.UsageError("--staff-for goes with neither --compare nor --runs")
    if compare and str(compare) == str(config_file()):
        raise Problem("that is the file itself: compare it with a changed copy")
    sites = {str(path): load_without_services(path) for path in (config_file(), compare) if path}
    site = sites[str(config_file())]
    traffic = sources.traffic_of(site, time.time(), logs + more_logs, since, until, stated, bearable=not staff_for)
    spread = partial(jobs.on_every_core, _show_progress)
    data: Any = (
        staffing.staff(site, traffic, staff_for, seed, spread)
        if staff_for
        else study.study(sites, traffic, runs or study.usual_runs(traffic), seed, spread)
    )
    if html:
        html.write(showing.as_html(data))
    click.echo(json.dumps(data) if as_json else showing.as_text(data))
