"""Whom a call may ring as its wait grows: which groups, which tiers, and with which skills."""

from engine.floor import Floor
from engine.model import Agent, Call, Pool, Stake
from engine.plan import NEVER, Skills


def sole_taker(floor: Floor, call: Call) -> Stake | None:
    """The one group that may take the call, while it is bound to its place. None means any."""
    plan = call.flow.plan
    if plan.waiting is not None or call.rung or floor.now >= call.arrived + plan.overflow_after:
        return None
    stake = call.flow.stake_of(call.group)
    return stake if stake and is_staffed(floor, call, stake) else None


def stake_with(floor: Floor, call: Call, agent: Agent) -> Stake | None:
    """The group for which this agent could take the call out of turn."""
    stakes = (stake for stake in call.flow.stakes if stake.plan.group in agent.groups)
    return next((stake for stake in stakes if floor.may_take(stake.group, call)), None)


def is_staffed(floor: Floor, call: Call, stake: Stake) -> bool:
    """With somebody who could take this call."""
    return any(pool.present for pool in pools(floor, call, stake))


def needs(call: Call, now: float) -> Skills:
    """The higher of the flow's and the call's own level in each skill, capped by each relaxation that is due."""
    plan = call.flow.plan
    if not plan.skills and not call.origin.skills:
        return ()
    levels = dict(sorted(plan.skills + call.origin.skills))
    for after, caps in plan.relax:
        if now >= call.arrived + after:
            levels = {skill: min(levels[skill], cap) for skill, cap in caps if skill in levels}
    return tuple(sorted(levels.items()))


def pools(floor: Floor, call: Call, stake: Stake) -> list[Pool]:
    """The lowest tier first. One joins early if nobody below it is there to be waited for.

    Relaxing the skills may put somebody there, but must not take a tier away again.
    """
    if not floor.may_take(stake.group, call):
        return []
    demand = needs(call, floor.now)
    tiers = floor.pools(stake.group, demand)
    if len(tiers) == 1:
        return tiers
    joined: list[Pool] = []
    group = stake.group.plan
    reached = call.tiers.setdefault(group.id, {}) if call.flow.plan.relax else {}
    kept = max((tier for earlier, tier in reached.items() if earlier != demand), default=0)
    for pool in tiers:
        due = floor.now >= call.arrived + group.tiers[pool.tier] or pool.tier <= kept
        if not due and any(one.present for one in joined):
            break
        joined.append(pool)
    reached[demand] = joined[-1].tier
    return joined


def widens_at(call: Call, now: float) -> float:
    plan = call.flow.plan
    waits = [plan.overflow_after, *(after for after, _ in plan.relax)]
    waits += [after for stake in call.flow.stakes for after in stake.group.plan.tiers.values()]
    return min((call.arrived + wait for wait in waits if call.arrived + wait > now), default=NEVER)
