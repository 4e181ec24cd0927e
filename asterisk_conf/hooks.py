"""What a flow adds to each Dial. A flow that uses none of it adds no options at all."""

from dataclasses import dataclass
from urllib.parse import quote

DIALLED = "dialled"
RINGING = "ringing"
"""As a flow's `music`: the ring-back tone instead."""


@dataclass(frozen=True, slots=True)
class Hooks:
    music: str = ""
    prefix: str = ""
    whisper: str = ""
    record: str = ""
    on_connect: str = ""
    dial_options: str = ""
    mobile_caller_id: str = ""
    """A number, DIALLED, or nothing for the caller's own."""
    onward: bool = False
    """Whether any result leads somewhere."""
    onward_after_talk: bool = False
    """Whether `answered` does."""

    @property
    def hears(self) -> str:
        """Dial's option for a caller who has waited."""
        return "r" if self.music == RINGING else f"m({self.music})" if self.music else "m"

    @property
    def looks_back(self) -> bool:
        """Whether the agent's side has to read the caller's variables."""
        return bool(self.record or self.on_connect)

    def shown(self, dialled: str) -> str:
        """Dial's option for the caller id that a mobile sees."""
        number = dialled if self.mobile_caller_id == DIALLED else self.mobile_caller_id
        return f"f({number})" if number.lstrip("+").isdecimal() else ""

    def options(self, confirm: bool, label: str = "") -> str:
        options = self.dial_options
        if self.onward_after_talk:
            options += "g"
        if self.record:
            options += f"B(callwheel-record^s^1({self.record}))"
        if prefix := self.prefix + (label and f"{label}: "):
            options += f"b(callwheel-prefix^s^1({quote(prefix, safe='')}))"
        if confirm or self.whisper or self.looks_back:
            options += f"U(callwheel-connect^{confirm:d}^{self.whisper}^{self.record}^{self.on_connect})"
        return options
