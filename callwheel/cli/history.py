"""The commands that look back: calls, reports and the audit trail; and erasing a caller."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

from callwheel import control, show
from callwheel.cli.base import asker, change, config_file, config_option, json_option, main

Data = dict[str, Any]
Decorator = Callable[[Callable[..., None]], Callable[..., None]]

PAGE = 1000
WHEN = "A day, a time such as 2030-06-03T14:00, today, yesterday, or so long ago, such as 7d."


def options(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def period(since: str | None = None) -> Decorator:
    return options(
        click.option("--since", metavar="WHEN", default=since, show_default=True, help=WHEN),
        click.option("--until", metavar="WHEN", help="The same. A day is included whole."),
    )


filters = options(
    click.option("--flow", help="Of this flow alone."),
    click.option("--number", help="To this dialled number alone."),
    click.option("--group", help="Of this group alone."),
)
forms = options(json_option, click.option("--csv", "as_csv", is_flag=True, help="Print CSV."))
limit_option = click.option(
    "--limit", type=click.IntRange(0), help="The latest so many; 0 is all.  [default: 50 in a table, otherwise all]"
)


def _pages(operation: str, limit: int, arguments: Data) -> Iterator[list[Data]]:
    ask, count, after = asker(), 0, None
    while True:
        page = ask(operation, **arguments, after=after, limit=min(PAGE, limit - count) if limit else PAGE)
        count, after = count + len(page["rows"]), page["next"]
        yield page["rows"]
        if count > PAGE and sys.stderr.isatty():
            click.echo(f"\r{count:,} rows" if after else "\r\033[K", nl=False, err=True)
        if after and count == limit:
            click.echo(f"These are the latest {limit:,}: add --limit 0 for all.", err=True)
        if not after or count == limit:
            return


def print_list(
    operation: str, shown: Sequence[str], limit: int | None, as_json: bool, as_csv: bool, **arguments: Any
) -> None:
    pages = _pages(operation, (0 if as_json or as_csv else 50) if limit is None else limit, arguments)
    if as_csv:
        _print_csv(operation, pages)
    elif as_json:
        opening = "["
        for rows in filter(None, pages):
            click.echo(opening + json.dumps(rows)[1:-1], nl=False)
            opening = ", "
        click.echo("[]" if opening == "[" else "]")
    else:
        click.echo(show.figures(shown, [_for_a_table(row) for rows in pages for row in rows]))


def _for_a_table(row: Data) -> Data:
    """Without a mark, an attempt to call somebody back looks like one more call from them."""
    return row | {"result": f"{row['result']} (calling back)"} if row.get("callback") else row


def _print_csv(operation: str, pages: Iterator[list[Data]]) -> None:
    from callwheel.shapes import COLUMNS
    from callwheel.sheets import as_csv

    for number, rows in enumerate(pages):
        click.echo(as_csv(rows, COLUMNS[operation], header=not number), nl=False)


@main.command()
@config_option
@period()
@filters
@click.option("--agent", help="That this agent talked to.")
@click.option("--caller", help="From this number.")
@click.option("--result", help="That ended so, such as answered or abandoned.")
@limit_option
@forms
def calls(**arguments: Any) -> None:
    """List calls that have ended, the latest first."""
    shown = "id", "arrived_at", "caller", "number", "flow", "group", "agent", "result", "wait", "talk"
    print_list("list_calls", shown, **arguments)


@main.command()
@config_option
@click.option(
    "--by", type=click.Choice(["flow", "number", "group", "agent", "hour", "day"]), default="flow", show_default=True
)
@click.option(
    "--unreached", is_flag=True, help="List instead those who gave up or were cut off, and are still to be reached."
)
@period("today")
@filters
@forms
def report(by: str, unreached: bool, as_json: bool, as_csv: bool, **arguments: Any) -> None:
    """Show what became of the calls, over whole hours of the site's time zone."""
    if unreached:
        print_list(
            "report_unreached",
            ("arrived_at", "caller", "caller_name", "flow", "wait", "tries"),
            0,
            as_json,
            as_csv,
            **arguments,
        )
        return
    if by == "agent" and any([arguments.pop("flow"), arguments.pop("number")]):
        raise click.UsageError("an agent's time belongs to no one flow or number: narrow this with --group")
    operation = "report_agents" if by == "agent" else "report_calls"
    data = asker()(operation, **arguments, **({} if by == "agent" else {"by": by}))
    if as_csv:
        _print_csv(operation, iter([data["rows"]]))
    else:
        click.echo(json.dumps(data) if as_json else show.report(data))


@main.command()
@config_option
@period()
@click.option("--who", help="By this user alone.")
@limit_option
@forms
def audit(**arguments: Any) -> None:
    """List who changed what, the latest first."""
    print_list("list_audit", ("at", "who", "source", "action", "what", "details"), **arguments)


@main.command()
@config_option
@click.argument("caller")
@click.confirmation_option(prompt="This cannot be undone. Erase them?")
def erase(caller: str) -> None:
    """Erase a caller's number and name from the store. Their calls still count in reports."""
    change("Erased.", "erase", erased=caller)


@main.command()
@config_option
def top() -> None:
    """Watch the floor, until Ctrl-C."""
    from callwheel.cli.top import watch

    watch(lambda operation: control.ask(config_file(), operation))
