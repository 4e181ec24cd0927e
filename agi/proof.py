"""Makes an AGI client prove that it is Asterisk. Its address does not: every account on the PBX's machine has that.

The router sets a random value in Asterisk over AMI, and the client must read that value back over AGI. So no secret is
in the dialplan, which every account may be able to read, or in the arguments of AGI(), which go into CDRs.
"""

import asyncio
import secrets
from collections.abc import Callable
from hmac import compare_digest
from typing import Any

from agi.session import Session, command

KEY = "CALLWHEEL_AGI_KEY"
"""A global variable. A call reads it in one exchange, with no wait for AMI. Asterisk's verbose log shows its value."""
CHALLENGE = "CALLWHEEL_AGI_CHALLENGE"
"""A variable of the asking channel, with a value that is good for one connection and is never logged."""
MOST_CHALLENGES = 100
"""At one time, so that a flood of false clients cannot slow the AMI link."""

SetVariable = Callable[[str, str, str], asyncio.Future[Any] | None]
"""Takes a channel or "", a name and a value. Gives Asterisk's reply, or None if there is no AMI link."""
Verdict = Callable[[bool], None]


class Proof:
    def __init__(self, set_variable: SetVariable) -> None:
        self._set_variable = set_variable
        self._key = secrets.token_hex(16)
        self._challenges = 0

    def renew_key(self) -> None:
        """At each AMI login."""
        self._key = secrets.token_hex(16)
        self._set_variable("", KEY, self._key)

    def by_key(self, session: Session, verdict: Verdict) -> None:
        """For calls, which are in a hurry. No verdict comes if the session ends first."""

        def key_read(is_right: bool) -> None:
            if is_right:
                verdict(True)
            else:  # With `clearglobalvars`, a reload of the dialplan makes Asterisk forget the key.
                self.by_challenge(session, challenged)

        def challenged(is_right: bool) -> None:
            if is_right:
                self._set_variable("", KEY, self._key)
            verdict(is_right)

        _read(session, KEY, self._key, key_read)

    def by_challenge(self, session: Session, verdict: Verdict) -> None:
        channel, value = session.headers.get("agi_uniqueid", "").strip(), secrets.token_hex(16)
        if not channel or not channel.isprintable():
            verdict(False)
            return
        reply = self._set_variable(channel, CHALLENGE, value) if self._challenges < MOST_CHALLENGES else None
        if reply is None:
            session.close()
            return

        def was_set(_reply: object) -> None:
            self._challenges -= 1
            _read(session, CHALLENGE, value, verdict)  # If Asterisk refused to set it, nobody knows the value.

        self._challenges += 1
        reply.add_done_callback(was_set)


def _read(session: Session, name: str, expected: str, verdict: Verdict) -> None:
    right_reply = f"result=1 ({expected})".encode()
    session.send(command("GET VARIABLE", name), lambda reply: verdict(compare_digest(reply.encode(), right_reply)))
