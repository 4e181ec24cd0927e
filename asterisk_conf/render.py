"""Fills in the two files that an admin includes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from jinja2 import Environment, PackageLoader, StrictUndefined

from asterisk_conf import channel, directory

EXTENSIONS = "callwheel_extensions.conf"
MANAGER = "callwheel_manager.conf"

EVENTS = (
    "BridgeEnter",
    "DeviceStateChange",
    "DialBegin",
    "DialEnd",
    "ExtensionStatus",
    "FullyBooted",
    "Hangup",
    "UserEvent",
)
"""All that the router listens to: about 12 of the 80 events of a call."""


@dataclass(frozen=True)
class Wiring:
    """What one PBX must know of the router. Nothing else in the site's file changes these two files."""

    pbx: str
    routers: Sequence[str]
    username: str
    secret: str = field(repr=False)
    permit: Sequence[str]
    """The addresses that the router logs in from. Empty if they are not known."""
    codes: Mapping[str, str]
    """The feature code for each of on, off and toggle."""


def conf_value(text: str) -> str:
    return text.replace(";", r"\;")


def render(wiring: Wiring) -> dict[str, str]:
    templates = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        variable_start_string="<<",
        variable_end_string=">>",
    )
    templates.filters["conf_value"] = conf_value
    names = {"wiring": wiring, "channel": channel, "directory": directory, "events": EVENTS}
    return {
        EXTENSIONS: templates.get_template("extensions.conf.j2").render(names),
        MANAGER: templates.get_template("manager.conf.j2").render(names),
    }
