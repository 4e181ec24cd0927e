"""A call's question, "who is next?", and the three answers: ring, hold and finish."""

import asyncio
from collections.abc import Callable, Mapping

from agi.session import Session, command
from asterisk_conf.channel import MISSES, ClaimReader, Party, Step, Target, Variable, finite, write_ticket
from engine.commands import Finish, Hold, Ring
from engine.events import CallAsked
from engine.plan import NEVER
from engine.words import Outcome

RENEW_EVERY = 10.0
HELD_WATCHDOG = 12.0


def assignment(values: Mapping[str, object]) -> bytes:
    """One command sets them all, so the dialplan never sees half an answer. No value has a comma."""
    return command("SET VARIABLE", f"ARRAY({','.join(values)})", ",".join(map(str, values.values())))


class Request:
    def __init__(self, session: Session, claims: ClaimReader) -> None:
        """Raises KeyError or ValueError if the headers are not from our dialplan."""
        headers = session.headers
        claim, status, pbx_time, limit, linkedid = (headers[f"agi_arg_{n}"] for n in range(2, 7))
        party = Party.of(headers["agi_uniqueid"], linkedid, headers["agi_callerid"], headers["agi_calleridname"])
        self.asked = CallAsked(claims.read(claim, party, finite(pbx_time)), MISSES.get(status, Outcome.NO_ANSWER))
        self._session = session
        self._loop = asyncio.get_running_loop()
        self._admins_limit = self._loop.time() + finite(limit) - finite(pbx_time) if finite(limit) else NEVER
        self._renewal: asyncio.TimerHandle | None = None
        self.on_dropped: Callable[[Request], None] | None = None
        """Called if the request ends in any way but with an answer that Asterisk acknowledged."""
        self.on_acknowledged: Callable[[Request], None] | None = None
        session.on_broken = self._broken

    def ring(self, ring: Ring, target: Target) -> None:
        counted = {Variable.COUNTED.value: f"{ring.offer.agent}@callwheel"} if target.counted else {}
        if ring.offer.ring > 1:
            counted[Variable.RESUME] = ""
        self._conclude(
            counted
            | {
                Variable.TICKET: write_ticket(ring.ticket),
                Variable.RINGS: ring.offer.ring,
                Variable.AGENT: ring.offer.agent,
                Variable.DIAL: target.dial,
                Variable.SECONDS: f"{ring.seconds:.0f}",
                Variable.OPTIONS: target.options,
                Variable.NEXT: target.step,
            }
        )

    def finish(self, finish: Finish) -> None:
        self._conclude({Variable.RESULT: finish.result, Variable.NEXT: Step.RETURN})

    def hold(self, hold: Hold) -> None:
        """Keep the request open with music, until `ring` or `finish`."""
        ticket = assignment({Variable.TICKET: write_ticket(hold.ticket), Variable.HEARS: "m", Variable.RESUME: ""})
        if self._renewal:
            self._session.send(ticket)
            return
        # AGI's own ANSWER would block for up to 500 ms, until media arrives.
        self._session.send(command("EXEC Answer", ",i"))
        self._session.send(ticket)
        self._session.send(command("SET MUSIC ON"))
        self._renew()

    @property
    def closed(self) -> bool:
        return self._session.closed

    def close(self) -> None:
        """Give no answer, which leaves the call to the dialplan."""
        self._session.close()

    def _renew(self) -> None:
        seconds = min(HELD_WATCHDOG, max(0.001, self._admins_limit - self._loop.time()))
        self._session.send(command("SET AUTOHANGUP", f"{seconds:.3f}"))
        self._renewal = self._loop.call_later(RENEW_EVERY, self._renew)

    def _stop_renewing(self) -> None:
        if self._renewal:
            self._renewal.cancel()

    def _conclude(self, values: Mapping[str, object]) -> None:
        self._session.conclude(assignment(values), self._acknowledged)
        self._stop_renewing()

    def _acknowledged(self, _reply: str) -> None:
        if self.on_acknowledged:
            self.on_acknowledged(self)

    def _broken(self) -> None:
        self._stop_renewing()
        if self.on_dropped:
            self.on_dropped(self)
