"""What a call carries in channel variables. The dialplan's other half of this is extensions.conf.j2.

    CALLWHEEL_CALL    uniqueid~when it entered~presentation~number@hop~priority~skills   set once, by the dialplan
    CALLWHEEL_TICKET  flow~group~arrival~stage~flags~agent+agent+…~position          set by the router
    CALLWHEEL_RINGS   how many rings it has had                                      set by whoever picks an agent
    CALLWHEEL_AGENT   whom the latest of them was for: agent+agent+…

A call's claim is these four, joined by `|`. It goes to the router with each request and each ring.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from hashlib import blake2b
from math import isfinite
from typing import NamedTuple

from engine.claims import Claim, Origin, Ticket
from engine.plan import Skills
from engine.words import Outcome, Stage

CONTEXT = "callwheel"
DIRECTORY_CONTEXT = "callwheel-directory"
CALLBACK_CONTEXT = "callwheel-callback"
MENU_CONTEXT = "callwheel-menu"
TRUNK_CONTEXT = "callwheel-trunk"
SPY_CONTEXT = "callwheel-spy"
LEG_CONTEXT = "callwheel-leg"
LEG_PREFIX = "to-"
COUNTED_AS = "@callwheel"
"""After an agent's id, the channel group in which their legs are counted."""
REACHED = "reached"
USER_EVENT = "callwheel"
HUNT_EVENT = "callwheel-hunt"
SWITCH = "Custom:callwheel-"
SWITCH_STATES = {True: "NOT_INUSE", False: "UNAVAILABLE"}
LAMP = "Custom:callwheel.off-"
"""For BLF keys, most of which show the switch's own two states alike."""
LAMP_STATES = {True: "NOT_INUSE", False: "INUSE"}

WATCHDOG = 2
"""Seconds that the dialplan gives the router to answer a request, or to begin holding it."""

GRACE = 30
"""Seconds for which a waiting caller keeps their turn without a router, before the plain hunt takes them."""

MAX_LISTED = 511
MAX_RUNG = 340
"""Characters of a ticket that may name the agents rung, since AMI lists MAX_LISTED of a variable."""

MISSES = {
    "NOANSWER": Outcome.NO_ANSWER,
    "BUSY": Outcome.REFUSED,
    "CHANUNAVAIL": Outcome.UNREACHABLE,
    "CONGESTION": Outcome.UNREACHABLE,
}
"""What Dial's statuses say of a ring that the agent's side did not take."""

UNKNOWN = "unknown", "<unknown>"
RESTRICTED = 0x20
"""The bit of a caller id's presentation that says "withheld"."""


class Variable(StrEnum):
    CALL = "CALLWHEEL_CALL"
    TICKET = "CALLWHEEL_TICKET"
    RINGS = "CALLWHEEL_RINGS"
    AGENT = "CALLWHEEL_AGENT"
    NEXT = "CALLWHEEL_NEXT"
    """The Step at which the dialplan goes on after a request."""
    DIAL = "CALLWHEEL_DIAL"
    SECONDS = "CALLWHEEL_SECONDS"
    OPTIONS = "CALLWHEEL_OPTIONS"
    HEARS = "CALLWHEEL_HEARS"
    """Dial's option for what the caller hears: `r` for ringing, and `m` for music once they have waited."""
    WAITED = "CALLWHEEL_WAITED"
    RESULT = "CALLWHEEL_RESULT"
    KEY = "CALLWHEEL_KEY"
    ID = "CALLWHEEL_ID"
    GROUP = "CALLWHEEL_GROUP"
    SHOWN = "_CALLWHEEL_SHOWN"
    """Dial's option for the caller id that a mobile sees, for the legs of a ring_all."""
    NAME = "CALLWHEEL_NAME"
    """The flow whose destinations apply, if it has any."""
    CALLER = "_CALLWHEEL_CALLER"
    """The caller's uniqueid, which the legs inherit."""
    EPOCH = "CALLWHEEL_EPOCH"
    """Of the leader that answered."""
    RESUME = "CALLWHEEL_RESUME"
    """The plain hunt's. Emptied by a hold, so that the caller is given the grace afresh."""
    COUNTED = "OUTBOUND_GROUP_ONCE"
    """Has Asterisk count the next Dial's legs, which is all that the hunt can know of an unwatched agent."""


CLAIM = (Variable.CALL, Variable.TICKET, Variable.RINGS, Variable.AGENT)


class Step(StrEnum):
    """Labels in the dialplan."""

    CONTACTS = "contacts"
    RING = "ring"
    ALL = "all"
    RETURN = "return"
    GOODBYE = "goodbye"
    ASK = "ask"
    DIAL_IN = "dial_in"


DIALLING = (Step.CONTACTS, Step.RING, Step.ALL)


@dataclass(frozen=True, slots=True)
class Target:
    """How to ring one agent."""

    dial: str
    endpoint: bool = False
    """Whether `dial` is a PJSIP endpoint, all of whose contacts ring."""
    confirm: bool = False
    mobile: bool = False
    """Whether it is dialled through a trunk."""
    counted: bool = False
    """Whether no device's state says if they can take another call."""
    devices: tuple[str, ...] = ()
    """What the PBX that rings them can watch."""
    unwatched: bool = False

    @property
    def step(self) -> Step:
        return Step.CONTACTS if self.endpoint else Step.RING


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

    def read(self, text: str, party: Party, pbx_time: float | None = None) -> Claim:
        """Raises ValueError if the text is no claim."""
        call, ticket, rings, agent = text.split("|")
        _, entered, presentation, dialled, priority, skills = call.rsplit("~", 5)
        withheld = int(presentation) & RESTRICTED or not party.number.strip("+0")  # Some carriers send zeros.
        identity = None if withheld else self.spell(party.number)
        dialled, _, hop = dialled.partition("@")
        number = self.spell(dialled) or dialled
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
