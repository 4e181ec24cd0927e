"""The site as one PBX has it: how it is reached, how it rings each phone, and its copy of the lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import ip_address
from pathlib import Path

from ami_bridge.bridge import Login
from asterisk_conf import directory
from asterisk_conf.channel import Target
from asterisk_conf.hooks import Hooks
from asterisk_conf.render import Wiring
from callwheel.config import dialling, schema
from callwheel.config.numbers import Numbers
from callwheel.config.phones import Phone
from callwheel.config.values import Address
from callwheel.spelling import spell
from callwheel.store.place import Postgres
from engine.plan import Plan


@dataclass(frozen=True, kw_only=True)
class PbxSite:
    login: Login
    addresses: tuple[str, ...]
    wiring: Wiring
    directory: dict[str, str]
    trunks: Mapping[str, str]
    devices: list[str]
    """All that are watched here."""
    targets: Mapping[str, Target]
    """Of the agents who have a phone of their own."""
    owners: Mapping[str, str]
    """The agent of each phone, but for the desks."""
    numbered: Mapping[str, str]
    """The agent of each number, in its one spelling. This PBX's own come first."""
    desks: Mapping[str, Target]
    desk_of: Mapping[str, str]


def build(
    name: str,
    file: schema.File,
    folder: Path,
    plan: Plan,
    phones: Mapping[str, Phone],
    desks: Mapping[str, Phone],
    common: Mapping[str, str],
) -> PbxSite:
    """`common` is the part of the directory that is the same on every PBX."""
    pbx, routers = file.pbx[name], file.every_router
    own, own_desks = (
        {key: one.homes[name] for key, one in some.items() if name in one.homes} for some in (phones, desks)
    )
    targets, desk_targets = ({key: one.targets[name] for key, one in some.items()} for some in (phones, desks))
    owners = dialling.owners(own)
    listed = {f"phone/{phone}": agent for phone, agent in owners.items()}
    for agent, target in targets.items():
        listed |= directory.agent_entry(plan.agents[agent], target)
    if len(file.pbx) > 1:
        for agent, one in own.items():
            listed |= directory.extension_entry(one.number, targets[agent], agent)
        for desk, one in own_desks.items():
            listed |= directory.extension_entry(one.number, desk_targets[desk])
    login, elected = (pbx.username, pbx.secret), isinstance(file.store, Postgres)
    return PbxSite(
        login=Login(pbx.ami, *login, pbx.tls, pbx.tls_ca and folder / pbx.tls_ca),
        addresses=tuple(pbx.addresses),
        wiring=Wiring(name, [*map(str, routers)], *login, _permitted(pbx.ami, routers), dict(file.codes), elected),
        directory=listed | dict(common),
        trunks=pbx.trunks,
        devices=[device for target in (*targets.values(), *desk_targets.values()) for device in target.devices],
        targets=targets,
        owners=owners,
        numbered={spell(file.country, one.number) or "": key for key, one in (*file.agents.items(), *own.items())},
        desks=desk_targets,
        desk_of=dialling.owners(own_desks),
    )


def common_directory(file: schema.File, plan: Plan, hooks: Mapping[str, Hooks]) -> dict[str, str]:
    listed: dict[str, str] = {}
    for group in plan.groups.values():
        listed |= directory.list_entries(group)
    for name, schedule in plan.schedules.items():
        listed |= directory.hours_entry(name, plan.timezone, schedule.weekly)
    for name, flow in file.flows.items():
        fallback = directory.Fallback(tuple(flow.fallback.agents), flow.fallback.limit)
        listed |= directory.flow_entries(plan.flows[name], fallback, hooks[name], plan.groups)
        for when, destination in flow.destinations.items():
            [(kind, where)] = destination.model_dump(exclude_none=True).items()
            listed[f"then/{name}/{when}"] = f"{kind}|{where.replace(' ', '')}"
    # Single numbers last, since a range's ragged end is listed as single numbers too.
    ranges = [(Numbers(one.first, one.last), one.flow) for one in plan.ranges]
    for numbers, name in [*ranges, *((Numbers(number, number), flow) for number, flow in plan.numbers.items())]:
        listed |= {f"number/{pattern}": name for pattern in numbers.patterns(file.country)}
    return listed


@lru_cache(maxsize=256)
def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _permitted(ami: Address, routers: Sequence[Address]) -> list[str]:
    """manager.conf takes no host names, so a router known only by name may log in from anywhere."""
    try:
        addresses = [ip_address(router.host) for router in routers]
    except ValueError:
        return ["127.0.0.0/8", "::1"] if is_loopback(ami.host) and len(routers) == 1 else []
    if is_loopback(ami.host):
        others = [str(address) for address in addresses if not address.is_loopback and len(routers) > 1]
        return ["127.0.0.0/8", "::1", *others]
    # A router on loopback is on the PBX's own machine, and comes from the address that it connects to.
    return list(dict.fromkeys(ami.host if address.is_loopback else str(address) for address in addresses))
