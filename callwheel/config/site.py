"""The checked file, in the shapes that the engine and the adapters want."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from ipaddress import ip_address
from pathlib import Path

from ami_bridge.bridge import Login
from asterisk_conf import directory
from asterisk_conf.channel import Target
from asterisk_conf.directory import Fallback
from asterisk_conf.hooks import Hooks
from asterisk_conf.render import Wiring
from callwheel.config import dialling, schema
from callwheel.config.planning import plan_of
from callwheel.config.values import Address
from callwheel.spelling import spell
from engine.plan import Plan


@dataclass(frozen=True, kw_only=True)
class Site:
    plan: Plan
    country: str | None
    store: Path
    retention: float
    agi: Address
    http: Address
    tls: tuple[Path, Path] | None
    """The certificate and key of `http`."""
    webhooks: list[schema.Webhook]
    lookup: schema.Lookup | None
    login: Login
    pbx_addresses: tuple[str, ...]
    wiring: Wiring
    directory: dict[str, str]
    queue_log: bool

    targets: Mapping[str, Target]
    """Of the agents who have a phone of their own."""
    names: Mapping[str, str]
    groups_of: Mapping[str, tuple[str, ...]]
    owners: Mapping[str, str]
    """The agent of each phone, but for the desks."""
    numbered: Mapping[str, str]
    """The agent of each number, in its one spelling."""
    reasons: Mapping[str, str]
    new_agents_on: bool
    desks: Mapping[str, Target]
    desk_of: Mapping[str, str]
    logout: schema.Logout
    dial_in: frozenset[str | None]

    flows: Mapping[str, schema.Flow]
    hooks: Mapping[str, Hooks]
    supervisors: Mapping[str, list[str]]
    group_digits: Mapping[str | None, str]
    schedule_digits: Mapping[str | None, str]

    @property
    def fixed(self) -> dict[str, object]:
        """What cannot change without a restart."""
        return {
            "store": self.store,
            "listen.agi": self.agi,
            "listen.http": self.http,
            "whether there is listen.tls": bool(self.tls),
            "the PBX's name": self.wiring.pbx,
        }


def build(file: schema.File, path: Path) -> Site:
    [(pbx_name, pbx)] = file.pbx.items()
    country, folder, routers = file.country, path.resolve().parent, file.routers or [file.listen.agi]
    agents = {name: dialling.with_phone(agent, pbx) for name, agent in file.agents.items()}
    seated = {name: agent for name, agent in agents.items() if not agent.hotdesk}
    desks = {name: dialling.with_phone(schema.Agent.model_construct(number=name), pbx, name) for name in file.desks}
    plan = plan_of(file, pbx_name, agents, desks)
    targets = {name: dialling.target(agent) for name, agent in seated.items()}
    owners = dialling.owners(seated)
    hooks = {name: _hooks(flow) for name, flow in file.flows.items()}
    groups_of: dict[str, tuple[str, ...]] = dict.fromkeys(agents, ())
    for group in plan.groups.values():
        for name in group.agents:
            groups_of[name] += (group.id,)
    tls = file.listen.tls
    remote = not all(is_loopback(router.host) for router in routers)
    login = pbx.username, pbx.secret
    return Site(
        plan=plan,
        country=country,
        store=(folder / file.store).resolve(),
        retention=file.retention,
        agi=file.listen.agi,
        http=file.listen.http,
        tls=(folder / tls.cert, folder / tls.key) if tls else None,
        webhooks=file.webhooks,
        lookup=file.lookup,
        login=Login(pbx.ami, *login, pbx.tls, pbx.tls_ca and folder / pbx.tls_ca),
        pbx_addresses=tuple(pbx.addresses),
        wiring=Wiring(
            pbx_name, list(map(str, routers)), *login, _permitted(pbx.ami, routers), dict(file.codes), remote
        ),
        directory=_directory(file, plan, targets, owners, hooks),
        queue_log=file.queue_log,
        targets=targets,
        names={name: agent.name for name, agent in agents.items()},
        groups_of=groups_of,
        owners=owners,
        numbered={spell(country, agent.number) or "": name for name, agent in agents.items()},
        reasons=file.reasons,
        new_agents_on=file.new_agents == "on",
        desks={name: dialling.target(desk) for name, desk in desks.items()},
        desk_of=dialling.owners(desks),
        logout=file.logout,
        dial_in=frozenset(spell(country, number) for number in file.dial_in),
        flows=file.flows,
        hooks=hooks,
        supervisors={name: group.supervisors for name, group in file.groups.items()},
        group_digits={group.digit: name for name, group in file.groups.items()},
        schedule_digits={opening.digit: name for name, opening in file.schedules.items()},
    )


def _hooks(flow: schema.Flow) -> Hooks:
    return Hooks(**flow.model_dump(include={key.name for key in fields(Hooks)}), onward=bool(flow.then))


def _directory(
    file: schema.File, plan: Plan, targets: Mapping[str, Target], owners: Mapping[str, str], hooks: Mapping[str, Hooks]
) -> dict[str, str]:
    listed = {f"phone/{phone}": agent for phone, agent in owners.items()}
    for name, target in targets.items():
        listed |= directory.agent_entry(plan.agents[name], target, plan.agents[name].devices)
    for group in plan.groups.values():
        listed |= directory.list_entries(group)
    for name, schedule in plan.schedules.items():
        listed |= directory.hours_entry(name, plan.timezone, schedule.weekly)
    for name, flow in file.flows.items():
        fallback = Fallback(tuple(flow.fallback.agents), flow.fallback.limit)
        listed |= directory.flow_entries(plan.flows[name], fallback, hooks[name], plan.groups)
        otherwise = dict.fromkeys(schema.ENDS, flow.then["otherwise"]) if "otherwise" in flow.then else {}
        for when, destination in (otherwise | flow.then).items():
            [(kind, where)] = destination.model_dump(exclude_none=True).items()
            listed[f"then/{name}/{when}"] = f"{kind}|{where.replace(' ', '')}"
    # Single numbers last, since a range's ragged end is listed as single numbers too.
    dialled = [(name, one.number.spelt(file.country)) for name, flow in file.flows.items() for one in flow.numbers]
    for name, numbers in sorted(dialled, key=lambda one: one[1].first == one[1].last):
        listed |= {f"number/{pattern}": name for pattern in numbers.patterns(file.country)}
    return listed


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
