"""Fills in the two files that an admin includes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from asterisk_conf import channel, directory, journal, opening_times

if TYPE_CHECKING:
    from jinja2 import Environment

EXTENSIONS = "callwheel_extensions.conf"
MANAGER = "callwheel_manager.conf"

EVENTS = (
    "AttendedTransfer",
    "BlindTransfer",
    "BridgeEnter",
    "DTMFEnd",
    "DeviceStateChange",
    "DialBegin",
    "DialEnd",
    "ExtensionStatus",
    "FullyBooted",
    "Hangup",
    "HangupRequest",
    "UserEvent",
)
"""All that the router listens to: about 12 of the 80 events of a call."""


@dataclass(frozen=True)
class Wiring:
    """What one PBX must know of the router. Only a change to this calls for writing the files again."""

    pbx: str
    routers: Sequence[str]
    username: str
    secret: str = field(repr=False)
    permit: Sequence[str]
    """The addresses that the router logs in from. Empty if they are not known."""
    codes: Mapping[str, str]
    """The feature code of each action."""
    elected: bool = False
    """Whether the routers elect a leader, who alone is to be heeded."""


def conf_value(text: str) -> str:
    return text.replace(";", r"\;")


def templates(package: str) -> "Environment":
    """Values go in << >>, since braces are the dialplan's."""
    from jinja2 import Environment, PackageLoader, StrictUndefined  # The router itself renders nothing.

    environment = Environment(
        loader=PackageLoader(package),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        variable_start_string="<<",
        variable_end_string=">>",
    )
    environment.filters["conf_value"] = conf_value
    return environment


def render(wiring: Wiring, entries: Mapping[str, str]) -> dict[str, str]:
    return _render(wiring, entries, version_of(wiring))


def version_of(wiring: Wiring) -> str:
    return directory.digest({EXTENSIONS: _render(wiring, {}, "")[EXTENSIONS]})


def _render(wiring: Wiring, entries: Mapping[str, str], version: str) -> dict[str, str]:
    load_template = templates(__package__).get_template
    names = {
        "wiring": wiring,
        "channel": channel,
        "directory": directory,
        "journal": journal,
        "opening_times": opening_times,
        "events": EVENTS,
        "entries": entries,
        "version": version,
    }
    return {
        EXTENSIONS: load_template("extensions.conf.j2").render(names),
        MANAGER: load_template("manager.conf.j2").render(names),
    }
