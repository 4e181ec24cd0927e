"""A queue's members, from `member =>` lines and from the output of `queue show`."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

from callwheel.problem import Problem

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
QUEUE = re.compile(r"(.+?)\s+has \d+ calls \(max .*")
MEMBER = re.compile(
    r"\s*(?P<name>.+?)(?: \((?P<interface>\w+/\S+?)(?: from (?P<state>\S+))?\))?(?: with penalty (?P<penalty>-?\d+))?"
    r" \(ringinuse \w+\)(?P<flags>.*)"
)


class Member(NamedTuple):
    """In the order of a `member =>` line."""

    interface: str
    penalty: str = ""
    name: str = ""
    state: str = ""
    ringinuse: str = ""
    wrapup: str = ""
    paused: str = ""


def static(line: str) -> Member:
    parts = next(csv.reader([line[:10_000]], skipinitialspace=True)) or [""]
    return Member(*map(str.strip, parts[: len(Member._fields)]))


def dynamic(text: str, path: Path) -> dict[str, list[Member]]:
    """By queue, in lower case. Realtime members count too, since queues.conf does not have them either."""
    queues: dict[str, list[Member]] = {}
    current: list[Member] = []
    for line in COLOUR.sub("", text).split("\n"):
        if queue := QUEUE.fullmatch(line.strip()):
            current = queues.setdefault(queue[1].lower(), [])
        elif (shown := MEMBER.fullmatch(line.rstrip())) and re.search(r"\((dynamic|realtime)\)", shown["flags"]):
            interface, name = (shown["interface"], shown["name"]) if shown["interface"] else (shown["name"], "")
            paused = "yes" if "(paused" in shown["flags"] else ""
            current.append(Member(interface, shown["penalty"] or "", name, shown["state"] or "", paused=paused))
    if not queues:
        raise Problem(f"{path} shows no queue: save it with `asterisk -rx 'queue show' > {path.name}`")
    return queues
