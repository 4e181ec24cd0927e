"""The decision: whom a call rings next, or whether it waits or ends. docs/routing.md says it in prose."""

from engine import reach, unstaffed, waiting
from engine.claims import OfferId
from engine.commands import CountRecord, Hold, MarkRecord, NoteRecord, Ring
from engine.distribution import preference, why_preferred
from engine.floor import Floor
from engine.ledger import Ledger
from engine.model import Agent, Call, Pool, Stake
from engine.plan import NEVER
from engine.reasons import Reason, Rule, because
from engine.strategies import Asking
from engine.words import Result, Stage

MOST_WAITING = 20_000
"""In all flows together, whatever their own limits."""


class Routing:
    def __init__(self, floor: Floor, ledger: Ledger) -> None:
        self._floor = floor
        self._ledger = ledger

    def route(self, call: Call) -> None:
        """Answer a call that has just asked, and stands in no line."""
        begun = call.stage is not Stage.NEW or call.rung
        if call.key:
            self._ledger.finish(call, Result.KEY, because(Rule.KEY, call.key))
        elif not begun and (closed := self._closed(call)):
            self._ledger.finish(call, Result.CLOSED, because(Rule.CLOSED, closed))
        elif begun and self._floor.now >= call.timeout_at:
            self.time_out(call)
        elif call.stage is not Stage.ADMITTED and self._route_sticky(call):
            return
        elif call.stage is Stage.ADMITTED or call.rung:
            self._fall_through(call)
        else:
            self._admit(call)

    def _closed(self, call: Call) -> str | None:
        """The flow, or all of its groups."""
        floor, flow = self._floor, call.flow
        if floor.shuts_out(flow.plan.hours, call):
            return flow.plan.id
        return "every group" if floor.all_shut_out(call) else None

    def serve(self, call: Call) -> None:
        """Make an offer to a waiting call, now that somebody who may take it is free."""
        first = because(Rule.FIRST_IN_LINE)
        if agent := call.awaits:
            self._offer_sticky(call, agent, first)
        else:
            stakes = self._takers(call)
            if not (self._offer_untried(call, stakes, first) or self._offer_again(call, stakes, first)):
                waiting.rejoin(self._floor, call)  # Its reach has changed at a deadline that has yet to be acted on.

    def time_out(self, call: Call) -> None:
        self._ledger.finish(call, Result.TIMEOUT, because(Rule.MAX_WAIT, call.flow.plan.max_wait))

    def desert(self, call: Call) -> None:
        rule = Rule.UNSKILLED if reach.needs(call, NEVER) else Rule.UNSTAFFED
        self._ledger.finish(call, Result.UNSTAFFED, because(rule, call.flow.plan.unstaffed_wait))

    def sticky_agent(self, call: Call) -> Agent | None:
        floor = self._floor
        name = call.origin.named or floor.memory.sticky_agent(call.flow.plan, call.origin.identity, floor.now)
        agent = floor.agents.get(name) if name else None
        fit = (
            agent
            and agent.listed
            and (agent.plan.sticky or call.origin.named)
            and reach.stake_with(floor, call, agent)
            and agent.plan.has(reach.needs(call, floor.now))
        )
        return agent if fit else None

    def _route_sticky(self, call: Call) -> bool:
        """False if the sticky rules leave the call to be routed like any other."""
        plan = call.flow.plan
        if call.rung:
            if call.stage is Stage.STICKY and plan.sticky_only:
                self._ledger.finish(call, Result.NO_ANSWER, because(Rule.STICKY_ONLY, next(iter(call.rung))))
                return True
        elif agent := self.sticky_agent(call):
            if agent.free:
                self._offer_sticky(call, agent)
                return True
            if agent.present and self._floor.now < waiting.sticky_until(call):
                call.stage = Stage.STICKY
                self._hold(call, because(Rule.STICKY_BUSY, agent.plan.id), agent)
                return True
            if plan.sticky_only:
                self._ledger.finish(call, Result.FULL, because(Rule.STICKY_ONLY, agent.plan.id))
                return True
        call.group = None
        return False

    def _admit(self, call: Call) -> None:
        floor, flow = self._floor, call.flow
        if unstaffed.is_deserted(floor, call):
            self.desert(call)
            return
        chosen = self._first_open(call)
        if self._offer_untried(call, chosen):
            return
        if floor.waiting >= MOST_WAITING or not (chosen or len(flow.waiting) < (flow.plan.waiting or 0)):
            self._ledger.finish(call, Result.FULL, because(Rule.NO_ROOM))
            return
        reason = because(Rule.NOBODY_FREE)
        if chosen:
            reason = self._why_group(call, chosen[0]) + reason
            self._assign(call, chosen[0])
        call.stage = Stage.ADMITTED
        self._hold(call, reason)

    def _first_open(self, call: Call) -> list[Stake]:
        """With a free agent or a place, if any has. One that has nobody there for the call comes last."""
        without_staff = []
        for stake in self._preferred(call):
            for pool in reach.pools(self._floor, call, stake):
                has_place = len(stake.placed) < stake.plan.places
                if pool.free or (has_place and pool.present):
                    return [stake]
                if has_place:
                    without_staff.append(stake)
        return without_staff[:1]

    def _fall_through(self, call: Call) -> None:
        call.stage = Stage.ADMITTED
        stakes = self._takers(call)
        if self._offer_untried(call, stakes):
            return
        if not call.flow.plan.has_room and not call.callback:
            result, rule = (Result.NO_ANSWER, Rule.ALL_RUNG) if call.rung else (Result.FULL, Rule.NO_ROOM)
            self._ledger.finish(call, result, because(rule))
        elif unstaffed.is_deserted(self._floor, call):
            self.desert(call)
        elif not self._offer_again(call, stakes):
            self._hold(call, because(Rule.HELD_BACK if self._floor.is_held_back(call) else Rule.NOBODY_FREE))

    def _preferred(self, call: Call) -> list[Stake]:
        flow = call.flow
        return [flow.stakes[position] for position in preference(flow.plan, self._floor.counts(flow))]

    def _takers(self, call: Call) -> list[Stake]:
        """The groups that may take an admitted call: its own, then the rest in the distribution's order."""
        if sole := reach.sole_taker(self._floor, call):
            return [sole]
        return sorted(self._preferred(call), key=lambda stake: stake.plan.group != call.group)

    def _why_group(self, call: Call, stake: Stake) -> Reason:
        if stake.plan.group == call.group:
            return because(Rule.OWN_GROUP, call.group)
        floor, flow = self._floor, call.flow
        reason = why_preferred(flow.plan, floor.counts(flow), stake.plan.group)
        closed = floor.closed_since and [one.plan.group for one in flow.stakes if not floor.may_take(one.group, call)]
        return sum((because(Rule.CLOSED, group) for group in closed), ()) + reason if closed else reason

    def _offer_sticky(self, call: Call, agent: Agent, reason: Reason = ()) -> None:
        stake = reach.stake_with(self._floor, call, agent)
        assert stake, "only an agent of one of the flow's groups is sticky"
        call.stage = Stage.STICKY
        rule = Rule.NAMED if call.origin.named else Rule.STICKY
        self.offer(call, stake, [agent], reason + because(rule, agent.plan.id))

    def _offer_untried(self, call: Call, stakes: list[Stake], reason: Reason = ()) -> bool:
        for stake in stakes:
            for pool in reach.pools(self._floor, call, stake):
                asking = Asking(call.rung, self._floor.memory.marks.get((call.flow.plan.id, pool.name)))
                if name := pool.strategy.pick(asking):
                    reason += (
                        self._why_group(call, stake) + self._why_pool(call, pool) + pool.strategy.why(name, asking)
                    )
                    self._offer_in_turn(call, stake, pool, name, reason)
                    return True
        return False

    def _why_pool(self, call: Call, pool: Pool) -> Reason:
        reason = because(Rule.TIER, pool.tier) if pool.tier > 1 else ()
        if needs := reach.needs(call, self._floor.now):
            return because(Rule.SKILLED, ", ".join(f"{skill} {level}" for skill, level in needs), needs) + reason
        return reason

    def _offer_again(self, call: Call, stakes: list[Stake], reason: Reason = ()) -> bool:
        """Whoever was rung longest ago: with `in_order`, the top two would otherwise take every retry."""
        pools = [(stake, pool) for stake in stakes for pool in reach.pools(self._floor, call, stake)]
        for name in call.rung:
            for stake, pool in pools:
                if name in pool.strategy.ranks:
                    self._offer_in_turn(call, stake, pool, name, reason + because(Rule.AGAIN, name))
                    return True
        return False

    def _offer_in_turn(self, call: Call, stake: Stake, pool: Pool, name: str, reason: Reason) -> None:
        floor = self._floor
        call.stage = Stage.ADMITTED
        agents = [floor.agents[one] for one in pool.strategy.engage(name)]
        self.offer(call, stake, agents, reason)
        if pool.strategy.moves_mark:
            floor.remember(MarkRecord(call.flow.plan.id, pool.name, agents[0].plan.number, name))
        for agent in agents:
            if agent.free:  # With capacity to spare, they must make way for the others.
                floor.retally(agent, agent.tally._replace(last_at=floor.now))

    def offer(self, call: Call, stake: Stake, agents: list[Agent], reason: Reason) -> None:
        offers = [OfferId(call.id, call.rings + 1, agent.plan.id) for agent in agents]
        waiting.leave(self._floor, call)
        self._assign(call, stake)
        if call.first_position:
            self._floor.out.append(call.record)
        for offer in offers:
            self._ledger.begin_offer(call, offer, stake.plan.group, reason)
        seconds = max(agent.plan.ring or stake.group.plan.ring or call.flow.plan.ring for agent in agents)
        login = self._floor.logins.get(agents[0].plan.id)
        desk = login.desk if login else None
        self._floor.out.append(Ring(call.id, offers, stake.plan.group, seconds, call.ticket, reason, desk))

    def _assign(self, call: Call, stake: Stake) -> None:
        """The first group to give a call an offer or a place keeps it, and counts it."""
        floor, group = self._floor, stake.plan.group
        call.group = call.group or group
        if not call.counted:
            call.counted = True
            calls = floor.counts(call.flow).get(group, 0) + 1
            floor.remember(CountRecord(call.flow.plan.id, group, floor.hour, calls))

    def _hold(self, call: Call, reason: Reason, awaits: Agent | None = None) -> None:
        if self._floor.now >= call.timeout_at:
            self.time_out(call)
        else:
            self._ledger.let_in(call)
            first, call.waited = not call.waited, True
            waiting.join(self._floor, call, awaits)
            note = NoteRecord(call.id, self._floor.now, True, reason)
            self._floor.out += Hold(call.id, call.ticket, reason, first), call.record, note
