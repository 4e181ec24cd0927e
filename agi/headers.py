"""Reads the headers with which Asterisk opens a FastAGI request.

Asterisk writes a caller's name and number, and the numbers that they dialled, as they came. A line break there would
look like another header, and a blank line like the end. So the headers end only at the fixed run that Asterisk
writes last, which is longer than any value that it takes from SIP, and the caller's text is cut out by position.
"""

import re

LAST_RUN = re.compile(
    r"\nagi_context: .*\nagi_extension: .*\nagi_priority: \d+\nagi_enhanced: .*\n"
    r"agi_accountcode: (?s:.*)\nagi_threadid: -?\d+\n(?P<arguments>(?:agi_arg_\d+: .*\n)*)\n(?P<rest>(?:HANGUP\n)?)"
)
PRESENTATION = re.compile("([0-9]{1,3})\n")
LINE_BREAKS = re.compile("[\r\n]")


class GivenUp(Exception):
    """The request waited in the backlog until Asterisk gave up on it."""


def read_headers(received: bytes) -> dict[str, str] | None:
    """Those that the router uses, or None until all have come. A name may be in any encoding, or cut short."""
    if not received.endswith((b"\n\n", b"\n\nHANGUP\n")):
        return None
    text = received.decode(errors="replace")
    last_run = LAST_RUN.fullmatch(text, max(0, text.rfind("\nagi_context: ")))
    if last_run is None:
        return None
    if last_run["rest"]:
        raise GivenUp
    asterisks_own, _, callers = text[: last_run.start()].partition("\nagi_callerid: ")
    number, _, callers = callers.partition("\nagi_calleridname: ")
    name, _, callers = callers.partition("\nagi_callingpres: ")
    lines = [*asterisks_own.split("\n"), *last_run["arguments"].split("\n")[:-1]]
    headers = dict([line.partition(": ")[::2] for line in lines])
    if presentation := PRESENTATION.match(callers):
        headers["agi_callingpres"] = presentation[1]
    return headers | {"agi_callerid": LINE_BREAKS.sub(" ", number), "agi_calleridname": LINE_BREAKS.sub(" ", name)}
