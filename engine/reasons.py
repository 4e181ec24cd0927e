"""Why the engine decided as it did: a rule, and the facts that it was applied to."""

from enum import StrEnum
from typing import NamedTuple


class Rule(StrEnum):
    # Which group.
    CASCADE = "{} is the first group that can take the call"
    FIRST_THIS_HOUR = "{} has had no call this hour"
    BELOW_SHARE = "{} is furthest below its share, with {} of {} calls this hour"
    OWN_GROUP = "the call belongs to {}"
    # Which agent.
    LOWEST = "{} is the lowest free agent and there is no mark"
    AFTER_MARK = "{} is the first free agent after the mark at {}"
    FIRST_LISTED = "{} is the first free agent in the list"
    LONGEST_IDLE = "{} has been idle longest"
    FEWEST_CALLS = "{} has had the fewest calls today"
    LEAST_TALK = "{} has talked least today"
    BY_LOT = "{} was drawn by lot"
    BY_WEIGHT = "{} is next by weight"
    ALL_AT_ONCE = "every free agent rings"
    TIER = "tier {} has joined"
    SKILLED = "the call asks for {}"
    STICKY = "{} talked to this caller last"
    NAMED = "the look-up named {}"
    GIVEN = "a person gave the call to {}"
    AGAIN = "every free agent has been rung, {} longest ago"
    FIRST_IN_LINE = "the call was first in line"
    UNSEEN = "the plain hunt or an earlier router chose {}"
    # Why it waits.
    HELD_BACK = "its customer is being called back for another request"
    NOBODY_FREE = "no agent who may take the call is free"
    STICKY_BUSY = "the sticky agent {} is busy"
    TO_THE_FRONT = "a person moved it to the front of the line"
    TO_A_FLOW = "a person moved it here from the flow {}"
    # Why it ends.
    NO_FLOW = "no flow has the number {}"
    CLOSED = "{} is closed"
    NO_ROOM = "no agent is free and there is no room to wait"
    ALL_RUNG = "every free agent has been rung, and the flow lets nobody wait"
    STICKY_ONLY = "only the sticky agent {} may take the call"
    MAX_WAIT = "the call is past its max_wait of {:g}s"
    UNSTAFFED = "no agent of the flow has been ON and reachable for {:g}s"
    UNSKILLED = "no agent of the flow with the skills that it needs has been ON and reachable for {:g}s"
    KEY = "the caller pressed {}"
    CALLBACK = "the caller asked to be called back"
    TALKED = "{} talked to the caller"
    PICKED_UP = "somebody picked up the call from the phone that rang"
    CALLER_LEFT = "the caller hung up"
    NO_ROUTER = "no router answered, and the plain hunt found nobody in time"
    DIALPLAN = "the dialplan ended the call by itself"
    VANISHED = "the call ended while no router was watching"
    # A reason that an earlier router has already put in words, with its basis.
    ON_RECORD = "{}"

    def is_in(self, words: str) -> bool:
        """Of a reason that has been put in words."""
        return all(piece in words for piece in self.split("{}"))


class Clause(NamedTuple):
    rule: Rule
    facts: tuple[object, ...]


Reason = tuple[Clause, ...]
"""Join reasons with `+`. They become words only when somebody reads them."""


def because(rule: Rule, *facts: object) -> Reason:
    return (Clause(rule, facts),)


def in_words(reason: Reason) -> str:
    return "; ".join([rule.format(*facts) for rule, facts in reason])
