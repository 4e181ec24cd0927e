"""The checked file, in the shapes that the engine and the adapters want."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from ipaddress import IPv4Network, IPv6Network
from pathlib import Path

from asterisk_conf.hooks import Hooks
from callwheel.config import pbx_site, schema
from callwheel.config.mistakes import suggest
from callwheel.config.pbx_site import PbxSite
from callwheel.config.phones import phone_of
from callwheel.config.planning import plan_of
from callwheel.config.values import Address
from callwheel.problem import Problem
from callwheel.spelling import spell
from callwheel.store.place import Place
from engine.plan import GroupPlan, Plan


@dataclass(frozen=True, kw_only=True)
class Site:
    plan: Plan
    digest: str = field(compare=False)
    """Of all that must be the same for every router."""
    content: bytes = field(compare=False, repr=False)
    """The file as it was read, for `reload --dry-run` to compare with."""
    as_written: str = field(default="", compare=False, repr=False)
    agents_as_written: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    editions: Mapping[str, str]
    """Each group and flow as the history keeps it."""
    country: str | None
    store: Place
    retention: float
    agi: Address
    http: Address
    tls: tuple[Path, Path] | None
    """The certificate and key of `http`."""
    proxies: list[IPv4Network | IPv6Network]
    """Those in front of `http`, whose word for the client's address is trusted."""
    routers: list[Address]
    pbxs: Mapping[str, PbxSite]
    shares_agents: bool
    """Whether any phone is at home on more than one PBX."""
    webhooks: list[schema.Webhook]
    lookup: schema.Lookup | None
    queue_log: bool

    names: Mapping[str, str]
    groups_of: Mapping[str, tuple[str, ...]]
    reasons: Mapping[str, str]
    new_agents_on: bool
    logout: schema.Logout
    dial_in: frozenset[str | None]

    flows: Mapping[str, schema.Flow]
    hooks: Mapping[str, Hooks]
    supervisors: Mapping[str, list[str]]
    group_digits: Mapping[str | None, str]
    schedule_digits: Mapping[str | None, str]

    @property
    def onward(self) -> dict[tuple[str | None, str], str]:
        """By flow and result, the flow to which a call that nobody answered goes next."""
        return {
            (name, when): to.flow
            for name, flow in self.flows.items()
            for when, to in flow.destinations.items()
            if to.flow and when not in ("answered", "key")
        }

    @property
    def fixed(self) -> dict[str, object]:
        """What cannot change without a restart."""
        return {
            "store": self.store,
            "listen.agi": self.agi,
            "listen.http": self.http,
            "whether there is listen.tls": bool(self.tls),
            "the names under pbx": set(self.pbxs),
        }

    def pbx(self, name: str | None = None) -> PbxSite:
        """The only one needs no name."""
        if name is None and len(self.pbxs) > 1:
            raise Problem(f"say which PBX this is for, with --pbx: {', '.join(self.pbxs)}")
        if name is not None and name not in self.pbxs:
            raise Problem(f"there is no PBX {name}; {suggest(name, self.pbxs)}")
        return self.pbxs[name or next(iter(self.pbxs))]


def build(file: schema.File, path: Path, digest: str, content: bytes) -> Site:
    country, folder, tls = file.country, path.resolve().parent, file.listen.tls
    phones = {name: phone_of(agent, file.pbx) for name, agent in file.agents.items() if not agent.hotdesk}
    desks = {name: phone_of(schema.Agent.model_construct(number=name), file.pbx, name) for name in file.desks}
    plan = plan_of(file, phones, desks)
    hooks = {name: _hooks(flow) for name, flow in file.flows.items()}
    common = pbx_site.common_directory(file, plan, hooks)
    groups_of: dict[str, tuple[str, ...]] = dict.fromkeys(file.agents, ())
    for group in plan.groups.values():
        for name in group.agents:
            groups_of[name] += (group.id,)
    return Site(
        plan=plan,
        digest=digest,
        content=content,
        editions=editions_of(plan),
        country=country,
        store=(folder / file.store).resolve() if isinstance(file.store, Path) else file.store,
        retention=file.retention,
        agi=file.listen.agi,
        http=file.listen.http,
        tls=(folder / tls.cert, folder / tls.key) if tls else None,
        proxies=file.listen.proxies,
        routers=file.every_router,
        pbxs={name: pbx_site.build(name, file, folder, plan, phones, desks, common) for name in file.pbx},
        shares_agents=any(len(phone.homes) > 1 for phone in (*phones.values(), *desks.values())),
        webhooks=file.webhooks,
        lookup=file.lookup,
        queue_log=file.queue_log,
        names={name: agent.name for name, agent in file.agents.items()},
        groups_of=groups_of,
        reasons=file.reasons,
        new_agents_on=file.new_agents == "on",
        logout=file.logout,
        dial_in=frozenset(spell(country, number) for number in file.dial_in),
        flows=file.flows,
        hooks=hooks,
        supervisors={name: group.supervisors for name, group in file.groups.items()},
        group_digits={group.digit: name for name, group in file.groups.items()},
        schedule_digits={opening.digit: name for name, opening in file.schedules.items()},
    )


def editions_of(plan: Plan) -> dict[str, str]:
    def seat(group: GroupPlan, name: str) -> object:
        return name, plan.agents[name].number, group.member(name).tier, plan.agents[name].skills

    groups = {
        f"group {name}": [one.strategy, *(seat(one, agent) for agent in one.agents)]
        for name, one in plan.groups.items()
    }
    flows: dict[str, list[object]] = {
        f"flow {name}": [one.distribution, *(stake.group for stake in one.stakes)] for name, one in plan.flows.items()
    }
    return {name: json.dumps(value) for name, value in (groups | flows).items()}


def _hooks(flow: schema.Flow) -> Hooks:
    keys = flow.model_dump(include={key.name for key in fields(Hooks)})
    return Hooks(**keys, onward=bool(flow.then), onward_after_talk="answered" in flow.then)
