"""The commands. Each imports what it needs as it runs, so that `status` and `agent` start quickly."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

import click

from callwheel import control, show
from callwheel.problem import Problem

CONFIG = "callwheel.config"
DEFAULT_FILE = Path("callwheel.yaml")


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Problem as problem:
            click.echo(str(problem), err=True)
            ctx.exit(1)


def _note_config(context: click.Context, _option: click.Parameter, path: Path | None) -> None:
    given = context.get_parameter_source("config") is click.core.ParameterSource.COMMANDLINE
    if given or CONFIG not in context.meta:
        context.meta[CONFIG] = path


def config_option(command: Callable[..., None]) -> Callable[..., None]:
    """-c may stand at any level of a command, so each level notes it where `config_file` looks."""
    return click.option(
        "-c",
        "--config",
        type=click.Path(dir_okay=False, readable=False, path_type=Path),
        envvar="CALLWHEEL_CONFIG",
        expose_value=False,
        callback=_note_config,
        help="The site's file.  [default: $CALLWHEEL_CONFIG, then callwheel.yaml]",
    )(command)


def named_file() -> Path | None:
    path: Path | None = click.get_current_context().meta[CONFIG]
    return path


def config_file() -> Path:
    return named_file() or DEFAULT_FILE


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="callwheel", prog_name="callwheel")
@config_option
def main() -> None:
    """A call router for Asterisk. Try `callwheel lab` first, then `callwheel init`."""


@main.command()
@config_option
def init() -> None:
    """Write a starting file, with a fresh secret."""
    from callwheel.files import write_starter

    write_starter(config_file())
    click.echo(f"Wrote {config_file()}. Put your agents and numbers in it, then run `callwheel check`.")


@main.command()
@config_option
def check() -> None:
    """List every mistake in the file."""
    from callwheel.config import load

    plan = load(config_file()).plan
    sizes = {"agent": plan.agents, "group": plan.groups, "flow": plan.flows, "number": plan.numbers}
    counted = ", ".join(f"{len(some)} {kind}{'s' * (len(some) != 1)}" for kind, some in sizes.items())
    click.echo(f"{config_file()} is sound: {counted}.")


@main.command("asterisk-conf")
@config_option
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Asterisk's configuration folder, usually /etc/asterisk.",
)
def asterisk_conf(out: Path) -> None:
    """Write the two files that Asterisk includes."""
    from asterisk_conf.render import EXTENSIONS, MANAGER, render
    from callwheel.config import load
    from callwheel.files import write_for_asterisk

    site = load(config_file())
    owner = write_for_asterisk(out, render(site.wiring, site.directory))
    click.echo(
        f"Wrote {EXTENSIONS} and {MANAGER} in {out.resolve()}, for {owner} to read.\n\n"
        f"At the end of manager.conf:     #include {MANAGER}\n"
        f"At the end of extensions.conf:  #include {EXTENSIONS}\n"
        "Where calls come in:            exten => _[+0-9].,1,Gosub(callwheel,s,1(${FILTER(0-9+,${EXTEN})}))\n"
        "For the agents' feature codes:  include => callwheel-agents\n\n"
        "Then: asterisk -rx 'manager reload'; asterisk -rx 'dialplan reload'"
    )


@main.command("systemd-unit")
@config_option
@click.option("--out", type=click.File("w", atomic=True), default="-", help="Write it to this file.")
def systemd_unit(out: TextIO) -> None:
    """Print a service unit that runs this installation on this file."""
    from callwheel.config import load
    from callwheel.systemd import unit

    text = unit(config_file(), load(config_file()).store)
    out.write(text)


@main.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands in a shell."""
    from click.shell_completion import shell_complete

    shell_complete(main, {}, "callwheel", "_CALLWHEEL_COMPLETE", f"{shell}_source")


@main.command()
@config_option
def serve() -> None:
    """Run the router."""
    from callwheel.serve import serve

    serve(config_file())


@main.command()
@config_option
def reload() -> None:
    """Apply the file to the running router."""
    click.echo("\n".join(["Reloaded.", *control.ask(config_file(), "reload")["notes"]]))


@main.command()
@config_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def status(as_json: bool) -> None:
    """Show agents, groups, waiting callers and the PBX link."""
    data = control.ask(config_file(), "status")
    click.echo(json.dumps(data) if as_json else show.status(data))


