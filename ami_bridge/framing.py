"""Cuts AMI's stream into messages, even where a caller's own text holds line breaks.

Asterisk escapes a caller's name in most places, but it writes their number and the number that they dialled as they
came. A SIP address can hold any character, so a line break there would look like another header, and a blank line like
another event. These values always sit in a fixed run of headers, and the rest of that run is longer than the 79
characters that Asterisk takes from SIP. So a value ends only where the whole rest of its run follows.
"""

import re
from collections.abc import Sequence

GAP = "\r\n\r\n"
LINE_BREAKS = re.compile("[\r\n]")
LONGEST_RUN = 16384
"""Characters. A run that has not ended by then is taken as it is, so that it cannot hold up the events behind it."""

ESCAPED = re.compile(r"\\(.)")
CONTROL_LETTERS = dict(zip("abfnrtv", "\a\b\f  \t\v", strict=True))
"""What each escape stands for. A line break becomes a space, as it does in an AGI header."""


def unescape_name(name: str) -> str:
    """A CallerIDName as the caller sent it. Asterisk escapes it as in C, so that O'Brien has a backslash."""
    return ESCAPED.sub(lambda escape: CONTROL_LETTERS.get(escape[1], escape[1]), name) if "\\" in name else name


class Run:
    """Headers that Asterisk always writes together. Each may have the same prefix, such as `Dest`."""

    def __init__(self, first: str, names: Sequence[str], unescaped: Sequence[str]) -> None:
        """`first` is the header before them, which no other run has. `unescaped` may hold line breaks."""
        self._names = names
        self._first = f"{first}: "
        self._opening = re.compile(rf"{first}: [^\r\n]*(?=\r\n(\w*){names[0]}: )")
        self._sound = re.compile(rf"{first}: .*\n" + "".join(rf"\w*{name}: [^\r\n]*+\r\n" for name in names))
        values = {name: r"(?s:.*?)" if name in unescaped else r"[^\r\n]*" for name in names}
        # Each group is atomic and ends with the run's next fixed headers, so a search never tries a value twice.
        parts = [
            rf"\r\n\w*{name}: " + (f")(?>{value}" if name in unescaped else value) for name, value in values.items()
        ]
        self._whole = re.compile(rf"(?>{''.join(parts)}(?=\r\n))")

    def mend(self, text: str) -> tuple[str, bool]:
        """The text with a space for each line break in a value, and whether its last run has come in full."""
        runs = text.count(self._first)
        if not runs or runs == len(self._sound.findall(text)):
            return text, True
        pieces, done = [], 0
        while opening := self._opening.search(text, done):
            start = opening.end()
            pieces.append(text[done:start])
            done = start
            if whole := self._whole.match(text, start, start + LONGEST_RUN):
                pieces.append(self._one_line_each(whole[0], prefix=opening[1]))
                done = whole.end()
            elif len(text) - start < LONGEST_RUN:
                return "".join([*pieces, text[done:]]), False
        return "".join([*pieces, text[done:]]), True

    def _one_line_each(self, run: str, prefix: str) -> str:
        """Reads from the end, since a header that a caller imitates comes before the true one."""
        lines = []
        for name in reversed(self._names):
            header = f"\r\n{prefix}{name}: "
            is_first = name == self._names[0]
            run, _, value = run.partition(header) if is_first else run.rpartition(header)
            lines.append(header + LINE_BREAKS.sub(" ", value))
        return "".join(reversed(lines))


CHANNEL = Run(
    "ChannelStateDesc",
    (
        *("CallerIDNum", "CallerIDName", "ConnectedLineNum", "ConnectedLineName"),
        *("Language", "AccountCode", "Context", "Exten", "Priority", "Uniqueid", "Linkedid"),
    ),
    unescaped=("CallerIDNum", "ConnectedLineNum", "AccountCode", "Exten"),
)
"""How every event describes a channel."""

STATUS = Run(
    "\nType",
    (
        *("DNID", "EffectiveConnectedLineNum", "EffectiveConnectedLineName", "TimeToHangup", "BridgeID"),
        *("Application", "Data", "Nativeformats", "Readformat", "Readtrans", "Writeformat", "Writetrans", "Callgroup"),
    ),
    unescaped=("DNID", "EffectiveConnectedLineNum", "EffectiveConnectedLineName", "Data"),
)
"""What the list of channels adds. Here a name is not escaped either."""


class Framer:
    def __init__(self) -> None:
        self._partial = b""
        """What has come since the last blank line."""
        self._unfinished = ""
        """Text that ends with a blank line, but in the middle of a value."""

    @property
    def pending(self) -> int:
        return len(self._partial)

    def feed(self, data: bytes) -> list[str]:
        """The messages that are now complete. Only whole lines are decoded, so no character is cut in two."""
        whole, gap, self._partial = (self._partial + data).rpartition(b"\r\n\r\n")
        if not gap:
            return []
        received = self._unfinished + whole.decode(errors="ignore") + GAP
        text, channels_ended = CHANNEL.mend(received)
        text, statuses_ended = STATUS.mend(text)
        if not (channels_ended and statuses_ended):
            # Asterisk writes a message in one piece, so the rest is on its way.
            self._unfinished = received
            return []
        self._unfinished = ""
        return text.removesuffix(GAP).split(GAP)
