"""What a person can change of the floor. Each change is committed before it takes effect, and before they are told."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from callwheel.config.mistakes import suggest
from callwheel.config.values import duration
from callwheel.pbx import Pbx
from callwheel.problem import Problem
from callwheel.router import Router
from callwheel.spelling import spell
from callwheel.store.database import StoreError
from callwheel.store.rows import Storable
from callwheel.store.store import Store
from engine.commands import LoginRecord, MembershipRecord, OverrideRecord, StickyExpired, StickyRecord, SwitchRecord
from engine.events import Decided, Decision, TimePassed, WrapupChanged
from engine.plan import FlowPlan
from engine.words import Rest

LONGEST_REASON = 80
NOT_MIRRORED = "The PBX cannot be told now, so its plain hunt goes by the old setting until it can."

Notes = list[str]


def known(kind: str, name: str, names: Collection[str]) -> str:
    if name not in names:
        raise Problem(f"there is no {kind} {name}; {suggest(name, names)}")
    return name


def seconds(text: str) -> float:
    try:
        return duration(text)
    except ValueError as error:
        raise Problem(str(error)) from None


class Changes:
    def __init__(self, router: Router, pbx: Pbx, store: Store) -> None:
        self._router = router
        self._floor = router.engine.floor
        self._pbx = pbx
        self._store = store
        self._turn = asyncio.Lock()

    async def _decide(
        self,
        decision: Decision,
        undone: str,
    ) -> Notes:
        async with self._turn:
            await self._commit(undone, decision)
            self._router.tell(Decided(decision))
        return await self._caveats()

    async def _commit(self, undone: str, *records: Storable) -> None:
        try:
            await self._store.commit(*records)
        except StoreError as error:
            raise Problem(f"{undone}, because {error}") from None

    async def _caveats(self) -> Notes:
        mirrored = await self._pbx.mirrored()
        with suppress(StoreError):
            await self._store.commit()
        return [] if mirrored else [NOT_MIRRORED]

    def agent(self, name: str) -> str:
        agents = self._floor.plan.agents
        if name not in agents:
            numbered = [one for one, plan in agents.items() if plan.number == name]
            hint = f"did you mean {numbered[0]}?" if numbered else suggest(name, agents)
            raise Problem(f"there is no agent with the id {name}; {hint}")
        return name

    async def switch(self, agent: str, on: bool, reason: str = "", group: str | None = None) -> Notes:
        undone = f"{self.agent(agent)} was not switched"
        if not reason.isprintable() or len(reason) > LONGEST_REASON:
            raise Problem(f"a reason is one line of up to {LONGEST_REASON} characters")
        if group is None:
            return await self._decide(SwitchRecord(agent, on, reason), undone)
        if agent not in self._floor.plan.groups[known("group", group, self._floor.plan.groups)].agents:
            raise Problem(f"{agent} is not in the group {group}: add them in the file")
        if reason:
            raise Problem("a reason goes with the agent's own switch, not with one group's")
        return await self._decide(MembershipRecord(agent, group, on), undone)

    async def wrapup(self, agent: str, extend: str | None) -> Notes:
        """End it, or extend it by a duration."""
        self._router.tell(TimePassed())
        if self._floor.agents[self.agent(agent)].rest is not Rest.WRAPUP:
            raise Problem(f"{agent} is not in wrap-up")
        self._router.tell(WrapupChanged(agent, None if extend is None else seconds(extend)))
        with suppress(StoreError):
            await self._store.commit()
        return []

    async def login(self, agent: str, desk: str | None) -> Notes:
        """With no desk, log out. That may be done in mid-call, which then goes on."""
        floor, now = self._floor, self._router.now()
        if not floor.plan.agents[self.agent(agent)].hotdesk:
            raise Problem(f"{agent} has a phone of their own: give them `hotdesk: true` to use the desks")
        if desk is None:
            return await self._decide(LoginRecord(agent, None, now), f"{agent} was not logged out")
        async with self._turn:
            sitting = floor.sitting.get(known("desk", desk, floor.plan.desks))
            displaced = [sitting.plan.id] if sitting and sitting.plan.id != agent else []
            self._refuse_in_mid_call(agent, *displaced)
            login = LoginRecord(agent, desk, now)
            logouts = (LoginRecord(name, None, now) for name in displaced)
            await self._commit(f"{agent} was not logged in", *logouts, login)
            try:
                self._refuse_in_mid_call(agent, *displaced)  # A call may have come during the commit.
            except Problem:
                for name in (agent, *displaced):
                    self._store.keep(floor.logins.get(name) or LoginRecord(name, None, now))
                raise
            self._router.tell(Decided(login))
        return [f"{name} is logged out." for name in displaced] + await self._caveats()

    def _refuse_in_mid_call(self, *agents: str) -> None:
        self._router.tell(TimePassed())
        for name in agents:
            if self._floor.agents[name].offers:
                raise Problem(f"{name} is on a call: try again when it is over")

    async def override(self, schedule: str, is_open: bool | None, lasting: str | None = None) -> Notes:
        """None gives the schedule its say back."""
        now = self._router.now()
        until = now + seconds(lasting) if lasting and is_open is not None else None
        if until == now:
            raise Problem("an override lasts longer than 0: use `hours auto` to lift one")
        record = OverrideRecord(known("schedule", schedule, self._floor.plan.schedules), is_open, now, until)
        return await self._decide(record, f"{schedule} was not changed")

    def _sticky_flow(self, flow: str) -> FlowPlan:
        plan = self._floor.plan.flows[known("flow", flow, self._floor.plan.flows)]
        if not plan.sticky:
            raise Problem(f"the flow {flow} is not sticky: give it a line such as `sticky: 30d`")
        return plan

    def _caller(self, text: str) -> str:
        if caller := spell(self._router.site.country, text):
            return caller
        raise Problem(f"{text!r} is not a phone number")

    async def stick(self, flow: str, caller: str, agent: str) -> Notes:
        plan, groups = self._sticky_flow(flow), self._floor.plan.groups
        if not any(self.agent(agent) in groups[stake.group].agents for stake in plan.stakes):
            raise Problem(f"{agent} is in none of the groups of {flow}")
        if not self._floor.plan.agents[agent].sticky:
            raise Problem(f"{agent} has `sticky: false`")
        record = StickyRecord(plan.sticky_book, self._caller(caller), agent, self._router.now())
        await self._decide(record, "the pair was not set")
        return []

    async def unstick(self, caller: str, flow: str | None) -> Notes:
        books = {self._sticky_flow(flow).sticky_book, flow} if flow else None
        pairs = self._floor.memory.pairs(books, self._caller(caller))
        if not pairs:
            raise Problem(f"{caller} has no sticky agent")
        for pair in pairs:
            await self._decide(StickyExpired(pair.flow, pair.caller), "the pair was not forgotten")
        return []

    async def sticky(self, flow: str | None, caller: str | None) -> list[dict[str, object]]:
        books = {self._sticky_flow(flow).sticky_book, flow} if flow else None
        return [pair._asdict() for pair in self._floor.memory.pairs(books, self._caller(caller) if caller else None)]
