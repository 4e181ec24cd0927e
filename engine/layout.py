"""Lays the floor out anew for a plan."""

from engine import staffing, unstaffed
from engine.commands import LoginRecord
from engine.floor import Floor
from engine.model import Call, Flow, Group, Stake
from engine.plan import NEVER, FlowPlan, GroupPlan, Plan


def lay_out(floor: Floor, plan: Plan) -> None:
    """Take up a plan. No call may be standing in a line meanwhile.

    A call follows its flow, or else its number. If both are gone, its old flow and that flow's
    groups stay on for its sake, though no new call reaches them.
    """
    floor.plan = plan
    floor.read_the_clock()
    for name, login in list(floor.logins.items()):
        if not staffing.may_log_in(floor, name, login.desk):
            staffing.log_in(floor, LoginRecord(name, None, floor.now))
    flows, groups = dict(plan.flows), dict(plan.groups)
    homes: dict[Call, str] = {}
    for call in floor.calls.values():
        old = call.flow.plan
        homes[call] = old.id if old.id in plan.flows else plan.flow_of(call.origin.number) or old.id
        if homes[call] not in flows:
            flows[old.id] = old
            for stake in call.flow.stakes:
                groups.setdefault(stake.plan.group, stake.group.plan)

    _lay_out_agents(floor, plan)
    floor.groups = {name: _new_group(floor, group) for name, group in groups.items()}
    for agent in floor.agents.values():
        floor.refresh(agent)
    for flow in floor.flows.values():
        floor.agenda.set(flow, NEVER)
    floor.flows = {name: _new_flow(floor, flow) for name, flow in flows.items()}
    for call, home in homes.items():
        call.flow, call.tiers = floor.flows[home], {}
        call.take_turn()


def _lay_out_agents(floor: Floor, plan: Plan) -> None:
    floor.watchers.clear()
    for name, agent_plan in plan.agents.items():
        agent = floor.agent(name)
        agent.plan = agent_plan
        login = floor.logins.get(name)
        agent.devices = plan.desks[login.desk] if login and login.desk else agent_plan.devices
        agent.phone = floor.phone_state(agent)
        for device in agent.devices:
            floor.watchers[device].append(agent)
    for name, agent in floor.agents.items():
        agent.listed = name in plan.agents
        agent.present = agent.free = False
        agent.groups, agent.pools = {}, {}
    desks = {device for devices in plan.desks.values() for device in devices}
    floor.devices = {
        device: state for device, state in floor.devices.items() if device in floor.watchers or device in desks
    }


def _new_group(floor: Floor, plan: GroupPlan) -> Group:
    group = Group(plan)
    if old := floor.groups.get(plan.id):
        group.memos = {needs: old.memos[needs] for needs in old.pools}
    for name in plan.agents:
        if plan.id not in floor.away.get(name, ()):
            floor.agents[name].groups[plan.id] = group
    floor.pools(group, ())
    return group


def _new_flow(floor: Floor, plan: FlowPlan) -> Flow:
    flow = Flow(plan, floor.now)
    if old := floor.flows.get(plan.id):
        flow.made_at, flow.missing_since, flow.pace = old.made_at, old.missing_since, old.pace
    for stake_plan in plan.stakes:
        stake = Stake(stake_plan, flow, floor.groups[stake_plan.group])
        flow.stakes.append(stake)
        stake.group.stakes.append(stake)
    unstaffed.check(floor, flow)
    return flow
