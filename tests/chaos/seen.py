"""What the phones saw of each customer's call. The judge holds every record against this."""

import time
from dataclasses import dataclass, field


@dataclass(slots=True)
class Moment:
    """A step took place between when a phone began it and when its effect was seen."""

    began: float = field(default_factory=time.time)
    seen: float | None = None
    """None if Asterisk was killed in the middle of it."""

    def done(self):
        self.seen = time.time()


@dataclass(slots=True)
class Visit:
    """A customer's stay in one flow. It is one call of the history, and a transfer begins another."""

    flow: str
    arrived: Moment
    answered: Moment | None = None
    ended: Moment | None = None
    result: str | None = None
    agent: str | None = None
    ending: str | None = None
    """Its last event in queue_log."""
    endings_if_unwatched: tuple[str, ...] = ()
    """What that may be if no router saw it, for the two transfers that the dialplan cannot tell from a hang-up."""
    consulted_by: str | None = None
    """The number of the agent who made this call, and then gave it to the customer."""
    is_callback: bool = False


@dataclass(eq=False, slots=True)
class Customer:
    number: str
    """No two customers have the same."""
    kind: str
    visits: list[Visit] = field(default_factory=list)
    channels: set[tuple[str, str]] = field(default_factory=set)
    """The PBX and the uniqueid of each channel that was in a flow for them."""
    was_dropped: bool = False
    """Their script broke off. That fails a check of its own, and leaves nothing to hold the records against."""
    cut_off: Moment | None = None
    """When Asterisk was killed, if their call was live then."""
