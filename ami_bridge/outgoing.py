"""Notices the answered calls that phones make to outside numbers."""

import re
from collections.abc import Callable

from ami_bridge.link import Message
from asterisk_conf.channel import CONTEXT
from engine.recent import Recent

OUTSIDE_NUMBER = re.compile(r"(?:^|[/:])(\+?[0-9]{7,})(?:@|$)")
"""In a dial string, as in 02079460000@trunk or trunk/02079460000. It is what was really dialled, with no prefix."""


class Outgoing:
    def __init__(self, called: Callable[[str, str], None]) -> None:
        self._called = called
        self._ringing: Recent[tuple[str, str]] = Recent()

    def dial_begin(self, message: Message) -> None:
        if message.get("Context", CONTEXT) != CONTEXT and (found := OUTSIDE_NUMBER.search(message["DialString"])):
            self._ringing.note(message["DestUniqueid"], (message["Channel"].rpartition("-")[0], found[1]))

    def dial_end(self, message: Message) -> None:
        if (ringing := self._ringing.pop(message["DestUniqueid"], None)) and message["DialStatus"] == "ANSWER":
            self._called(*ringing)
