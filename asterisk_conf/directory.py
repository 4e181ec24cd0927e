"""What the dialplan must know without a router, as the entries that are kept in Asterisk's database.

    callwheel/leader                    epoch~address, where routers are elected
    callwheel/edition                   a-<digest>: which slot is current
    callwheel/<slot>/phone/PJSIP/101    the agent whose feature codes come from that endpoint
    callwheel/<slot>/number/<spelling>  the flow of a number, or of a flow's own id
    callwheel/<slot>/flow/<id>          a FlowEntry, its fields joined by |
    callwheel/<slot>/then/<id>/<result> flow|x, mailbox|x, message|x or goto|x
    callwheel/<slot>/list/<id>          how many agents the plain hunt finds there|ring|schedule
    callwheel/<slot>/list/<id>/<n>      an agent
    callwheel/<slot>/away/<list>/<id>   1 while the agent is OFF in that group
    callwheel/<slot>/agent/<id>         an AgentEntry
    callwheel/<slot>/extension/<number> step|dial|agent, for a ring that comes from another PBX
    callwheel/<slot>/override/<id>      1 or 0 for open or closed|since|until, while a schedule is overridden
    callwheel/<slot>/open/<id>/<week>   when a schedule is open in that week: see opening_times.py
    callwheel/<slot>/hours/<id>         a schedule's weekly hours, for a week that has no such entry

The router fills the slot a or b, whichever is not current, and then turns `edition` over, so a call never
reads half an update. Until a router has done so, the dialplan fills a slot from its own copy.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from hashlib import blake2b
from math import ceil
from typing import NamedTuple

from asterisk_conf.channel import LEG_CONTEXT, LEG_PREFIX, PHONE, Target
from asterisk_conf.hooks import Hooks
from engine.commands import OverrideRecord
from engine.hours import DAY, Spans
from engine.plan import AgentPlan, Distribution, FlowPlan, GroupPlan

FAMILY = "callwheel"
EDITION = "edition"
FOR_EVER = 10**9
OWN_LIST = "_"
"""Before a flow's id, it names the list of agents that the flow gives for its fallback."""
MOST_HOPS = 10
WIDEST_RANGE = 6
"""Digits that may vary within a range of numbers."""
LOCAL_OPTIONS = re.compile(r"/[a-z]+$")
SPECIAL_IN_A_REGEX = re.compile(r"[.*+?$]")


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
    hours: str = ""
    hears: str = "m"
    music: str = ""
    shown: str = ""
    options: str = ""
    options_to_confirm: str = ""


class AgentEntry(NamedTuple):
    agent: str
    step: str
    dial: str
    confirm: int
    mobile: int
    ring: float
    capacity: int
    unwatched: int
    counted: int
    devices: str
    trunks: str
    channels: str
    """How the names of their channels begin, as regular expressions."""


def _join(fields: Iterable[object]) -> str:
    return "|".join(f"{min(field, FOR_EVER):.10g}" if isinstance(field, float) else str(field) for field in fields)


NO_FLOW = _join(FlowEntry())


@dataclass(frozen=True)
class Fallback:
    """What a flow says of its plain hunt."""

    agents: tuple[str, ...] = ()
    limit: float | None = None


def agent_entry(agent: AgentPlan, target: Target) -> dict[str, str]:
    how = agent.id, target.step, target.dial, int(target.confirm), int(target.mobile), agent.ring or 0
    watching = int(target.unwatched), int(target.counted), "&".join(target.devices)
    elsewhere, channels = "&".join(target.trunks), "&".join(_channels_of(agent.id, target))
    return {f"agent/{agent.id}": _join(AgentEntry(*how, agent.capacity, *watching, elsewhere, channels))}


def _channels_of(agent: str, target: Target) -> list[str]:
    """Their phones, and the Local channels that lead to them. A trunk's channels do not say whom they are for."""
    dialled = [LOCAL_OPTIONS.sub("", one) for one in target.dial.split("&") if one.startswith("Local/")]
    phones = [one for one in (*target.dial.split("&"), *target.devices) if PHONE.fullmatch(one)]
    names = dict.fromkeys([*phones, *dialled, f"Local/{LEG_PREFIX}{agent}@{LEG_CONTEXT}"])
    return [SPECIAL_IN_A_REGEX.sub(r"[\g<0>]", name) for name in names]


def extension_entry(number: str, target: Target, agent: str = "") -> dict[str, str]:
    """A desk has an agent only while somebody is logged in there."""
    return {f"extension/{number}": _join((target.step, target.dial, agent))}


def list_entries(group: GroupPlan) -> dict[str, str]:
    head = {f"list/{group.id}": _join((len(group.agents), group.ring or 0, group.hours or ""))}
    return head | {f"list/{group.id}/{at}": agent for at, agent in enumerate(group.agents)}


def hours_entry(name: str, zone: tzinfo, weekly: Sequence[Spans]) -> dict[str, str]:
    """Sunday's night shift comes round again at the start of the week."""
    spans = [(day * DAY + start, day * DAY + end) for day, spans in enumerate(weekly) for start, end in spans]
    spans += [(0, end - 7 * DAY) for _, end in spans if end > 7 * DAY]
    return {f"hours/{name}": _join((zone, *(f"{start}-{end}" for start, end in spans)))}


def override_entry(override: OverrideRecord) -> dict[str, str]:
    """An override that has no end has 0 for it."""
    fields = int(bool(override.is_open)), int(override.since), ceil(override.until or 0)
    return {f"override/{override.schedule}": _join(fields)}


def flow_entries(flow: FlowPlan, fallback: Fallback, hooks: Hooks, groups: Mapping[str, GroupPlan]) -> dict[str, str]:
    """The hunt keeps a cascade's order, and otherwise starts at each group in turn, whatever its share."""
    lists = [groups[stake.group] for stake in sorted(flow.stakes, key=lambda stake: not stake.weight)]
    in_turn = 1 if flow.distribution is Distribution.CASCADE else sum(bool(stake.weight) for stake in flow.stakes)
    own = {}
    if fallback.agents:
        lists, in_turn = [GroupPlan(OWN_LIST + flow.id, fallback.agents)], 1
        own = list_entries(lists[0])
    pace = sum(len(group.agents) for group in lists) / LOOKS_A_SECOND
    times = flow.ring, flow.cooldown, flow.max_wait, fallback.limit or 0.0
    walk = int(flow.has_room), pace, in_turn, len(lists)
    where = "+".join(group.id for group in lists), flow.hours or ""
    dialling = hooks.hears, hooks.music, hooks.mobile_caller_id, hooks.options(False), hooks.options(True)
    entry = FlowEntry(*times, *walk, *where, *dialling)
    return own | {f"number/{flow.id}": flow.id, f"flow/{flow.id}": _join(entry)}


def group_of_list(name: str) -> str | None:
    return None if name.startswith(OWN_LIST) else name or None


def digest(listed: Mapping[str, str]) -> str:
    return blake2b(repr(listed).encode(), digest_size=8).hexdigest()
