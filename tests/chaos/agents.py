"""The checks that are made on the agents while a storm lasts: on their rings, their states and their switches."""

import asyncio
import time
from contextlib import suppress

from callwheel.lab.phones import Ring
from callwheel.lab.processes import NotSeen, until
from tests.chaos.judge import LATE
from tests.chaos.site import AGENTS, NUMBERS, SWITCHED

OVERLAP = 0.4
"""A hang-up and the next ring may cross on their way to a phone. For longer than this, it is two calls."""


class Overlaps:
    """Notices each ring that reaches a phone which is in use, whether the router or the fallback chose it."""

    def __init__(self, phones):
        self._phones = phones
        self._pairs = []

    def line_changed(self, line):
        if isinstance(line, Ring) and not (line.answered or line.ended):
            self._pairs += [(other, line) for other in self._phones.lines_of(line.agent) if other is not line]

    def complaints(self):
        now = time.monotonic()
        for earlier, later in self._pairs:
            seconds = min(earlier.ended_at or now, later.ended_at or now) - later.began_at
            if seconds > OVERLAP:
                yield f"{later.agent} had {describe(later)} during {describe(earlier)}, for {seconds:.1f}s"


def describe(line):
    if not isinstance(line, Ring):
        return f"their own {line.id}"
    by_fallback = line.call and any(agent == line.agent and at < line.began_at + 1 for agent, at in line.call.hunted)
    return f"{'the fallback' if by_fallback else 'the router'}'s ring for {line.call and line.call.id}"


async def held_offers(lab):
    """Before a fault, whose resync would hide it: no offer outlasts its ring at the phone."""

    async def offers():
        return {(one["id"], call) for one in (await lab.ask("status"))["agents"] for call in one["calls"]}

    async def all_cleared():
        suspects.intersection_update(await offers())
        suspects.difference_update([(agent, call) for agent, call in suspects if lab.phones.lines_of(agent)])
        return not suspects

    suspects = await offers()
    with suppress(NotSeen):  # A ring takes time to reach the phone, and its end to reach the router.
        await until(all_cleared, "each offer to ring or end", 2 * LATE)
    return [f"{agent} is held for {call}" for agent, call in suspects]


async def held_agents(lab):
    """At the end, with no restart to wipe the slate: everyone is ON, and one call each rings every phone."""
    phones = lab.phones
    for agent in SWITCHED:
        await lab.ask("switch", agent=agent, on=True)
    for habit in phones.habits.values():
        habit.answer_after = 0
    for caller in range(len(AGENTS)):
        phones.dial(NUMBERS["one"], str(900 + caller))
    with suppress(NotSeen):
        await until(lambda: all(map(phones.lines_of, AGENTS)), "every phone to ring", 13)
    by_router = {ring.agent for agent in AGENTS for ring in phones.lines_of(agent) if not ring.call.hunted}
    return [f"{agent} is not rung" for agent in AGENTS if agent not in by_router]


class Switches:
    def __init__(self, lab):
        self._lab = lab
        self._is_on = {}

    def _turn_over(self, agent):
        self._is_on[agent] = not self._is_on.get(agent, True)
        return self._is_on[agent]

    async def switch_by_command(self, agent):
        await self._lab.ask("switch", agent=agent, on=self._turn_over(agent))

    async def switch_on_the_pbx(self, agent):
        """As a feature code does."""
        state = "NOT_INUSE" if self._turn_over(agent) else "UNAVAILABLE"
        await self._lab.console.ask("Setvar", Variable=f"DEVICE_STATE(Custom:callwheel-{agent})", Value=state)

    async def lost(self, fault):
        """In the router's status, or at the phones: whoever is OFF does not ring for a while."""
        await asyncio.sleep(OVERLAP)
        known = {agent["id"]: agent["on"] for agent in (await self._lab.ask("status"))["agents"]}
        since = len(self._lab.phones.rings)
        await asyncio.sleep(OVERLAP)
        rung = {ring.agent for ring in self._lab.phones.rings[since:]}
        return [
            f"{agent} was switched {'ON' if on else 'OFF'} before the {fault}"
            for agent, on in self._is_on.items()
            if known[agent] != on or (agent in rung and not on)
        ]
