"""`make bench`. Exits 1 if a target is missed."""

import sys

import click
import uvloop

from bench import alone, beside, failures, flat, interfaces, watched
from bench.rows import report
from callwheel.lab.processes import allow_many_files

SUITES = {
    "alone": ("The router alone", alone.measure),
    "flat": ("An event, with 10 or 20,000 agents and no line, then with a line of 10,000", flat.measure),
    "history": ("With a month of 1,000,000 calls", watched.measure),
    "interfaces": ("Commands, routes and pages, with no targets", interfaces.measure),
    "failures": ("Under each failure, with no targets", failures.measure),
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(["beside", *beside.PATHS, *SUITES]))
def main(names: tuple[str, ...]) -> None:
    allow_many_files()
    paths = [name for name in beside.PATHS if name in names or "beside" in names or not names]
    met = [report("Beside app_queue", uvloop.run(beside.measure(paths)), "app_queue")] if paths else []
    for name, (title, measure) in SUITES.items():
        if name in names or not names:
            met.append(report(title, uvloop.run(measure()), "ten times the size" if name == "interfaces" else ""))
    sys.exit(not all(met))


main()
