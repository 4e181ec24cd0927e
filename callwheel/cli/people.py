"""The commands that change agents, opening hours and sticky callers."""

from typing import Any

import click

from callwheel import control
from callwheel.cli.base import CONFIG, DEFAULT_FILE, change, config_option, main, secret_input
from callwheel.cli.history import forms, print_list
from callwheel.problem import Problem


@main.group()
@config_option
def agent() -> None:
    """Switch an agent, log them in or out, change their wrap-up or PIN, or restore one who was removed."""


def _agent_ids(context: click.Context, _argument: click.Parameter, typed: str) -> list[str]:
    try:
        agents = control.ask(context.meta[CONFIG] or DEFAULT_FILE, "list_agents")
    except Problem:
        return []
    return [agent["id"] for agent in agents if agent["id"].startswith(typed)]


agent_argument = click.argument("name", metavar="ID", shell_complete=_agent_ids)


group_option = click.option("--group", help="In this one of their groups alone.")


@agent.command()
@config_option
@agent_argument
@group_option
def on(name: str, group: str | None) -> None:
    """Let the agent take calls."""
    change(f"{name} is ON{f' in {group}' if group else ''}.", "switch", agent=name, on=True, group=group)


@agent.command()
@config_option
@agent_argument
@group_option
@click.option("--reason", default="", help="Why, such as lunch. It is shown in status and queue_log.")
def off(name: str, group: str | None, reason: str) -> None:
    """Offer the agent no more calls. A call in progress goes on."""
    change(
        f"{name} is OFF{f' in {group}' if group else ''}.", "switch", agent=name, on=False, reason=reason, group=group
    )


@agent.command()
@config_option
@agent_argument
@click.option("--extend", metavar="DURATION", help="Make it longer by so much, such as 30s.")
def wrapup(name: str, extend: str | None) -> None:
    """End the agent's wrap-up, or extend it."""
    change(f"{name}'s wrap-up is {f'{extend} longer' if extend else 'over'}.", "wrapup", agent=name, extend=extend)


@agent.command()
@config_option
@agent_argument
@click.argument("desk")
def login(name: str, desk: str) -> None:
    """Log the agent in at one of the desks."""
    change(f"{name} is logged in at {desk}.", "login", agent=name, desk=desk)


@agent.command()
@config_option
@agent_argument
def logout(name: str) -> None:
    """Log the agent out of their desk."""
    change(f"{name} is logged out.", "login", agent=name, desk=None)


@agent.command()
@config_option
@agent_argument
def pin(name: str) -> None:
    """Set the agent's PIN, and lift any lock. It is asked for, or read from standard input."""
    change(f"{name} has a new PIN.", "set_pin", agent=name, pin=secret_input("PIN").strip())


@agent.command("restore")
@config_option
@click.argument("name", metavar="ID")
def restore_agent(name: str) -> None:
    """Bring back the removed agent who last had this id, with their login, PIN, switch, sticky callers and history.

    For an earlier one, give their name in the history, such as 101~1.
    """
    change("Restored.", "restore_agent", agent=name)


@main.group("group")
@config_option
def group_commands() -> None:
    """Restore a group that was removed."""


@group_commands.command("restore")
@config_option
@click.argument("name", metavar="ID")
def restore_group(name: str) -> None:
    """Say that a group which was added again is the earlier one, with its supervisors, wallboards and history."""
    change("Restored.", "restore_group", group=name)


@main.command()
@config_option
@click.argument("how", type=click.Choice(["open", "close", "auto"]))
@click.argument("schedule")
@click.option("--for", "lasting", metavar="DURATION", help="For so long, such as 2h, instead of until `hours auto`.")
def hours(how: str, schedule: str, lasting: str | None) -> None:
    """Hold a schedule open or closed, or let it go by its hours again."""
    said = {"open": "is held open", "close": "is held closed", "auto": "goes by its hours"}[how]
    is_open = None if how == "auto" else how == "open"
    change(
        f"{schedule} {said}{f' for {lasting}' if lasting and how != 'auto' else ''}.",
        "override",
        schedule=schedule,
        is_open=is_open,
        lasting=lasting,
    )


@main.group()
@config_option
def sticky() -> None:
    """Set, list and forget callers' sticky agents."""


flow_option = click.option("--flow", help="In this flow alone.")


@sticky.command("set")
@config_option
@click.argument("flow")
@click.argument("caller")
@agent_argument
def set_sticky(flow: str, caller: str, name: str) -> None:
    """Send this caller to this agent first, as if they had just talked."""
    change(f"{caller} goes to {name} first.", "stick", flow=flow, caller=caller, agent=name)


@sticky.command()
@config_option
@click.argument("caller")
@flow_option
def forget(caller: str, flow: str | None) -> None:
    """Route this caller as a new one."""
    change(f"{caller} has no sticky agent now.", "unstick", caller=caller, flow=flow)


@sticky.command("list")
@config_option
@click.argument("caller", required=False)
@flow_option
@forms
def list_sticky(**arguments: Any) -> None:
    """List the pairs, or one caller's."""
    print_list("list_sticky", ("caller", "agent", "flow", "talked_at"), 0, **arguments)


@main.command()
@config_option
@click.argument("call")
@click.option("--flow", help="To this flow.")
@click.option("--agent", "name", help="To this agent, who must be free.")
def move(call: str, flow: str | None, name: str | None) -> None:
    """Move a waiting caller, by the id that `status` shows. With no option, to the front of the line."""
    change("Moved.", "move", call=call, flow=flow, agent=name)


@main.command("cancel-callback")
@config_option
@click.argument("name", metavar="ID")
def cancel_callback(name: str) -> None:
    """Do not call a caller back after all, by the id that `status` shows."""
    change("Cancelled.", "cancel_callback", callback=name)
