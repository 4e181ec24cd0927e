"""What the file says of each agent. The store keeps it, so that a removed agent can be put back."""

import json
from collections import defaultdict

from callwheel.config.raw import Raw, entries, items, section
from callwheel.config.schema import as_member


def agents_as_written(data: Raw) -> dict[str, str]:
    """As JSON: the agent's entry, their seat in each group with the agent listed before it, and what they supervise."""
    seats: defaultdict[str, Raw] = defaultdict(dict)
    supervised: defaultdict[str, list[str]] = defaultdict(list)
    for group, entry in entries(data, "groups"):
        before = None
        for member in items(entry.get("agents")):
            agent = section(as_member(member))["agent"].strip()
            seats[agent][group] = {"member": member, "after": before}
            before = agent
        for agent in items(entry.get("supervisors")):
            supervised[agent.strip()].append(group)
    return {
        name: json.dumps({"agent": entry, "groups": seats[name], "supervises": supervised[name]})
        for name, entry in entries(data, "agents")
    }
