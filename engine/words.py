"""The states of calls, offers and phones, and the ways in which they end.

A call is WAITING or OFFERED only while the engine can reach it. Between two requests, and after one
breaks off, it is AWAY: it takes no room and gets no offer, but keeps its arrival time for when it asks again.

    AWAY ──asks──▶ WAITING ──agent frees──▶ OFFERED ──talk ends──▶ (answered)
     ▲  └────────asks, an agent is free─────▶  │
     └──────────── the ring ends unanswered ───┘

An offer is made, then dialled, then perhaps answered, and ends with exactly one Outcome.
"""

from enum import Enum, StrEnum, auto


class DeviceState(StrEnum):
    IDLE = "idle"
    BUSY = "busy"
    UNREACHABLE = "unreachable"


class Rest(StrEnum):
    WRAPUP = "wrapup"
    COOLDOWN = "cooldown"


class AgentState(StrEnum):
    FREE = "free"
    RINGING = "ringing"
    TALKING = "talking"
    BUSY = "busy"
    """On a call that we did not route."""
    WRAPUP = "wrapup"
    COOLDOWN = "cooldown"
    UNREACHABLE = "unreachable"
    OFF = "off"
    LOGGED_OUT = "logged_out"
    REMOVED = "removed"
    """From the file."""


class CallState(Enum):
    AWAY = auto()
    WAITING = auto()
    OFFERED = auto()


class Stage(StrEnum):
    """How far a call has come through the rules."""

    NEW = "new"
    STICKY = "sticky"
    """It waits for, or was offered to, its sticky agent."""
    ADMITTED = "admitted"
    """It has had room or an ordinary offer, so a full line no longer turns it away."""


class Result(StrEnum):
    FULL = "full"
    NO_ANSWER = "no_answer"
    TIMEOUT = "timeout"
    UNSTAFFED = "unstaffed"
    CLOSED = "closed"
    KEY = "key"
    CALLBACK = "callback"
    UNKNOWN_NUMBER = "unknown_number"
    UNAVAILABLE = "unavailable"
    ANSWERED = "answered"
    ABANDONED = "abandoned"
    LOST = "lost"

    @property
    def returns(self) -> bool:
        """Whether the caller is still there, so that the dialplan must be told."""
        return self not in (Result.ANSWERED, Result.ABANDONED, Result.LOST)


class Outcome(StrEnum):
    TALKED = "talked"
    NO_ANSWER = "no_answer"
    REFUSED = "refused"
    """Busy, rejected, forwarded, or answered without the confirm key."""
    UNREACHABLE = "unreachable"
    CANCELLED = "cancelled"
    """The caller ended the ring."""
    PICKED_UP = "picked_up"
    """Somebody else took the call from the ringing phone."""
    WITHDRAWN = "withdrawn"
    """It never reached the PBX, so no phone rang."""
    LOST = "lost"

    @property
    def missed(self) -> bool:
        return self in (Outcome.NO_ANSWER, Outcome.REFUSED, Outcome.UNREACHABLE)
