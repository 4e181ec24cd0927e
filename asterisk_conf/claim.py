"""What a call carries in channel variables. The dialplan's other half of this is extensions.conf.j2.

    CALLWHEEL_CALL    dialled@uniqueid~entered~presentation~argument@hop~priority~skills   set once, by the dialplan
    CALLWHEEL_TICKET  flow~group~arrival~stage~flags~agent+agent+…~position          set by the router
    CALLWHEEL_RINGS   how many rings it has had                                      set by whoever picks an agent
    CALLWHEEL_AGENT   whom the latest of them was for: agent+agent+…

A call's claim is these four, joined by `|`. It goes to the router with each request and each ring.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import blake2b
from math import isfinite
from typing import NamedTuple

from engine.claims import Claim, Origin, Ticket
from engine.plan import Skills
from engine.words import Stage

MAX_RUNG = 340
"""Characters of a ticket that may name the agents rung, since AMI lists MAX_LISTED of a variable."""
UNKNOWN = "unknown", "<unknown>"
RESTRICTED = 0x20
"""The bit of a caller id's presentation that says "withheld"."""


class Party(NamedTuple):
    """What Asterisk itself says of a caller's channel."""

    uniqueid: str
    linkedid: str
    number: str
    name: str

    @classmethod
    def of(cls, uniqueid: str, linkedid: str, number: str, name: str) -> "Party":
        """AGI and AMI each have a word for a number or name that is not there."""
        return cls(uniqueid, linkedid, "" if number in UNKNOWN else number, "" if name in UNKNOWN else name)


def write_ticket(ticket: Ticket) -> str:
    rung = "+".join(ticket.rung)
    if len(rung) > MAX_RUNG:
        rung = rung[-MAX_RUNG - 1 :].partition("+")[2]
    flags = "c" * ticket.counted + "w" * ticket.waited + "b" * ticket.callback
    return f"{ticket.flow}~{ticket.group or ''}~{ticket.arrived!r}~{ticket.stage}~{flags}~{rung}~{ticket.position}"


def read_ticket(text: str) -> Ticket | None:
    """None if there is no ticket or it is damaged: the call is then routed from the start."""
    try:
        flow, group, arrived, stage, flags, rung, position = text.split("~")
        progress = Stage(stage), "c" in flags, names(rung), count(position), "w" in flags, "b" in flags
        return Ticket(flow, group or None, finite(arrived), *progress)
    except ValueError:
        return None


def names(text: str) -> tuple[str, ...]:
    return tuple(filter(None, text.split("+")))


def count(text: str) -> int:
    if not 0 <= int(text) < 1 << 30:
        raise ValueError(f"{text} is no count")
    return int(text)


def write_skills(skills: Skills) -> str:
    return "+".join(f"{skill}:{level}" for skill, level in skills)


def read_skills(text: str) -> Skills:
    """`spanish:2+billing`. A slip in the admin's dialplan must not lose the call, so a bad level is 1."""
    parts = (name.partition(":") for name in names(text.lower()))
    levels = {skill: int(level[:4]) if level.isdecimal() else 1 for skill, _, level in parts}
    return tuple(sorted((skill, level) for skill, level in levels.items() if level))


def finite(text: str) -> float:
    if not isfinite(value := float(text)):
        raise ValueError(f"{text!r} is no time")
    return value


@dataclass(frozen=True, slots=True)
class ClaimReader:
    pbx: str
    spell: Callable[[str], str | None]
    """Gives a phone number's one spelling, or None for anything else."""
    label: Callable[[str], str] = lambda _number: ""
    is_flow_id: Callable[[str], bool] = lambda _argument: False

    def identity(self, party: Party, presentation: int) -> str | None:
        withheld = presentation & RESTRICTED or not party.number.strip("+0")  # Some carriers send zeros.
        return None if withheld else self.spell(party.number)

    def read(self, text: str, party: Party, pbx_time: float | None = None, presentation: int | None = None) -> Claim:
        """Raises ValueError if the text is no claim. `presentation` is the channel's present one, where it is known."""
        call, ticket, rings, agent = text.split("|")
        channel, entered, first_presentation, destination, priority, skills = call.rsplit("~", 5)
        identity = self.identity(party, int(first_presentation) if presentation is None else presentation)
        argument, _, hop = destination.partition("@")
        number = self.spell(argument) or argument
        # Behind an IVR, the Gosub names a flow. The number is then the one that the caller dialled to reach the PBX.
        if self.is_flow_id(number) and (dialled := self.spell(channel.rpartition("@")[0])):
            number, hop = dialled, hop or number
        origin = Origin(
            number,
            identity,
            self.pbx,
            party.number,
            party.name,
            party.uniqueid,
            party.linkedid,
            int(priority) if priority and re.fullmatch(r"-?[0-9]{1,9}", priority) else None,
            read_skills(skills) if skills else (),
            self.label(number),
        )
        name = blake2b(f"{self.pbx}~{call}".encode(), digest_size=8).hexdigest()
        age = max(0, pbx_time - finite(entered)) if pbx_time else 0
        return Claim(name, origin, age, read_ticket(ticket), count(rings), names(agent), finite(entered), hop)
