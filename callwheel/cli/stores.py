"""The commands that copy the store."""

import sys
import time
from pathlib import Path

import click

from callwheel import control
from callwheel.cli.base import config_file, config_option, main
from callwheel.problem import Problem


def _progress(done: int, whole: int) -> None:
    if sys.stderr.isatty():
        click.echo(f"\r{done:,} of {whole:,} rows" if done < whole else "\r\033[K", nl=False, err=True)


@main.command()
@config_option
@click.argument("destination", type=click.Path(), default=".")
def backup(destination: str) -> None:
    """Copy the store to a new file, or into a folder, whether or not the router is running."""
    from callwheel.config import load_without_services
    from callwheel.store.copying import back_up

    in_use = control.is_running(config_file()) and control.ask(config_file(), "flush")
    source, copy = Path(in_use) if in_use else load_without_services(config_file()).store, Path(destination)
    if copy.is_dir() or destination.endswith("/"):
        copy /= time.strftime("callwheel-%Y%m%d-%H%M%S.db")
    back_up(source, copy, _progress)
    click.echo(f"Copied {source} to {copy}.")


@main.group()
@config_option
def store() -> None:
    """Move the store between SQLite and PostgreSQL."""


@store.command()
@config_option
@click.argument("url")
@click.option("--from", "origin", metavar="URL", help="Copy this one, such as a backup, instead of the file's own.")
def copy(url: str, origin: str | None) -> None:
    """Copy the whole store into an empty PostgreSQL database, or a new SQLite file. Stop the routers first."""
    from callwheel.config import load_without_services, values
    from callwheel.store.copying import move

    if not origin and control.is_running(config_file()):
        raise Problem(
            "stop the router first, or the copy would lack its latest calls: the plain hunt takes over meanwhile"
        )
    try:
        source, target = (
            values.store(origin) if origin else load_without_services(config_file()).store,
            values.store(url),
        )
    except ValueError as error:
        raise Problem(str(error)) from None
    rows = move(source, target.resolve() if isinstance(target, Path) else target, _progress)
    click.echo(
        f"Copied {rows:,} rows from {source} to {target}. Name it as `store`, and run `callwheel asterisk-conf` again."
    )
