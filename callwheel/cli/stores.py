"""The commands that back up, restore and move the store."""

import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from callwheel import control, show
from callwheel.cli.base import config_file, config_option, main
from callwheel.problem import Problem

if TYPE_CHECKING:
    from callwheel.store.backups import Restored


def _progress(done: int, whole: int) -> None:
    if sys.stderr.isatty():
        click.echo(f"\r{done:,} of {whole:,} rows" if done < whole else "\r\033[K", nl=False, err=True)


@main.command()
@config_option
@click.argument("destination", type=click.Path(), default=".")
@click.option("--store-only", is_flag=True, help="Leave out the site's file, which may hold secrets.")
def backup(destination: str, store_only: bool) -> None:
    """Copy the store and the site's file to one new file, or into a folder, whether or not the router is running."""
    from callwheel.config import load_without_services
    from callwheel.store.backups import back_up

    in_use = control.is_running(config_file()) and control.ask(config_file(), "flush")
    source, copy = Path(in_use) if in_use else load_without_services(config_file()).store, Path(destination)
    if copy.is_dir() or destination.endswith("/"):
        copy /= time.strftime("callwheel-%Y%m%d-%H%M%S.db")
    try:
        site = None if store_only else config_file().read_bytes()
    except OSError as error:
        raise Problem(f"{config_file()} cannot be read ({error.strerror}): add --store-only to leave it out") from None
    back_up(source, copy, site, _progress)
    click.echo(f"Copied {source}{'' if store_only else f' and {config_file()}'} to {copy}.")


@main.command()
@config_option
@click.argument("backup", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--with-file", is_flag=True, help="Restore the site's file too. A missing one always is.")
def restore(backup: Path, with_file: bool) -> None:
    """Put a backup in the store's place, and keep the store that it replaces. Stop the routers first."""
    from callwheel.config import load_without_services
    from callwheel.files import restore_site_file
    from callwheel.store import backups
    from callwheel.store.reused_ids import InFile
    from callwheel.store.sqlite_files import unused_name

    path = config_file()
    if control.is_running(path):
        raise Problem("stop the router first: the dialplan's fallback takes the calls meanwhile")
    saved = backups.inspect_backup(backup)
    if with_file and saved is None:
        raise Problem(f"{backup} does not include the site's file, so nothing was restored: leave out --with-file")
    wanted = saved if with_file or not path.exists() else None
    site = load_without_services(path, wanted)
    place, in_file = site.store, InFile(site.names, site.plan.groups) if wanted is None else None
    restored = backups.restore(backup, place, in_file, path.resolve().parent, _progress)
    click.echo(f"Restored {place} from {backup}.")
    if restored.replaced:
        click.echo(f"The store that it replaced is kept as {restored.replaced}.")
    if saved is not None and not (path.exists() and path.read_bytes() == saved):
        if wanted is None:
            click.echo(f"{path} differs from the backup's copy, and was left as it is. --with-file restores that too.")
        else:
            earlier = unused_name(path.resolve(), "replaced") if path.exists() else None
            restore_site_file(path.resolve(), wanted, earlier)
            click.echo(f"Restored {path}" + (f", and kept the file that it replaced as {earlier}." if earlier else "."))
    _tell_of(restored)


def _tell_of(restored: "Restored") -> None:
    for leaver in restored.leavers:
        named = f" ({leaver.name})" if leaver.name else ""
        click.echo(
            f"The {leaver.kind} {leaver.id}{named} of the backup is not the one in the file, so what was theirs is "
            f"suspended. If they are the same, start the router and run `callwheel {leaver.kind} restore {leaver.id}`."
        )
    for note in restored.access:
        click.echo(note)
    if callbacks := restored.unknown_callbacks:
        rows = [
            (one["caller"], one["flow"], time.strftime("%F %R", time.localtime(one["requested_at"])))
            for one in callbacks
        ]
        click.echo(
            "\nThese callers were waiting for a callback when the backup was made. They may have been reached since, "
            "so the router calls only those who are still in line on the PBX. Once it has started, `callwheel status` "
            f"shows those as waiting. The others are left to you:\n{show.table(('CALLER', 'FLOW', 'ASKED AT'), rows)}"
        )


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
    from callwheel.store.backups import as_store
    from callwheel.store.copying import move
    from callwheel.store.reused_ids import InFile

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
    with ExitStack() as stack:
        rows_from, restored = source, None
        if origin and isinstance(source, Path):
            site = load_without_services(config_file()) if config_file().exists() else None
            in_file = InFile(site.names, site.plan.groups) if site else None
            rows_from, restored = stack.enter_context(as_store(source, in_file))
        rows = move(rows_from, target.resolve() if isinstance(target, Path) else target, _progress)
    click.echo(
        f"Copied {rows:,} rows from {source} to {target}. Name it as `store`, and run `callwheel asterisk-conf` again."
    )
    if restored:
        _tell_of(restored)
