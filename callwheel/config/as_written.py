"""What the store keeps of the file: enough to put a removed agent back, and to tell what changed between runs."""

import json
from collections import defaultdict
from typing import Any

from callwheel.config.raw import Raw, entries, items, section
from callwheel.config.schema import as_member

SECRET = ("pbx", "store", "webhooks", "lookup")
"""The sections that may hold a secret."""
CALLERS = "priority_callers"
"""Its keys are callers' numbers, which must not go where `erase` would not find them."""


def without_callers(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: "…" if key == CALLERS else without_callers(item) for key, item in value.items()}


def settings_as_written(data: Raw) -> str:
    """As JSON, with no secret, no caller, and nothing that may differ from one router's machine to the next."""
    shared = {key: value for key, value in data.items() if key not in (*SECRET, "listen")}
    return json.dumps(shared | {"flows": without_callers(shared["flows"])})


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
