"""A scenario under way: its callers, the rings accounted for, and whether the lab has come to rest."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

from callwheel.lab.lab import Lab
from callwheel.lab.phones import Call, Habit, Ring
from callwheel.lab.processes import NotSeen, until
from callwheel.problem import Problem
from callwheel.spelling import digits

WITHHELD = "anonymous"


class Unexpected(Problem):
    """Something else happened than a step expected."""


class Play:
    def __init__(self, stage: Lab) -> None:
        self.stage = stage
        self.phones = stage.phones
        self.accounted = 0
        self.within: float | None = None
        """What the step says of how long it may take."""
        self._calls: dict[str, Call] = {}
        self._numbers: dict[str, str] = {}
        self._spare_numbers = (f"07700900{serial % 500 + 500}" for serial in count())

    @property
    def unaccounted(self) -> list[Ring]:
        return self.phones.rings[self.accounted :]

    @property
    def patience(self) -> float:
        return self.within or self.stage.rehearsal.longest_pause + 10

    @property
    def router_routing(self) -> bool:
        return self.stage.router.process is not None

    async def dial(self, caller: str | None, number: str) -> Call:
        """A caller who is named by a number calls from it; any other name is given one, and keeps it."""
        if caller and caller not in self._numbers:
            self._numbers[caller] = digits(caller) or next(self._spare_numbers)
        caller_id = self._numbers[caller] if caller else next(self._spare_numbers)
        call = await self.stage.place(self.dialled(number), caller_id, withheld=caller == WITHHELD)
        if caller:
            self._calls[caller] = call
        return call

    def dialled(self, number: str) -> str:
        return f"flow-{number}" if number in self.stage.rehearsal.data["flows"] else digits(number) or number

    def call_of(self, caller: str) -> Call:
        if caller not in self._calls:
            raise Unexpected(f"{caller} has not dialled")
        return self._calls[caller]

    def set_habit(self, agents: Iterable[str], **changes: Any) -> None:
        for agent in agents:
            self.phones.habits[agent] = replace(Habit(confirms=self.stage.rehearsal.confirms(agent)), **changes)

    def talk_of(self, call: Call) -> Ring | None:
        """Not a mailbox that answered where the confirm key was wanted."""
        answered = (ring for ring in call.rings if ring.answered)
        return next(
            (ring for ring in answered if ring.confirmed or not self.stage.rehearsal.confirms(ring.agent)), None
        )

    def is_waiting(self, call: Call) -> bool:
        return call.answered and not call.result and not call.ended and all(ring.ended for ring in call.rings)

    def idle(self) -> bool:
        """No call is left that could still ring anybody."""
        return all(call.ended or self.talk_of(call) or call.agent for call in self.phones.calls.values())

    async def expect(self, look: Callable[..., Any], what: str, hopeless: Callable[[], bool] = bool) -> None:
        await until(lambda: look() or hopeless(), what, self.patience)
        if not look():
            await self.settle()
        if not look():
            raise Unexpected(f"no call is left for {what}")

    async def settle(self) -> None:
        """Wait until the phones have done all that they do at once, and the router has heard of it."""
        await until(self._settled, "the lab to come to rest")

    async def _settled(self) -> bool:
        self.stage.check_alive()
        calls = [call for call in self.phones.lines.values() if isinstance(call, Call) and not call.agent]
        routed = all(call.answered or any(not ring.ended for ring in call.rings) for call in calls)
        if not self.router_routing:
            rings = [line for line in self.phones.lines.values() if isinstance(line, Ring)]
            # The caller is answered a moment after the agent, once the PBX has bridged the two.
            bridged = all(call.answered for call in calls if self.talk_of(call))
            return (
                routed
                and bridged
                and all(ring.answered or self.phones.habits[ring.agent].answer_after is None for ring in rings)
            )
        before = len(self.phones.rings), set(self.phones.lines)
        status = await self.stage.ask("status")
        return (
            before == (len(self.phones.rings), set(self.phones.lines))
            and all(self._agrees(agent) for agent in status["agents"])
            and routed
            and sum(map(self.is_waiting, calls)) == len(status["waiting"])
        )

    def _agrees(self, agent: dict[str, Any]) -> bool:
        lines, habit = self.phones.lines_of(agent["id"]), self.phones.habits[agent["id"]]
        rings = [line for line in lines if isinstance(line, Ring)]
        if len(rings) != len(agent["calls"]) or (agent["state"] == "busy" and not lines):
            return False
        if habit.answer_after is None or not rings:
            return not (rings and (habit.reject or agent["id"] in self.phones.refusals))
        talking = all(ring.call and self.talk_of(ring.call) is ring for ring in rings)
        on_voicemail = self.stage.rehearsal.confirms(agent["id"]) and not habit.confirms
        return on_voicemail or (talking and agent["state"] != "ringing")

    async def group_of(self, call: Call) -> str | None:
        waiting = (await self.stage.ask("status"))["waiting"]
        return next((one["group"] for one in waiting if one["caller_name"] == call.id), None)

    async def why_rung(self, ring: Ring) -> str:
        query = (
            "SELECT offers.reason FROM offers JOIN calls ON calls.id = offers.call "
            "WHERE caller_name = ? AND offers.agent = ? ORDER BY ring DESC"
        )
        with suppress(NotSeen):
            rows = await until(lambda: self.stage.history(query, ring.call and ring.call.id, ring.agent), "", 2)
            return str(rows[0]["reason"])
        return "the router did not choose them"

    async def describe(self, call: Call) -> str:
        if ring := self.talk_of(call):
            return f"talked to {ring.agent}: {await self.why_rung(ring)}"
        if call.result:
            return f"got {call.result}"
        group = await self.group_of(call)
        return f"waits in {group}" if group else "waits in the shared line"
