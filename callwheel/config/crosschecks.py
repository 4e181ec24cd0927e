"""Mistakes that lie between values. They are sought in the raw data, so no other mistake hides them."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from callwheel.config import values
from callwheel.config.dialling import ANY_HOST, is_phone, phone_of
from callwheel.config.mistakes import Mistake, Where, suggest
from callwheel.config.schema import Codes, as_member, as_stake
from callwheel.spelling import spell

MAX_AGENTS = 50_000
MAX_STAKES = 30
"""Their ids must fit one AGI line, on the way to the plain hunt."""
MOST_SUGGESTIONS = 100
"""Looking for a near miss is slow, and after so many the cause is not spelling."""

Raw = dict[str, Any]
Value = TypeVar("Value")


def section(value: object) -> Raw:
    return value if isinstance(value, dict) else {}


def entries(data: Raw, key: str) -> Iterator[tuple[str, Raw]]:
    return ((name, section(entry)) for name, entry in section(data.get(key)).items())


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value and "," not in str(value) else []


def attempt(read: Callable[[str], Value], text: object) -> Value | None:
    """None for a value that is missing or malformed, which the schema reports."""
    try:
        return read(text.strip()) if isinstance(text, str) else None
    except ValueError:
        return None


def crosscheck(raw: object) -> Iterator[Mistake]:
    data = section(raw)
    yield from _site(data)
    yield from _phones(data)
    yield from _numbers(data)
    known_agents, known_groups = References("agent", data), References("group", data)
    skills = {skill.lower() for _, agent in entries(data, "agents") for skill in _levels(agent.get("skills"))}
    for name, group in entries(data, "groups"):
        members = [section(as_member(member)) for member in items(group.get("agents"))]
        yield from known_agents.check(("groups", name, "agents"), [one.get("agent") for one in members])
        if group.get("strategy") != "weighted" and any("weight" in one for one in members):
            yield Mistake(("groups", name, "agents"), "a weight does nothing here: add `strategy: weighted`")
    for name, flow in entries(data, "flows"):
        stakes = [section(as_stake(stake)) for stake in items(flow.get("groups"))]
        yield from known_groups.check(("flows", name, "groups"), [stake.get("group") for stake in stakes])
        fallback = items(section(flow.get("fallback")).get("agents"))
        yield from known_agents.check(("flows", name, "fallback", "agents"), fallback)
        if len(stakes) > MAX_STAKES:
            yield Mistake(("flows", name, "groups"), f"there are more than the limit of {MAX_STAKES} in one flow")
        if flow.get("groups") in ("", []):
            yield Mistake(("flows", name, "groups"), "a flow needs at least one group")
        for skill in _levels(flow.get("skills")):
            if skill.lower() not in skills:
                yield Mistake(("flows", name, "skills"), f"no agent has the skill {skill}; {suggest(skill, skills)}")
        if "callback" in flow and "country" not in data:
            yield Mistake(("flows", name, "callback"), "this needs to know which numbers are national: add `country`")
        for check in (_shares, _room, _sticky, _keys):
            for where, text in check(flow, stakes):
                yield Mistake(("flows", name, *where), text)


class References:
    def __init__(self, kind: str, data: Raw) -> None:
        self._kind = kind
        self._known = section(data.get(f"{kind}s"))
        self._misses = 0

    def check(self, where: Where, names: Iterable[object]) -> Iterator[Mistake]:
        seen = set()
        for index, name in enumerate(names):
            if not isinstance(name, str) or not attempt(values.identifier, name):
                continue
            if name in seen:
                yield Mistake((*where, index), f"{name} is listed twice: remove one")
            elif name not in self._known:
                self._misses += 1
                hint = suggest(name, self._known) if self._misses <= MOST_SUGGESTIONS else "add it"
                yield Mistake((*where, index), f"there is no {self._kind} {name} under {self._kind}s; {hint}")
            seen.add(name)


def _site(data: Raw) -> Iterator[Mistake]:
    for name in list(section(data.get("pbx")))[1:]:
        yield Mistake(("pbx", name), "a router serves one PBX: give this one a file and a router of its own")
    for name, pbx in entries(data, "pbx"):
        if "tls_ca" in pbx and str(pbx.get("tls", "")).lower() not in ("true", "yes", "on", "y", "1"):
            yield Mistake(("pbx", name, "tls_ca"), "this does nothing without TLS: add a line `tls: true`")
    if len(section(data.get("agents"))) > MAX_AGENTS:
        yield Mistake(("agents",), f"there are more than the limit of {MAX_AGENTS:,}")
    agi = attempt(values.address, section(data.get("listen")).get("agi"))
    if agi and agi.host in ANY_HOST and not data.get("routers"):
        hint = f"add the address at which Asterisk finds this machine, as in routers: [192.0.2.10:{agi.port}]"
        yield Mistake(("listen", "agi"), f"Asterisk cannot connect to {agi.host}: {hint}")
    codes = Codes().model_dump() | section(data.get("codes"))
    for action, code in section(data.get("codes")).items():
        longer = [
            one for one in (codes["off"], codes["toggle"]) if re.fullmatch(re.escape(str(one)) + "[0-9].*", str(code))
        ]
        if longer:
            yield Mistake(("codes", action), f"digits after {longer[0]} have a meaning already: choose another")
        elif list(codes.values()).count(code) > 1:
            yield Mistake(("codes", action), f"{code} is the code of something else too: choose another")


def _phones(data: Raw) -> Iterator[Mistake]:
    owners: dict[str, str] = {}
    spelt: dict[str, str] = {}
    for name, agent in entries(data, "agents"):
        if spelt.setdefault(name.lower(), name) != name:
            yield Mistake(("agents", name), f"Asterisk cannot tell this id from {spelt[name.lower()]}: rename one")
        number = attempt(values.number, agent.get("number"))
        dial = attempt(values.dial, agent["dial"]) if "dial" in agent else number and phone_of(number)
        if dial and is_phone(dial) and owners.setdefault(dial, name) != name:
            yield Mistake(
                ("agents", name, "dial" if "dial" in agent else "number"),
                f"{dial} is the phone of {owners[dial]} already: give each agent a phone of their own",
            )


def _numbers(data: Raw) -> Iterator[Mistake]:
    country = attempt(values.country, data.get("country"))
    flows = section(data.get("flows"))
    owners: dict[str, str] = {}
    for name, flow in entries(data, "flows"):
        for index, text in enumerate(items(flow.get("numbers"))):
            number = spell(country, text) if isinstance(text, str) else None
            if number is None:
                continue
            where = ("flows", name, "numbers", index)
            if owners.get(number) == name:
                yield Mistake(where, f"{text} is listed twice: remove one")
            elif number in owners:
                yield Mistake(where, f"{text} is in the flow {owners[number]} too: keep it in one of them")
            elif number in flows and number != name:
                yield Mistake(where, f"{text} is the name of another flow: rename that flow")
            owners.setdefault(number, name)


def _shares(flow: Raw, stakes: list[Raw]) -> Iterator[Mistake]:
    distribution = str(flow.get("distribution", "cascade")).lower()
    shares = [attempt(values.share, stake.get("share")) for stake in stakes]
    for index, stake in enumerate(stakes):
        if distribution == "custom" and "share" not in stake:
            example = f"{{group: {stake.get('group', 'sales')}, share: 50}}"
            yield Mistake(("groups", index), f"a custom distribution needs each group's share: write {example}")
        elif distribution in ("cascade", "fair") and "share" in stake:
            yield Mistake(("groups", index), f"{distribution} takes no shares: add `distribution: custom`")
    if distribution == "custom" and shares and None not in shares and (total := sum(filter(None, shares))) != 100:
        change = f"add {float(100 - total):g}" if total < 100 else f"take away {float(total - 100):g}"
        yield Mistake(("groups",), f"the shares add up to {float(total):g}, not 100: {change}")


def _room(flow: Raw, stakes: list[Raw]) -> Iterator[Mistake]:
    placed = any("places" in stake for stake in stakes)
    if "waiting" in flow and (placed or "places" in flow):
        yield Mistake(("waiting",), "a flow has either one shared line (waiting) or places: remove one")
    elif placed and "places" in flow:
        yield Mistake(("places",), "the groups state their own places: remove either these or theirs")
    elif placed:
        for index, stake in enumerate(stakes):
            if "places" not in stake:
                yield Mistake(("groups", index), "other groups here state their places: give this one its own")


def _levels(value: object) -> Raw:
    return section(values.as_levels(value) if isinstance(value, list | dict) or "," not in str(value) else None)


def _keys(flow: Raw, _stakes: list[Raw]) -> Iterator[Mistake]:
    key = section(flow.get("callback")).get("key", "1")
    if "callback" in flow and key in items(flow.get("exit_keys")):
        yield Mistake(("exit_keys",), f"{key} is the callback key: choose another for one of them")


def _sticky(flow: Raw, _stakes: list[Raw]) -> Iterator[Mistake]:
    if "sticky" not in flow:
        for key in ("sticky_wait", "sticky_only"):
            if key in flow and attempt(values.sticky_time, flow[key]) != 0:
                yield Mistake((key,), "this does nothing unless the flow is sticky: add a line `sticky: 30d`")