@main.command()
@config_option
@click.argument("destination", type=click.Path(), default=".")
def backup(destination: str) -> None:
    """Copy the store to a new file, or into a folder, whether or not the router is running."""
    from callwheel.store.backup import back_up

    if control.is_running(config_file()):
        store = Path(control.ask(config_file(), "flush")["store"])
    else:
        from callwheel.config import load

        store = load(config_file()).store
    copy = Path(destination)
    if copy.is_dir() or destination.endswith("/"):
        copy /= time.strftime("callwheel-%Y%m%d-%H%M%S.db")
    back_up(store, copy)
    click.echo(f"Copied {store} to {copy}.")


@main.group()
@config_option
def agent() -> None:
    """Switch an agent ON or OFF, or change their wrap-up."""


def _agent_ids(context: click.Context, _argument: click.Parameter, typed: str) -> list[str]:
    try:
        agents = control.ask(context.meta[CONFIG] or DEFAULT_FILE, "status")["agents"]
    except Problem:
        return []
    return [agent["id"] for agent in agents if agent["id"].startswith(typed)]


agent_argument = click.argument("name", metavar="ID", shell_complete=_agent_ids)


def _switch(name: str, on: bool, reason: str = "") -> None:
    notes = control.ask(config_file(), "switch", agent=name, on=on, reason=reason)["notes"]
    click.echo("\n".join([f"{name} is {'ON' if on else 'OFF'}.", *notes]))


@agent.command()
@config_option
@agent_argument
def on(name: str) -> None:
    """Let the agent take calls."""
    _switch(name, on=True)


@agent.command()
@config_option
@agent_argument
@click.option("--reason", default="", help="Why, such as lunch. It is shown in status and queue_log.")
def off(name: str, reason: str) -> None:
    """Offer the agent no more calls. A call in progress goes on."""
    _switch(name, on=False, reason=reason)


@agent.command()
@config_option
@agent_argument
@click.option("--extend", metavar="DURATION", help="Make it longer by so much, such as 30s.")
def wrapup(name: str, extend: str | None) -> None:
    """End the agent's wrap-up, or extend it."""
    control.ask(config_file(), "wrapup", agent=name, extend=extend)
    click.echo(f"{name}'s wrap-up is {f'{extend} longer' if extend else 'over'}.")


@main.command("import-queues")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--rules",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="[default: queuerules.conf beside FILE]",
)
@click.option(
    "--members",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Saved output of `queue show`, for dynamic members.",
)
@config_option
def import_queues(file: Path, rules: Path | None, members: Path | None) -> None:
    """Print a Callwheel file that does what a queues.conf does, with comments on all that differs."""
    from callwheel.importing import import_queues

    click.echo(import_queues(file, rules, members), nl=False)


@main.command()
@config_option
@click.option("--language", default="en", show_default=True, help="Whose sounds to look for.")
def doctor(language: str) -> None:
    """Check a live PBX, and say how to mend each fault. Exit 0 means ready."""
    from callwheel.doctor import examine

    examine(config_file(), language)


@main.command()
@config_option
@click.option("--calls", type=click.IntRange(0), help="End after so many calls. With none or 0, run until Ctrl-C.")
@click.option(
    "--softphone",
    "softphones",
    multiple=True,
    metavar="AGENT|caller",
    help="Print a SIP account for your own softphone, in place of this agent's simulated one, or to call from.",
)
@click.option(
    "--scenario",
    "scenarios",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="Play this script, or each one in this folder, and exit 1 if a step fails.",
)
@click.option("--demo", is_flag=True, help="Run the demo site, though there is a file.")
@click.option(
    "--asterisk",
    type=click.Choice(["22", "16"]),
    help="Run Debian's Asterisk of this version, though the machine has its own.",
)
def lab(
    calls: int | None, softphones: tuple[str, ...], scenarios: tuple[Path, ...], demo: bool, asterisk: str | None
) -> None:
    """Route simulated calls through a real Asterisk, all on loopback.

    It runs your file if there is one, with every address replaced, and otherwise a demo site.
    """
    from callwheel.lab.command import DEMO, run_scenarios, run_traffic

    if scenarios and (calls is not None or softphones):
        raise click.UsageError("a scenario places and answers its own calls: leave out --calls and --softphone")
    if scenarios:
        run_scenarios(scenarios, DEMO if demo else config_file(), asterisk)
        return
    own = not demo and (named_file() or DEFAULT_FILE.exists())
    run_traffic(config_file() if own else DEMO, calls, softphones, asterisk)
