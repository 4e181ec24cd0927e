"""A site's file, rewritten so that it reaches the lab and nothing else.

Only the keys named here come through. One that a later feature adds is dropped until it is listed, so
it cannot lead the lab to a real service by being overlooked.
"""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from callwheel.config import dialling, schema
from callwheel.config.crosschecks import crosscheck
from callwheel.config.document import Document
from callwheel.config.mistakes import suggest
from callwheel.config.raw import entries, without_services
from callwheel.lab.layout import Layout
from callwheel.problem import Problem

KEPT = {
    "timezone",
    "country",
    "codes",
    "retention",
    "reasons",
    "queue_log",
    "desks",
    "logout",
    "new_agents",
    "dial_in",
    "schedules",
}
REPLACED = {"store", "listen", "routers", "pbx", "webhooks", "lookup"}
KEPT_OF = {
    "agents": {"number", "name", "capacity", "wrapup", "ring", "skills", "hotdesk", "sticky"},
    "groups": {"agents", "strategy", "ring", "tier_after", "hours", "supervisors", "digit"},
    "flows": {
        *("numbers", "groups", "distribution", "ring", "cooldown", "waiting", "places", "max_wait"),
        *("overflow_after", "unstaffed_wait", "sticky", "sticky_wait", "sticky_only", "priority", "fallback"),
        *("priority_callers", "skills", "relax", "auto_pause", "greeting", "music", "announce", "messages"),
        *("messages_every", "exit_keys", "callback", "prefix", "whisper", "record", "dial_options"),
        *("hours", "then", "sticky_outgoing", "sticky_pool", "service_level"),
    },
}

CALLER = "caller"
DESK = "desk "
"""Before a desk's name, it stands for the phone there."""

Data = dict[str, Any]


@dataclass(frozen=True)
class Rehearsal:
    data: Data
    """The file, but for its addresses."""
    accounts: Mapping[str, str]
    """The SIP account of each agent's own phone, and of each desk."""
    softphones: Mapping[str, str]
    """The accounts that are left to people: of some agents, and of a caller."""
    numbers: list[str]
    """What to dial to reach each number, and each flow that has none."""
    longest_pause: float
    """The most that one ring and the rest after it can take."""

    @property
    def simulated(self) -> dict[str, str]:
        return {agent: account for agent, account in self.accounts.items() if agent not in self.softphones}

    @property
    def agents(self) -> list[str]:
        return list(self.data["agents"])

    def is_watched(self, agent: str) -> bool:
        phone = self.data["agents"].get(agent, {})
        return "state" in phone or "dial" not in phone or dialling.is_phone(phone["dial"])

    def confirms(self, agent: str) -> bool:
        return bool(self.data["agents"].get(agent, {}).get("confirm"))

    def addressed(self, layout: Layout) -> Data:
        ports = {"agi": layout.agi, "http": layout.http}
        listen = {key: f"{layout.router_bind or host}:{port}" for key, (host, port) in ports.items()}
        pbxs: Data = {
            name: {"ami": str(node.console), "secret": layout.password("callwheel")}
            for name, node in layout.pbxs.items()
        }
        data: Data = self.data | {"listen": listen, "routers": [*map(str, (layout.agi, *layout.standbys))], "pbx": pbxs}
        if layout.second:
            for name, pbx in pbxs.items():
                pbx["trunks"] = {other: "PJSIP/{number}@peer" for other in pbxs if other != name}
            homes = layout.homes(self.accounts)
            data["agents"] = {
                name: one | ({"pbx": homes[name]} if name in homes else {}) for name, one in data["agents"].items()
            }
        return data | ({"store": layout.store} if layout.store else {})


def rehearse(document: Document, softphones: Sequence[str] = ()) -> Rehearsal:
    """Mistakes are reported by their lines in the admin's own file. Its real addresses are never read."""
    document.data = without_services(document.data, REPLACED)
    file = document.validate(schema.File, crosscheck)
    data = {key: value for key, value in document.data.items() if key in KEPT}
    for section, keys in KEPT_OF.items():
        data[section] = {
            name: {key: entry[key] for key in entry if key in keys} for name, entry in entries(document.data, section)
        }

    for flow in data["flows"].values():
        if "callback" in flow:
            flow["callback"] = flow["callback"] | {"route": "PJSIP/{number}@trunk"}
        # A mailbox or a place in the dialplan is the real PBX's, so here the result is returned instead.
        flow["then"] = {when: to for when, to in flow.get("then", {}).items() if to.keys() & {"flow", "message"}}
    # With no zone stated, take one in which the hour, and so the counts, will not turn for a while.
    data.setdefault("timezone", "UTC" if time.gmtime().tm_min < 30 else "Asia/Kolkata")

    seated = {name: agent for name, agent in file.agents.items() if not agent.hotdesk}
    uses = Counter([*file.desks, *(agent.number.lstrip("+") for agent in seated.values())])
    accounts = {f"{DESK}{desk}": desk for desk in file.desks}
    for index, (name, agent) in enumerate(seated.items()):
        digits = agent.number.lstrip("+")
        accounts[name] = digits if uses[digits] == 1 else f"{digits}p{index}"
        data["agents"][name] |= _simulated(agent, accounts[name])
    numbers = [
        number
        for name, flow in file.flows.items()
        for number in [one.number.first for one in flow.numbers] or [f"flow-{name}"]
    ]
    people = {name: accounts.get(name, CALLER) for name in softphones}
    for name, account in people.items():
        if name in accounts:
            data["agents"][name] |= {"dial": f"PJSIP/{account}"}
        elif name != CALLER:
            raise Problem(f"a softphone is for an agent, or a `{CALLER}`; {suggest(name, [CALLER, *accounts])}")
    rings = [one.ring or 0 for section in (file.agents, file.groups, file.flows) for one in section.values()]
    rests = [agent.wrapup for agent in file.agents.values()] + [flow.cooldown for flow in file.flows.values()]
    return Rehearsal(data, accounts, people, numbers, max(rings, default=0) + max(rests, default=0))


def _simulated(agent: schema.Agent, account: str) -> Data:
    """A phone of the same kind as the real one: a desk's, one behind a Local channel, or one on a trunk."""
    real = dialling.channels(agent)[0]
    phone: Data = {"confirm": dialling.target(agent).confirm}
    if real.startswith("Local/"):
        phone["dial"] = f"Local/{account}@agents" + ("/n" if real.endswith("/n") else "")
    else:
        phone["dial"] = f"PJSIP/{account}" + ("" if dialling.is_phone(real) else "@trunk")
    if agent.state:
        phone["state"] = f"hint:{account}@phones"
    return phone
