"""Notices a caller who was sent elsewhere before anybody answered, as by AMI's Redirect.

Asterisk has no event for that. The call's request breaks off, or its ring is cancelled, and no Hangup follows. So the
router then asks where the channel is.
"""

from collections.abc import Callable
from functools import partial

from ami_bridge.legs import Legs
from ami_bridge.transfers import Later, Read
from asterisk_conf.channel import CONTEXT

HANGS_UP_WITHIN = 0.25
"""Seconds. Most such callers have simply hung up, and then there is no need to ask."""


class Redirects:
    def __init__(self, legs: Legs, later: Later, read: Read) -> None:
        self._legs = legs
        self._later = later
        self._read = read

    def suspect(self, channel: str, if_gone: Callable[[], None] = lambda: None) -> None:
        channel = self._legs.current(channel)
        if claim := self._legs.calls.get(channel):
            self._later(HANGS_UP_WITHIN, partial(self._ask, channel, claim.call, if_gone))

    def _is_unanswered(self, channel: str, call: str) -> bool:
        claim = self._legs.calls.get(channel)
        return bool(claim and claim.call == call and not self._legs.talk_of(channel) and call not in self._legs.pickups)

    def _ask(self, channel: str, call: str, if_gone: Callable[[], None]) -> None:
        if self._is_unanswered(channel, call):
            self._read(channel, "CONTEXT", partial(self._told, channel, call, if_gone))

    def _told(self, channel: str, call: str, if_gone: Callable[[], None], context: str) -> None:
        """The names of all our contexts begin alike."""
        if context and not context.startswith(CONTEXT) and self._is_unanswered(channel, call):
            self._legs.caller_gone(channel)
            if_gone()
