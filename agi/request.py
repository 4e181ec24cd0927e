"""A call's question, "who is next?", and the three answers: ring, hold and finish."""

import asyncio
from collections.abc import Callable, Mapping

from agi.session import Session, command
from agi.speaker import Remote, Speaker
from asterisk_conf.channel import COUNTED_AS, MISSES, WATCHDOG, Step, Target, Variable, reservation
from asterisk_conf.claim import ClaimReader, Party, finite, write_ticket
from asterisk_conf.hooks import Hooks
from engine.commands import Finish, Hold, Ring
from engine.events import CallAsked
from engine.plan import NEVER
from engine.words import Outcome, Result

RENEW_EVERY = 10.0
FAR_BACK, FAR_BACK_RENEW_EVERY = 100, 30.0
"""A caller who joined so far back in the line loses little by noticing a frozen router later."""
RENEWAL_GRID = 0.5
"""Renewals go out together, since waking up is most of their cost."""


def assignment(values: Mapping[str, object]) -> bytes:
    """One command sets them all, so the dialplan never sees half an answer. No value has a comma."""
    return command("SET VARIABLE", f"ARRAY({','.join(values)})", ",".join(map(str, values.values())))


class Request:
    def __init__(self, session: Session, claims: ClaimReader, remote: Remote) -> None:
        """Raises KeyError or ValueError if the headers are not from our dialplan."""
        headers = session.headers
        claim, status, pbx_time, limit, linkedid = (headers[f"agi_arg_{n}"] for n in range(2, 7))
        party = Party.of(headers["agi_uniqueid"], linkedid, headers["agi_callerid"], headers["agi_calleridname"])
        # After an attended transfer, the caller is no longer the one whose presentation the claim has.
        presentation = int(headers["agi_callingpres"]) if "agi_callingpres" in headers else None
        self.asked = CallAsked(
            claims.read(claim, party, finite(pbx_time), presentation), MISSES.get(status, Outcome.NO_ANSWER)
        )
        self.epoch_heeded = int(headers["agi_arg_7"] or 0) if "agi_arg_7" in headers else None
        self.epoch = 0
        """Ours, which the answer carries."""
        self.speaker = Speaker(session, party.uniqueid, remote)
        self._session = session
        self._remote = remote
        self._loop = asyncio.get_running_loop()
        self._pbx_ahead = finite(pbx_time) - self._loop.time()
        self._admins_limit = self._loop.time() + finite(limit) - finite(pbx_time) if finite(limit) else NEVER
        self._renewal: asyncio.TimerHandle | None = None
        self.on_dropped: Callable[[Request], None] | None = None
        """Called if the request ends in any way but with an answer that Asterisk acknowledged."""
        self.on_acknowledged: Callable[[Request], None] | None = None
        session.on_broken = self._broken

    def ring(self, ring: Ring, target: Target | None, hooks: Hooks, line: int = 0) -> None:
        """With no target, the dialplan looks up each of the agents and rings them all.

        `line` is how many calls the agent has already.
        """
        agents, count = "+".join(offer.agent for offer in ring.offers), ring.offers[0].ring
        origin = self.asked.claim.origin
        values: dict[str, object] = {
            Variable.ID: ring.call,
            Variable.GROUP: ring.group,
            Variable.TICKET: write_ticket(ring.ticket),
            Variable.RINGS: count,
            Variable.AGENT: agents,
            Variable.DIAL: target.dial if target else "",
            Variable.SECONDS: f"{ring.seconds:.0f}",
            Variable.OPTIONS: hooks.options(bool(target and target.confirm), origin.label),
        }
        if target is None:
            values[Variable.SHOWN] = hooks.shown(origin.number)
        elif target.mobile:
            values[Variable.OPTIONS] = f"{values[Variable.OPTIONS]}{hooks.shown(origin.number)}"
        if hooks.onward:
            values[Variable.NAME] = ring.ticket.flow
        if target:  # If we die now, the fallback must not take the agent in the moment before Asterisk dials them.
            values |= reservation(agents, line, self._loop.time() + self._pbx_ahead)
        if target and target.counted:
            values[Variable.COUNTED] = agents + COUNTED_AS
        if hooks.looks_back:
            values[Variable.CALLER] = origin.uniqueid
        if count > 1:
            values[Variable.RESUME] = ""
        self._conclude(values | {Variable.NEXT: target.step if target else Step.ALL})

    def finish(self, finish: Finish, onward_from: str = "") -> None:
        step = Step.GOODBYE if finish.result is Result.CALLBACK else Step.RETURN
        self._conclude(
            {
                Variable.NAME: onward_from,
                Variable.ID: finish.call,
                Variable.KEY: finish.key,
                Variable.RESULT: finish.result,
                Variable.NEXT: step,
            }
        )

    def send_to(self, step: Step) -> None:
        self._conclude({Variable.NEXT: step})

    def hold(self, hold: Hold, hooks: Hooks) -> bool:
        """Keep the request open until `ring` or `finish`. Returns whether a caller now needs something to hear."""
        listening = self._renewal is None and not hold.ticket.callback
        values: dict[str, object] = {Variable.ID: hold.call, Variable.TICKET: write_ticket(hold.ticket)}
        values |= {
            Variable.WAITED: 1,
            Variable.HEARS: "r" if hold.ticket.callback else hooks.hears,
            Variable.RESUME: "",
        }
        self._session.send(assignment(values))  # First, so that whoever hears that they wait has their ticket.
        if listening:
            # AGI's own ANSWER would block for up to 500 ms, until media arrives.
            self._session.send(command("EXEC Answer", ",i"))
        if self._renewal is None:
            self._renew(FAR_BACK_RENEW_EVERY if hold.ticket.position > FAR_BACK else RENEW_EVERY)
        return listening

    @property
    def closed(self) -> bool:
        return self._session.closed

    def close(self) -> None:
        """Give no answer, which leaves the call to the dialplan."""
        self._session.close()

    def _renew(self, every: float) -> None:
        now = self._loop.time()
        self.speaker.set_watchdog(min(every + WATCHDOG, max(0.001, self._admins_limit - now)))
        self._renewal = self._loop.call_at(round((now + every) / RENEWAL_GRID) * RENEWAL_GRID, self._renew, every)

    def _stop_holding(self) -> None:
        if self._renewal:
            self._renewal.cancel()
            self.speaker.stop()

    def _conclude(self, values: Mapping[str, object]) -> None:
        stamp: dict[str, object] = {Variable.EPOCH: self.epoch} if self.epoch else {}
        self._session.conclude(assignment({**values, **stamp}), self._acknowledged)
        self._stop_holding()

    def _acknowledged(self, _reply: str) -> None:
        if self.on_acknowledged:
            self.on_acknowledged(self)

    def _broken(self) -> None:
        self._stop_holding()
        if self.on_dropped:
            self.on_dropped(self)
            self._remote.request_broke_off(self.asked.claim.origin.uniqueid, self._give_timer_back)

    def _give_timer_back(self) -> None:
        """A caller who was redirected elsewhere still has our watchdog, which would hang up on them."""
        left = 0 if self._admins_limit == NEVER else max(0.001, self._admins_limit - self._loop.time())
        self._remote.set_timeout(self.asked.claim.origin.uniqueid, left)
