"""The commands that move agents between the file and a spreadsheet."""

import json
import sys
from pathlib import Path

import click

from callwheel import control, show
from callwheel.cli.base import asker, change, config_file, config_option, json_option, main
from callwheel.problem import Problem

MANY = 2000
HAND_EDITS = "An import reloads the file, which also puts these edits by hand in use:"
WHAT_TO_DO = "If they are right, run `callwheel reload` first, or add --with-hand-edits. Otherwise undo them."


@main.group()
@config_option
def agents() -> None:
    """Import agents from a spreadsheet, or export them to one."""


@agents.command("import")
@config_option
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--with-hand-edits", is_flag=True, help="Also put in use any edits by hand that wait for a reload.")
def import_agents(file: Path, dry_run: bool, with_hand_edits: bool) -> None:
    """Add and update agents from a CSV or xlsx with the columns id, name, number and groups.

    It is all or nothing, and removes no agent. An empty cell leaves what is there.
    """
    from callwheel.config.document import Document
    from callwheel.editing import roster, saving
    from callwheel.sheets import read_sheet

    def ignoring(columns: list[str]) -> None:
        click.echo(f"Ignoring the columns {show.plain(', '.join(columns))}.", err=True)

    path = config_file()
    is_running = control.is_running(path)
    hand_edits = control.ask(path, "unloaded_changes") if is_running else []
    listed = "\n".join(f"  {show.plain(line)}" for line in hand_edits)
    is_blocked = bool(hand_edits) and not with_hand_edits
    try:
        edit = roster.Import(str(file), read_sheet(file, roster.COLUMNS, "id", ignoring))
        if len(edit.rows) > MANY and sys.stderr.isatty():
            click.echo(f"Checking {len(edit.rows):,} rows…", err=True)
        if dry_run or is_blocked:
            saving.draft(Document(path), path, edit)
        else:
            saving.save(path, edit)
        if edit.said and is_blocked and not dry_run:
            raise Problem(f"{HAND_EDITS}\n{listed}\n{WHAT_TO_DO}")
    except Problem as problem:
        raise Problem(f"{problem}\nNothing was imported.") from None
    for row in edit.totals:
        click.echo(f"Ignoring row {row}, which holds totals. If it is an agent, give them a name.", err=True)
    for line in edit.said:
        click.echo(show.plain(line))
    added = sum(line.startswith("add") for line in edit.said)
    unchanged = len(edit.rows) - len(edit.totals) - len(edit.said)
    summary = f"{added:,} added, {len(edit.said) - added:,} changed, {unchanged:,} as they were"
    click.echo(f"{summary}{'; but this was a dry run' * dry_run}.")
    if edit.said and hand_edits:
        click.echo("\n".join([HAND_EDITS, listed, *[WHAT_TO_DO] * is_blocked]))
    if edit.said and not dry_run:
        # With no edits by hand, the leader has seen every removal. A standby's file may just lack a newer agent.
        maybe_reused = [] if is_running and not hand_edits else edit.added
        for note in asker()("imported", sheet=show.plain(file), changed=edit.said, added=maybe_reused)["notes"]:
            click.echo(show.plain(note))
        if control.is_running(path):
            change("Reloaded.", "reload")


@agents.command()
@config_option
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
@json_option
def export(file: Path | None, as_json: bool) -> None:
    """Print the agents as CSV, or write them to a new .csv or .xlsx file."""
    from callwheel import sheets
    from callwheel.config import load_without_services
    from callwheel.config.document import Document
    from callwheel.editing.roster import COLUMNS, rows_of

    if file and file.suffix.lower() not in ((".json",) if as_json else (".csv", ".xlsx")):
        raise click.UsageError("name a .csv or .xlsx file, or with --json a .json one")
    load_without_services(config_file())
    rows = rows_of(Document(config_file()).data)
    text = json.dumps(rows) + "\n" if as_json else sheets.as_csv(rows, COLUMNS)
    if file is None:
        click.echo(text, nl=False)
        return
    content = (
        sheets.as_xlsx(rows, COLUMNS)
        if file.suffix.lower() == ".xlsx"
        else (sheets.BOM * (not as_json) + text).encode()
    )
    try:
        with file.open("xb") as out:
            out.write(content)
    except OSError as error:
        raise Problem(f"{file} cannot be written: {error.strerror}") from None
    click.echo(f"Wrote {len(rows):,} agents to {file}.")
