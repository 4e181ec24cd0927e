"""The names that the dialplan and the router share: contexts, variables, steps and limits."""

import re
from dataclasses import dataclass
from enum import StrEnum

from engine.words import Outcome

CONTEXT = "callwheel"
DIRECTORY_CONTEXT = "callwheel-directory"
CALLBACK_CONTEXT = "callwheel-callback"
MENU_CONTEXT = "callwheel-menu"
TRUNK_CONTEXT = "callwheel-trunk"
SPY_CONTEXT = "callwheel-spy"
LEG_CONTEXT = "callwheel-leg"
LEG_PREFIX = "to-"
PHONE = re.compile(r"(?!local/)\w+/[^/@&]+", re.IGNORECASE)
"""A dial string that is a device of its own, unlike a trunk or a Local channel."""
COUNTED_AS = "@callwheel"
"""After an agent's id, the channel group in which their legs are counted."""
RESERVATIONS = "callwheel-reserved"
"""The category of the channel groups by which the fallback keeps two callers from ringing one agent."""
FIRST_SEEN = "CALLWHEEL_FIRST_SEEN"
"""A global variable, which a restart of Asterisk forgets."""
NO_CDR = "CDR_PROP(disable)=1"
"""Each half of a Local channel has a CDR. An Originate sets this on the first half, and the dialplan on the second."""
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

MISSES = {
    "NOANSWER": Outcome.NO_ANSWER,
    "BUSY": Outcome.REFUSED,
    "CHANUNAVAIL": Outcome.UNREACHABLE,
    "CONGESTION": Outcome.UNREACHABLE,
}
"""What Dial's statuses say of a ring that the agent's side did not take."""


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
    RING = "CALLWHEEL_RING"
    """What the journal says of a call, beginning with its claim. The legs of a ring inherit it."""
    TALK = "CALLWHEEL_TALK"
    """On a phone that answered behind a Local channel, the CALL that it answered."""
    EPOCH = "CALLWHEEL_EPOCH"
    """Of the leader that answered."""
    RESUME = "CALLWHEEL_RESUME"
    """The plain hunt's. Emptied by a hold, so that the caller is given the grace afresh."""
    RANG_AT = "CALLWHEEL_RANG_AT"
    """When the ring that is under way began."""
    ANSWERED_AT = "GOSUB_RETVAL"
    """When the agent answered. Dial copies it from the agent's channel."""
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


def reservation(agent: str, line: int, pbx_time: float) -> dict[str, str]:
    """What a channel sets to reserve one of an agent's lines, as agents.j2 does. It counts for two seconds at most."""
    return {f"GROUP({RESERVATIONS})": f"{agent}~{line}~{int(pbx_time)}"}


def agent_of_leg(channel: str) -> str | None:
    """Whom the channel of this name is for, if it is one of the legs of a ring_all."""
    exten, found, _ = channel.partition(f"@{LEG_CONTEXT}-")
    return exten.removeprefix(f"Local/{LEG_PREFIX}") if found else None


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
    trunks: tuple[str, ...] = ()
    """How to ring them through each of the other PBXs to which their phone may register."""

    @property
    def step(self) -> Step:
        return Step.CONTACTS if self.endpoint else Step.RING
