"""Mistakes that lie between values. They are sought in the raw data, so no other mistake hides them."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from callwheel.config import values
from callwheel.config.dialling import ANY_HOST, is_phone, phone_of
from callwheel.config.mistakes import Mistake, Where, suggest
from callwheel.config.numbers import Numbers, numbers
from callwheel.config.raw import Raw, References, attempt, entries, is_true, items, section
from callwheel.config.schema import Codes, as_member, as_number, as_stake
from callwheel.config.site_checks import check_site
from callwheel.spelling import spell

WITH_DIGITS = ("off", "toggle", "join", "leave", "hours", "supervise")
MAX_AGENTS = 50_000
MAX_STAKES = 30
"""Their ids must fit one AGI line, on the way to the plain hunt."""


def crosscheck(raw: object) -> Iterator[Mistake]:
    data = section(raw)
    yield from _site(data)
    yield from _phones(data)
    yield from _numbers(data)
    yield from check_site(data)
    known_agents, known_groups = References("agent", data), References("group", data)
    skills = {skill.lower() for _, agent in entries(data, "agents") for skill in _levels(agent.get("skills"))}
    for name, group in entries(data, "groups"):
        members = [section(as_member(member)) for member in items(group.get("agents"))]
        yield from known_agents.check(("groups", name, "agents"), [one.get("agent") for one in members])
        if group.get("strategy") != "weighted" and any("weight" in one for one in members):
            text = "a weight does nothing here: add `strategy: weighted`"
            yield Mistake(("groups", name, "agents"), text, is_local=True)
    for name, flow in entries(data, "flows"):
        stakes = [section(as_stake(stake)) for stake in items(flow.get("groups"))]
        yield from known_groups.check(("flows", name, "groups"), [stake.get("group") for stake in stakes])
        fallback = items(section(flow.get("fallback")).get("agents"))
        yield from known_agents.check(("flows", name, "fallback", "agents"), fallback)
        if len(stakes) > MAX_STAKES:
            text = f"there are more than the limit of {MAX_STAKES} in one flow"
            yield Mistake(("flows", name, "groups"), text, is_local=True)
        if flow.get("groups") in ("", []):
            yield Mistake(("flows", name, "groups"), "a flow needs at least one group", is_local=True)
        for skill in _levels(flow.get("skills")):
            if skill.lower() not in skills:
                text = f"no agent has the skill {skill}; {suggest(skill, skills)}"
                yield Mistake(("flows", name, "skills"), text, unknown=("skill", skill))
        if "callback" in flow and "country" not in data:
            yield Mistake(("flows", name, "callback"), "this needs to know which numbers are national: add `country`")
        for check in (_shares, _room, _sticky, _keys):
            for mistake in check(flow, stakes):
                yield Mistake(("flows", name, *mistake.where), mistake.text, is_local=True)


def _site(data: Raw) -> Iterator[Mistake]:
    for name, pbx in entries(data, "pbx"):
        if "tls_ca" in pbx and not is_true(pbx.get("tls")):
            yield Mistake(("pbx", name, "tls_ca"), "this does nothing without TLS: add a line `tls: true`")
    if len(section(data.get("agents"))) > MAX_AGENTS:
        yield Mistake(("agents",), f"there are more than the limit of {MAX_AGENTS:,}")
    agi = attempt(values.address, section(data.get("listen")).get("agi"))
    if agi and agi.host in ANY_HOST and not data.get("routers"):
        hint = f"add the address at which Asterisk finds this machine, as in routers: [192.0.2.10:{agi.port}]"
        yield Mistake(("listen", "agi"), f"Asterisk cannot connect to {agi.host}: {hint}")
    codes = Codes().model_dump() | section(data.get("codes"))
    uses = Counter(map(str, codes.values()))
    for action, code in section(data.get("codes")).items():
        longer = [
            one for one in map(codes.get, WITH_DIGITS) if re.fullmatch(re.escape(str(one)) + "[0-9].*", str(code))
        ]
        if longer:
            yield Mistake(("codes", action), f"digits after {longer[0]} have a meaning already: choose another")
        elif uses[str(code)] > 1:
            yield Mistake(("codes", action), f"{code} is the code of something else too: choose another")


def _phones(data: Raw) -> Iterator[Mistake]:
    owners: dict[tuple[str, str], str] = {}
    spelt: dict[str, str] = {}
    for name, agent in entries(data, "agents"):
        if spelt.setdefault(name.lower(), name) != name:
            yield Mistake(("agents", name), f"Asterisk cannot tell this id from {spelt[name.lower()]}: rename one")
        number = attempt(values.number, agent.get("number"))
        dial = attempt(values.dial, agent["dial"]) if "dial" in agent else number and phone_of(number)
        if dial and is_phone(dial) and not is_true(agent.get("hotdesk")):
            homes = [str(agent["pbx"])] if "pbx" in agent else section(data.get("pbx")) or [""]
            for other in {owners.setdefault((home, dial), name) for home in homes} - {name}:
                yield Mistake(
                    ("agents", name, "dial" if "dial" in agent else "number"),
                    f"{dial} is the phone of {other} already: give each agent a phone of their own",
                )


def _numbers(data: Raw) -> Iterator[Mistake]:
    country = attempt(values.country, data.get("country"))
    flows = section(data.get("flows"))
    owners = {spell(country, text): "dial_in" for text in items(data.get("dial_in")) if isinstance(text, str)}
    ranges: list[tuple[Numbers, Where]] = []
    for name, flow in entries(data, "flows"):
        for index, entry in enumerate(items(flow.get("numbers"))):
            text, where = section(as_number(entry)).get("number"), ("flows", name, "numbers", index)
            if (written := attempt(numbers, text)) is None:
                continue
            number, last = spelt = written.spelt(country)
            if len(number) != len(last):
                yield Mistake(where, f"the ends of {text} are numbers of different kinds: split it in two")
            elif number != last:
                ranges.append((spelt, where))
            elif owners.get(number) == name:
                yield Mistake(where, f"{text} is listed twice: remove one")
            elif number in owners:
                other = owners[number] if owners[number] == "dial_in" else f"the flow {owners[number]}"
                yield Mistake(where, f"{text} is in {other} too: keep it in one of them")
            elif number in flows and number != name:
                yield Mistake(where, f"{text} is the name of another flow: rename that flow")
            else:
                owners[number] = name
    for (earlier, at), (later, place) in pairwise(sorted(ranges, key=lambda one: (len(one[0].first), one[0]))):
        if earlier.overlaps(later):
            yield Mistake(
                place, f"this range overlaps one of the flow {at[1]}: only a single number may lie in a range"
            )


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
        for key in ("sticky_wait", "sticky_only", "sticky_outgoing", "sticky_pool"):
            if key in flow and attempt(values.sticky_time, flow[key]) != 0:
                yield Mistake((key,), "this does nothing unless the flow is sticky: add a line `sticky: 30d`")
