"""The checked file, in the shapes that the engine and the adapters want."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from ipaddress import ip_address
from math import lcm
from pathlib import Path

from ami_bridge.bridge import Login
from asterisk_conf import directory
from asterisk_conf.channel import MAX_LISTED, Target
from asterisk_conf.directory import Fallback
from asterisk_conf.hooks import Hooks
from asterisk_conf.render import Wiring
from callwheel.config import dialling, schema
from callwheel.config.values import Address
from callwheel.spelling import spell, spellings
from engine.distribution import split_places
from engine.plan import (
    NEVER,
    ORDINARY,
    AgentPlan,
    Device,
    Distribution,
    FlowPlan,
    GroupPlan,
    MemberPlan,
    Plan,
    Skills,
    StakePlan,
)

MOST_AT_ONCE = 50
AS_THEY_ARE = {
    *("ring", "cooldown", "max_wait", "overflow_after", "unstaffed_wait"),
    *("sticky", "sticky_wait", "sticky_only", "priority"),
}


@dataclass(frozen=True)
class Site:
    plan: Plan
    country: str | None
    store: Path
    retention: float
    agi: Address
    http: Address
    login: Login
    pbx_addresses: tuple[str, ...]
    wiring: Wiring
    targets: Mapping[str, Target]
    names: Mapping[str, str]
    directory: Mapping[str, str]
    flows: Mapping[str, schema.Flow]
    hooks: Mapping[str, Hooks]
    reasons: Mapping[str, str]
    queue_log: bool


def build(file: schema.File, path: Path) -> Site:
    [(pbx_name, pbx)] = file.pbx.items()
    routers = file.routers or [file.listen.agi]
    plan = Plan(
        {name: _agent(name, agent, pbx_name) for name, agent in file.agents.items()},
        {name: _group(name, group) for name, group in file.groups.items()},
        {name: _flow(name, flow, file.country) for name, flow in file.flows.items()},
        {spell(file.country, number) or number: name for name, flow in file.flows.items() for number in flow.numbers},
        file.timezone,
    )
    wiring = Wiring(
        pbx_name,
        [str(router) for router in routers],
        pbx.username,
        pbx.secret,
        _permitted(pbx.ami, routers),
        file.codes.model_dump(),
        remote=not all(is_loopback(router.host) for router in routers),
    )
    folder = path.resolve().parent
    targets = {name: dialling.target(agent) for name, agent in file.agents.items()}
    hooks = {
        name: Hooks(**{key.name: getattr(one, key.name) for key in fields(Hooks)}) for name, one in file.flows.items()
    }
    fallbacks = {
        name: (Fallback(tuple(one.fallback.agents), one.fallback.limit), hooks[name])
        for name, one in file.flows.items()
    }
    dialled_as = {number: spellings(file.country, number) for number in plan.numbers}
    return Site(
        plan,
        file.country,
        (folder / file.store).resolve(),
        file.retention,
        file.listen.agi,
        file.listen.http,
        Login(pbx.ami, pbx.username, pbx.secret, pbx.tls, pbx.tls_ca and folder / pbx.tls_ca),
        tuple(pbx.addresses),
        wiring,
        targets,
        {name: agent.name for name, agent in file.agents.items()},
        directory.entries(plan, targets, fallbacks, dialling.owners(file.agents), dialled_as),
        file.flows,
        hooks,
        file.reasons,
        file.queue_log,
    )


def _agent(name: str, agent: schema.Agent, pbx: str) -> AgentPlan:
    devices = tuple(Device(pbx, device) for device in dialling.watched(agent))
    watching = devices, dialling.unwatched(agent)
    return AgentPlan(name, agent.number, *watching, agent.capacity, agent.wrapup, agent.ring, _skills(agent.skills))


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
        name, agents, group.strategy, group.ring, members, {tier: waits[tier - 1] for tier in used}, at_once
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


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _permitted(ami: Address, routers: list[Address]) -> list[str]:
    """manager.conf takes no host names, so a router known only by name may log in from anywhere."""
    if is_loopback(ami.host):
        return ["127.0.0.0/8", "::1"]
    try:
        addresses = [ip_address(router.host) for router in routers]
    except ValueError:
        return []
    # A router on loopback is on the PBX's own machine, and comes from the address that it connects to.
    return list(dict.fromkeys(ami.host if address.is_loopback else str(address) for address in addresses))
