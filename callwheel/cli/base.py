"""The command group, and what its commands share."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from callwheel import control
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


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def change(done: str, operation: str, **arguments: object) -> None:
    click.echo("\n".join([done, *control.ask(config_file(), operation, **arguments)["notes"]]))


def asker() -> Callable[..., Any]:
    """For what can be done with or without a running router."""
    if control.is_running(config_file()):
        return partial(control.ask, config_file())
    from callwheel.cli.offline import Offline

    offline = Offline(config_file())
    return lambda operation, **arguments: offline.ask(operation, arguments)


def secret_input(prompt: str) -> str:
    """Never an argument, which others could see."""
    if sys.stdin.isatty():
        return str(click.prompt(prompt, hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline().rstrip("\r\n")


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="callwheel", prog_name="callwheel")
@config_option
def main() -> None:
    """A call router for Asterisk. Try `callwheel lab` first, then `callwheel init`."""
