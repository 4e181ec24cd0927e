"""The commands that set the router up, run it and check it."""

import gc
import json
import time
from pathlib import Path
from typing import TextIO

import click

from callwheel import control, show
from callwheel.cli.base import DEFAULT_FILE, change, config_file, config_option, json_option, main, named_file
from callwheel.cli.status import screen

pbx_option = click.option("--pbx", metavar="NAME", help="Which one, if the file has several.")


@main.command()
@config_option
@click.option("--freepbx", is_flag=True, help="Write one that suits FreePBX.")
def init(freepbx: bool) -> None:
    """Write a starting file, with a fresh secret."""
    from callwheel.files import write_starter

    write_starter(config_file(), "freepbx" if freepbx else "starter")
    click.echo(f"Wrote {config_file()}. Put your agents and numbers in it, then run `callwheel check`.")


@main.command()
@config_option
def check() -> None:
    """List every mistake in the file."""
    from callwheel.config import load
    from callwheel.config.tls import context_of

    site = load(config_file())
    if site.tls:
        context_of(*site.tls)
    plan = site.plan
    sizes = {"agent": plan.agents, "group": plan.groups, "flow": plan.flows, "number": [*plan.numbers, *plan.ranges]}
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
@pbx_option
def asterisk_conf(out: Path, pbx: str | None) -> None:
    """Write the two files that Asterisk includes."""
    from asterisk_conf.opening_times import opening_times
    from asterisk_conf.render import EXTENSIONS, MANAGER, render
    from callwheel.config import load
    from callwheel.files import write_for_asterisk

    site = load(config_file())
    there = site.pbx(pbx)
    owner = write_for_asterisk(out, render(there.wiring, there.directory | opening_times(site.plan, time.time())))
    click.echo(
        f"Wrote {EXTENSIONS} and {MANAGER}{f' of {pbx}' if pbx else ''} in {out.resolve()}, for {owner} to read.\n\n"
        f"At the end of manager.conf:     #include {MANAGER}\n"
        f"At the end of extensions.conf:  #include {EXTENSIONS}\n"
        "Where calls come in:            exten => _[+0-9].,1,Gosub(callwheel,s,1(${FILTER(0-9+,${EXTEN})}))\n"
        "For the agents' feature codes:  include => callwheel-agents\n"
        + "On trunks from the other PBXs:  context = callwheel-trunk\n"
        * bool(there.trunks)
        + "\nThen: asterisk -rx 'manager reload'; asterisk -rx 'dialplan reload'\n"
        "On FreePBX, use manager_custom.conf and extensions_custom.conf instead: see docs/freepbx.md."
    )


@main.command("systemd-unit")
@config_option
@click.option("--out", type=click.File("w", atomic=True), default="-", help="Write it to this file.")
def systemd_unit(out: TextIO) -> None:
    """Print a service unit that runs this installation on this file."""
    from callwheel.config import load
    from callwheel.running.systemd import unit

    site = load(config_file())
    authorities = [pbx.login.tls_ca for pbx in site.pbxs.values() if pbx.login.tls_ca]
    text = unit(config_file(), site.store, [*(site.tls or ()), *authorities])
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
    gc.disable()  # Starting makes little garbage, and looking for it would take a fifth of the time.
    from callwheel.running.serve import serve

    serve(config_file())


@main.command()
@config_option
@click.option("--dry-run", is_flag=True, help="Only say what would change, and what it would have done yesterday.")
def reload(dry_run: bool) -> None:
    """Apply the file to the running router."""
    if not dry_run:
        change("Reloaded.", "reload")
        return
    from callwheel.simulation.showing import as_text

    found = control.ask(config_file(), "preview_reload")
    click.echo("\n".join(map(show.plain, found["changes"])) or "The file says what the router runs on already.")
    if found["changes"]:
        click.echo(
            f"\n{as_text(found['yesterday']) if found['yesterday'] else found['why_not']}\n\nNothing was reloaded."
        )


@main.command()
@config_option
@json_option
def status(as_json: bool) -> None:
    """Show agents, groups, waiting callers and the PBX link."""
    gc.disable()  # A large site's answer has no garbage, and is searched for it many times.
    data = control.ask(config_file(), "status")
    click.echo(json.dumps(data) if as_json else screen(data))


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
@pbx_option
def doctor(language: str, pbx: str | None) -> None:
    """Check a live PBX, and say how to mend each fault. Exit 0 means ready."""
    from callwheel.cli.doctor import examine

    examine(config_file(), language, pbx)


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
