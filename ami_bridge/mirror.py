"""Keeps each agent's ON/OFF switch and its `Custom:callwheel-ID` device the same.

Either side may change while they are apart. So the value that the PBX last confirmed is kept: a PBX that
now shows another has been changed by somebody, and wins; otherwise the router's value does.
"""

import asyncio
from collections import deque
from collections.abc import Iterable
from typing import Protocol

from ami_bridge.link import Link, Message
from asterisk_conf.channel import LAMP, LAMP_STATES, SWITCH, SWITCH_STATES

VALUES = {state: on for on, state in SWITCH_STATES.items()}


class Switches(Protocol):
    def is_on(self, agent: str) -> bool: ...

    def flip(self, agent: str, on: bool) -> None:
        """Somebody switched the agent on the PBX."""

    def confirmed(self, pbx: str, agent: str) -> bool | None:
        """None while a write of ours may or may not have arrived, so that the PBX's value proves nothing."""

    def confirm(self, pbx: str, agent: str, on: bool | None) -> None: ...

    def settle(self, pbx: str, before: float) -> None:
        """The PBX has lived long enough since then for what it confirmed to be on its disk."""

    def distrust(self, pbx: str, before: float) -> None:
        """The PBX was started anew then, and may have forgotten what had not settled."""


class Mirror:
    def __init__(self, pbx: str, link: Link, switches: Switches) -> None:
        self._pbx = pbx
        self._link = link
        self._switches = switches
        self.shown: dict[str, bool | None] = {}
        """What the PBX shows for each agent, or will once our writes have arrived."""
        self._lamps: dict[str, bool] = {}
        self._echoes: dict[str, deque[bool]] = {}

    def watch(self, agents: Iterable[str]) -> list[str]:
        """Mirror these and no others. Returns those whose switch has yet to be queried."""
        known = self.shown
        self.shown = {agent: known.get(agent) for agent in agents}
        return [agent for agent in self.shown if agent not in known]

    def query(self, agent: str) -> asyncio.Future[list[Message]]:
        unheard = self._echoes.get(agent)

        def compare(reply: list[Message]) -> None:
            if unheard is self._echoes.get(agent):
                self._echoes.pop(agent, None)
                self.changed(agent, reply[0]["Value"])

        return self._link.ask("Getvar", compare, Variable=f"DEVICE_STATE({SWITCH}{agent})")

    def changed(self, agent: str, state: str) -> None:
        if agent not in self.shown:
            return
        value = VALUES.get(state)
        if echoes := self._echoes.get(agent):
            if value == echoes[0]:
                echoes.popleft()
                if not echoes:
                    del self._echoes[agent]
                    self._confirm(agent, bool(value))
            # Any other change came before our write, which has since overwritten it.
            return
        self.shown[agent] = value
        if value is not None:
            if self._switches.confirmed(self._pbx, agent) not in (None, value):
                self._switches.flip(agent, value)
            self._confirm(agent, value)
        self.show(agent)

    def _confirm(self, agent: str, on: bool) -> None:
        """A lamp that was never set is dark, so an agent who stays ON costs no write."""
        if self._lamps.get(agent, self._switches.confirmed(self._pbx, agent) or None) != on:
            self._lamps[agent] = on
            self._link.ask("Setvar", Variable=f"DEVICE_STATE({LAMP}{agent})", Value=LAMP_STATES[on])
        self._switches.confirm(self._pbx, agent, on)

    def show(self, agent: str) -> None:
        """Write the router's value to the PBX, unless it is there already."""
        on = self._switches.is_on(agent)
        if self.shown.get(agent, on) == on:
            return
        self.shown[agent] = on
        self._echoes[agent] = deque([*self._echoes.get(agent, ()), on])
        self._switches.confirm(self._pbx, agent, None)
        self._link.ask("Setvar", Variable=f"DEVICE_STATE({SWITCH}{agent})", Value=SWITCH_STATES[on])
