"""Follows the states of the agents' devices and hints."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable

import structlog

from ami_bridge.link import Link, Message
from engine.events import DeviceChanged
from engine.plan import Device
from engine.words import DeviceState

log = structlog.get_logger()

HINT = "hint:"

DEVICE_STATES = {
    "NOT_INUSE": DeviceState.IDLE,
    # A Custom: device that nobody has set yet, or a driver that cannot tell.
    "UNKNOWN": DeviceState.IDLE,
    "UNAVAILABLE": DeviceState.UNREACHABLE,
    "INVALID": DeviceState.UNREACHABLE,
}
"""Every other state (in use, ringing, on hold, busy) is BUSY."""

HINT_STATES = {"0": "NOT_INUSE", "4": "UNAVAILABLE", "-1": "INVALID", "-2": "INVALID"}


def _ask(link: Link, name: str, on_reply: Callable[[list[Message]], None] | None) -> asyncio.Future[list[Message]]:
    if name.startswith(HINT):
        exten, _, context = name.removeprefix(HINT).partition("@")
        return link.ask("ExtensionState", on_reply, Exten=exten, Context=context)
    return link.ask("Getvar", on_reply, Variable=f"DEVICE_STATE({name})")


async def query_state(link: Link, name: str) -> str:
    reply = (await _ask(link, name, None))[0]
    return HINT_STATES.get(reply["Status"], "INUSE") if name.startswith(HINT) else str(reply["Value"])


class Phones:
    def __init__(self, pbx: str, link: Link, tell: Callable[[DeviceChanged], None]) -> None:
        self._pbx = pbx
        self._link = link
        self._tell = tell
        self.states: dict[str, DeviceState | None] = {}
        self._hints_of: defaultdict[str, set[str]] = defaultdict(set)

    def watch(self, devices: Iterable[str]) -> list[str]:
        """Follow these and no others. Returns those whose state has yet to be queried."""
        self.states = {name: self.states.get(name) for name in devices}
        return [name for name, state in self.states.items() if state is None]

    def query(self, name: str) -> asyncio.Future[list[Message]]:
        """Not DeviceStateList, which leaves out every device that has not changed since Asterisk started."""
        if name.startswith(HINT):
            return _ask(self._link, name, lambda reply: self.hint_changed(reply[0]))
        return _ask(self._link, name, lambda reply: self._report(name, reply[0]["Value"]))

    def device_changed(self, device: str, state: str) -> None:
        self._report(device, state)
        # A hint made from a pattern falls silent at a dialplan reload, until somebody asks for it again.
        for hint in self._hints_of.get(device, ()):
            if hint in self.states:
                self.query(hint)

    def hint_changed(self, message: Message) -> None:
        name = f"{HINT}{message['Exten']}@{message['Context']}"
        if name not in self.states:
            return
        for device in filter(None, message.get("Hint", "").partition(",")[0].split("&")):
            self._hints_of[device].add(name)
        if "Event" in message and message["Status"].startswith("-"):
            self.query(name)
        else:
            self._report(name, HINT_STATES.get(message["Status"], "INUSE"))

    def _report(self, name: str, word: str) -> None:
        state = DEVICE_STATES.get(word, DeviceState.BUSY)
        if self.states.get(name, state) is not state:
            self.states[name] = state
            if word == "INVALID":
                log.warning("Asterisk knows no such device, so its agent gets no calls", device=name)
            self._tell(DeviceChanged(Device(self._pbx, name), state))
