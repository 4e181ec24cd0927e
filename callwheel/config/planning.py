"""The checked file as the engine's Plan."""

from collections.abc import Mapping
from math import lcm

from asterisk_conf.channel import MAX_LISTED
from callwheel.config import schema
from callwheel.config.phones import Phone
from callwheel.spelling import spell
from engine.distribution import split_places
from engine.plan import (
    NEVER,
    ORDINARY,
    AgentPlan,
    Distribution,
    FlowPlan,
    GroupPlan,
    MemberPlan,
    Plan,
    Range,
    Skills,
    StakePlan,
)

MOST_AT_ONCE = 50
AS_THEY_ARE = {
    *("ring", "cooldown", "max_wait", "overflow_after", "unstaffed_wait"),
    *("sticky", "sticky_wait", "sticky_only", "priority", "hours", "sticky_pool", "sticky_outgoing"),
    "service_level",
}


def plan_of(file: schema.File, phones: Mapping[str, Phone], desks: Mapping[str, Phone]) -> Plan:
    dialled = [
        (name, one.number.spelt(file.country), one.label) for name, flow in file.flows.items() for one in flow.numbers
    ]
    return Plan(
        {name: _agent(name, agent, phones.get(name)) for name, agent in file.agents.items()},
        {name: _group(name, group) for name, group in file.groups.items()},
        {name: _flow(name, flow, file.country) for name, flow in file.flows.items()},
        {first: flow for flow, (first, last), _ in dialled if first == last},
        file.timezone,
        tuple(
            sorted(
                Range(len(first), first, last, flow, label) for flow, (first, last), label in dialled if first != last
            )
        ),
        {name: opening.schedule for name, opening in file.schedules.items()},
        {name: desk.devices for name, desk in desks.items()},
        {first: label for _, (first, last), label in dialled if first == last},
    )


def _agent(name: str, agent: schema.Agent, phone: Phone | None) -> AgentPlan:
    watching = (phone.devices, phone.unwatched) if phone else ((), False)
    return AgentPlan(
        name,
        agent.number,
        *watching,
        agent.capacity,
        agent.wrapup,
        agent.ring,
        _skills(agent.skills),
        agent.hotdesk,
        agent.sticky,
    )


def _skills(levels: Mapping[str, int]) -> Skills:
    return tuple(sorted((skill.lower(), level) for skill, level in levels.items() if level))


def _group(name: str, group: schema.Group) -> GroupPlan:
    """The last of `tier_after` is also the step to each tier beyond them."""
    agents = tuple(member.agent for member in group.agents)
    members = {
        one.agent: MemberPlan(one.tier, one.weight) for one in group.agents if (one.tier, one.weight) != ORDINARY
    }
    waits = [0, *group.tier_after]
    used = {member.tier for member in group.agents} | {1}
    while len(waits) < max(used):
        waits.append(waits[-1] + group.tier_after[-1])
    at_once = min(MOST_AT_ONCE, MAX_LISTED // (1 + max(map(len, agents), default=0)))
    return GroupPlan(
        name,
        agents,
        group.strategy,
        group.ring,
        members,
        {tier: waits[tier - 1] for tier in used},
        at_once,
        group.hours,
    )


def _flow(name: str, flow: schema.Flow, country: str | None) -> FlowPlan:
    shares = [1 if stake.share is None else stake.share for stake in flow.groups]
    scale = lcm(*(share.denominator for share in shares))
    weights = [int(share * scale) for share in shares]
    stated = [stake.places or 0 for stake in flow.groups]
    places = stated if flow.places is None else split_places(flow.places, weights)
    shared_line = flow.places is None and flow.groups[0].places is None
    return FlowPlan(
        name,
        tuple(map(StakePlan, (stake.group for stake in flow.groups), weights, places)),
        Distribution(flow.distribution),
        waiting=flow.waiting if shared_line else None,
        priority_callers={spell(country, number) or number: rank for number, rank in flow.priority_callers.items()},
        skills=_skills(flow.skills),
        relax=tuple(sorted((step.after, _skills(step.skills)) for step in flow.relax)),
        pause_after=flow.auto_pause.after if flow.auto_pause else NEVER,
        pause_for=flow.auto_pause.back_after if flow.auto_pause else NEVER,
        **flow.model_dump(include=AS_THEY_ARE),
    )
