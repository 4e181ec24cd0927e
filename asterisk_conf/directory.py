"""What the dialplan must know without a router, as the entries that are kept in Asterisk's database.

    callwheel/edition                   a-<digest>: which slot is current
    callwheel/<slot>/phone/PJSIP/101    the agent whose feature codes come from that endpoint
    callwheel/<slot>/number/<spelling>  the flow of a number, or of a flow's own id
    callwheel/<slot>/flow/<id>          a FlowEntry, its fields joined by |
    callwheel/<slot>/list/<id>          how many agents the plain hunt finds there
    callwheel/<slot>/list/<id>/<n>      an AgentEntry
    callwheel/<slot>/agent/<id>         the same, for each agent of a ring_all group

The router fills the slot a or b, whichever is not current, and then turns `edition` over, so a call never
reads half an update. Until a router has done so, the dialplan fills a slot from its own copy.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

from asterisk_conf.channel import Target
from asterisk_conf.hooks import Hooks
from engine.plan import Distribution, FlowPlan, GroupPlan, Plan

FAMILY = "callwheel"
EDITION = "edition"
FOR_EVER = 10**9


LOOKS_A_SECOND = 100
"""At so many agents, at most, on behalf of each caller who waits in the hunt."""


class FlowEntry(NamedTuple):
    ring: float = 0
    cooldown: float = 0
    max_wait: float = FOR_EVER
    limit: float = 0
    waits: int = 0
    pace: float = 0
    in_turn: int = 1
    """How many of the lists take turns to go first."""
    size: int = 0
    lists: str = ""
    hears: str = "m"
    music: str = ""
    options: str = ""
    options_to_confirm: str = ""


class AgentEntry(NamedTuple):
    agent: str
    step: str
    dial: str
    confirm: int
    ring: float
    capacity: int
    unwatched: int
    counted: int
    devices: str


def _join(fields: Iterable[object]) -> str:
    return "|".join(f"{min(field, FOR_EVER):.10g}" if isinstance(field, float) else str(field) for field in fields)


NO_FLOW = _join(FlowEntry())


@dataclass(frozen=True)
class Fallback:
    """What a flow says of its plain hunt."""

    agents: tuple[str, ...] = ()
    limit: float | None = None


def entries(
    plan: Plan,
    targets: Mapping[str, Target],
    flows: Mapping[str, tuple[Fallback, Hooks]],
    phones: Mapping[str, str],
    spellings: Mapping[str, Iterable[str]],
) -> dict[str, str]:
    def agent_entry(name: str, ring: float | None) -> str:
        agent, target = plan.agents[name], targets[name]
        devices = "&".join(device.name for device in agent.devices)
        how = name, target.step, target.dial, int(target.confirm), agent.ring or ring or 0
        return _join(AgentEntry(*how, agent.capacity, int(agent.unwatched), int(target.counted), devices))

    listed = {f"phone/{phone}": agent for phone, agent in phones.items()}
    listed |= {f"number/{name}": name for name in plan.flows}
    listed |= {f"number/{text}": flow for number, flow in plan.numbers.items() for text in spellings[number]}
    lists = dict(plan.groups)
    for name, (fallback, hooks) in flows.items():
        if fallback.agents:
            lists[f"_{name}"] = GroupPlan(f"_{name}", fallback.agents)
        listed[f"flow/{name}"] = _flow(plan.flows[name], fallback, hooks, lists)
    for name, group in lists.items():
        listed[f"list/{name}"] = str(len(group.agents))
        listed |= {f"list/{name}/{at}": agent_entry(agent, group.ring) for at, agent in enumerate(group.agents)}
        if group.strategy == "ring_all":
            listed |= {f"agent/{agent}": agent_entry(agent, None) for agent in group.agents}
    return listed


def _flow(flow: FlowPlan, fallback: Fallback, hooks: Hooks, groups: Mapping[str, GroupPlan]) -> str:
    """The hunt keeps a cascade's order, and otherwise starts at each group in turn, whatever its share."""
    lists = [stake.group for stake in sorted(flow.stakes, key=lambda stake: not stake.weight)]
    in_turn = 1 if flow.distribution is Distribution.CASCADE else sum(bool(stake.weight) for stake in flow.stakes)
    if fallback.agents:
        lists, in_turn = [f"_{flow.id}"], 1
    pace = sum(len(groups[name].agents) for name in lists) / LOOKS_A_SECOND
    times = flow.ring, flow.cooldown, flow.max_wait, fallback.limit or 0
    dialling = hooks.hears, hooks.music, hooks.options(confirm=False), hooks.options(confirm=True)
    return _join(FlowEntry(*times, int(flow.has_room), pace, in_turn, len(lists), "+".join(lists), *dialling))


def digest(listed: Mapping[str, str]) -> str:
    return blake2b(repr(listed).encode(), digest_size=8).hexdigest()
