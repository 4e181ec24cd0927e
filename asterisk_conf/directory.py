"""What the dialplan must know without a router, as the entries that are kept in Asterisk's database.

    callwheel/edition                   a-<digest>: which slot is current
    callwheel/<slot>/phone/PJSIP/101    the agent whose feature codes come from that endpoint
    callwheel/<slot>/number/<spelling>  the flow of a number, or of a flow's own id
    callwheel/<slot>/flow/<id>          ring|cooldown|max_wait|limit|waits|how many lists take turns|list+list+…
    callwheel/<slot>/list/<id>          how many agents the plain hunt finds there
    callwheel/<slot>/list/<id>/<n>      agent|step|dial|options|ring|capacity|unwatched|device&device&…

The router fills the slot a or b, whichever is not current, and then turns `edition` over, so a call never
reads half an update. Until a router has done so, the dialplan fills the slot s from its own copy.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from hashlib import blake2b

from asterisk_conf.channel import Target
from engine.plan import Distribution, FlowPlan, GroupPlan, Plan

FAMILY = "callwheel"
EDITION = "edition"
FOR_EVER = 10**9

Entries = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Fallback:
    """What a flow says of its plain hunt."""

    agents: tuple[str, ...] = ()
    limit: float | None = None


def entries(
    plan: Plan,
    targets: Mapping[str, Target],
    fallbacks: Mapping[str, Fallback],
    phones: Mapping[str, str],
    spellings: Mapping[str, Iterable[str]],
) -> dict[str, str]:
    listed = {f"phone/{phone}": agent for phone, agent in phones.items()}
    listed |= {f"number/{name}": name for name in plan.flows}
    listed |= {f"number/{text}": flow for number, flow in plan.numbers.items() for text in spellings[number]}
    lists = dict(plan.groups)
    for name, flow in plan.flows.items():
        fallback = fallbacks[name]
        if fallback.agents:
            lists[f"_{name}"] = GroupPlan(f"_{name}", fallback.agents)
        listed[f"flow/{name}"] = _flow(flow, fallback)
    for group in lists.values():
        listed.update(_list(group, plan, targets))
    return listed


def _flow(flow: FlowPlan, fallback: Fallback) -> str:
    """The hunt keeps a cascade's order, and otherwise starts at each group in turn, whatever its share."""
    lists = [stake.group for stake in sorted(flow.stakes, key=lambda stake: not stake.weight)]
    in_turn = 1 if flow.distribution is Distribution.CASCADE else sum(bool(stake.weight) for stake in flow.stakes)
    if fallback.agents:
        lists, in_turn = [f"_{flow.id}"], 1
    times = (flow.ring, flow.cooldown, flow.max_wait, fallback.limit or 0)
    return _join(*(f"{min(time, FOR_EVER):.10g}" for time in times), int(flow.has_room), in_turn, "+".join(lists))


def _list(group: GroupPlan, plan: Plan, targets: Mapping[str, Target]) -> Entries:
    yield f"list/{group.id}", str(len(group.agents))
    for position, name in enumerate(group.agents):
        agent, target = plan.agents[name], targets[name]
        ring = f"{agent.ring or group.ring or 0:.0f}"
        devices = "&".join(device.name for device in agent.devices)
        fields = name, target.step, target.dial, target.options, ring, agent.capacity, int(agent.unwatched), devices
        yield f"list/{group.id}/{position}", _join(*fields)


def _join(*fields: object) -> str:
    return "|".join(map(str, fields))


def digest(listed: Mapping[str, str]) -> str:
    return blake2b(repr(listed).encode(), digest_size=8).hexdigest()
