"""The commands that say who may use the pages and the API."""

import json
import sys

import click

from callwheel import show
from callwheel.cli.base import asker, config_option, json_option, main, secret_input

ROLES = click.Choice(["admin", "supervisor", "agent", "wallboard"])

group_option = click.option(
    "--group", "groups", multiple=True, help="One that a supervisor runs or a wallboard shows. It may be repeated."
)
agent_option = click.option(
    "--agent", help="Their id in the file: for their own page, and as the phone to listen in from."
)


def _split(groups: tuple[str, ...]) -> list[str]:
    return [name for text in groups for name in text.replace(",", " ").split()]


@main.group()
@config_option
def user() -> None:
    """Add, change, list and remove the users of the pages and the API."""


@user.command()
@config_option
@click.argument("name")
@click.option("--role", type=ROLES, required=True)
@group_option
@agent_option
@click.option("--no-password", is_flag=True, help="For a program, which will have only tokens.")
def add(name: str, role: str, groups: tuple[str, ...], agent: str | None, no_password: bool) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    password = None if no_password else secret_input("Password")
    asker()("add_user", name=name, role=role, groups=_split(groups), agent=agent, password=password)
    click.echo(f"Added {name}.")


@user.command("set")
@config_option
@click.argument("name")
@click.option("--role", type=ROLES)
@group_option
@agent_option
@click.option("--password", is_flag=True, help="Ask for a new one, and log them out everywhere.")
def set_user(name: str, role: str | None, groups: tuple[str, ...], agent: str | None, password: bool) -> None:
    """Change a user."""
    if not (role or groups or password) and agent is None:
        raise click.UsageError("say what to change")
    new = secret_input("Password") if password else None
    done = asker()("set_user", name=name, role=role, groups=_split(groups), agent=agent, password=new)
    click.echo("\n".join([f"Changed {name}.", *done["notes"]]))


@user.command()
@config_option
@click.argument("name")
def remove(name: str) -> None:
    """Remove a user, with their logins and tokens."""
    asker()("remove_user", name=name)
    click.echo(f"Removed {name}.")


@user.command("list")
@config_option
@json_option
def list_users(as_json: bool) -> None:
    """List the users."""
    users = asker()("list_users")
    rows = [user | {"role": "agent, suspended"} if user["suspended"] else user for user in users]
    click.echo(json.dumps(users) if as_json else show.figures(("name", "role", "groups", "agent"), rows))


@main.group()
@config_option
def token() -> None:
    """Make, list and revoke the API's tokens."""


@token.command("add")
@config_option
@click.argument("name", metavar="USER")
@click.option("--label", default="", help="What it is for.")
@click.option("--for", "lasting", metavar="DURATION", help="For so long, such as 90d, instead of until it is revoked.")
def add_token(name: str, label: str, lasting: str | None) -> None:
    """Print a new token, which may do whatever its user may."""
    click.echo(asker()("add_token", user=name, label=label, lasting=lasting))
    if sys.stdout.isatty():
        click.echo("Keep it now: it cannot be shown again.", err=True)


@token.command()
@config_option
@click.argument("name", metavar="ID")
def revoke(name: str) -> None:
    """End a token, at once. Name it by its id, or give it whole."""
    asker()("revoke_token", token=name.removeprefix("cw_").partition("_")[0])
    click.echo("Revoked.")


@token.command("list")
@config_option
@json_option
def list_tokens(as_json: bool) -> None:
    """List the tokens."""
    tokens = asker()("list_tokens")
    click.echo(
        json.dumps(tokens) if as_json else show.figures(("id", "user", "label", "made_at", "expires_at"), tokens)
    )
