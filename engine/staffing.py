"""Who sits at which desk, and who has stepped out of which group."""

from engine.commands import LoginRecord, MembershipRecord
from engine.floor import Floor
from engine.model import Agent


def log_in(floor: Floor, login: LoginRecord) -> None:
    """Or out, with no desk. Whoever was at the desk is logged out."""
    if login.desk and (sitting := floor.sitting.get(login.desk)) and sitting.plan.id != login.agent:
        log_in(floor, LoginRecord(sitting.plan.id, None, login.since))
    agent = floor.agent(login.agent)
    if was := floor.logins.pop(login.agent, None):
        del floor.sitting[was.desk or ""]
        for device in agent.devices:
            floor.watchers[device].remove(agent)
        agent.devices = ()
    if login.desk:
        floor.logins[login.agent], floor.sitting[login.desk] = login, agent
        agent.devices = floor.plan.desks[login.desk]
        for device in agent.devices:
            floor.watchers[device].append(agent)
    agent.phone = floor.phone_state(agent)
    floor.refresh(agent)
    if was or login.desk:
        floor.out.append(login)


def may_log_in(floor: Floor, agent: str, desk: str | None) -> bool:
    return agent in floor.plan.agents and floor.plan.agents[agent].hotdesk and desk in floor.plan.desks


def switch_membership(floor: Floor, record: MembershipRecord) -> None:
    name, group_name, on = record
    away = floor.away.setdefault(name, set())
    (away.discard if on else away.add)(group_name)
    floor.out.append(record)
    agent, group = floor.agents.get(name), floor.groups.get(group_name)
    if agent is None or group is None or name not in group.plan.agents or on == (group_name in agent.groups):
        return
    _step_out(floor, agent)
    if on:
        agent.groups[group_name] = group
        listed, tier = group.plan.agents.index(name), group.plan.member(name).tier
        for needs, pools in group.pools.items():
            agent.pools |= {pool: listed for pool in pools if pool.tier == tier and agent.plan.has(needs)}
    else:
        del agent.groups[group_name]
        agent.pools = {pool: listed for pool, listed in agent.pools.items() if pool.group is not group}
    agent.listed = name in floor.plan.agents
    floor.refresh(agent)


def _step_out(floor: Floor, agent: Agent) -> None:
    """Of every pool and count, so that what they belong to can change."""
    agent.listed = False
    floor.refresh(agent)
