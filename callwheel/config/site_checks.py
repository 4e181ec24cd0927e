"""Mistakes between values, for PBXs, desks, schedules, supervisors and destinations."""

import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from callwheel.config import values
from callwheel.config.mistakes import Mistake, suggest
from callwheel.config.raw import Raw, References, attempt, entries, is_true, items, section


def check_site(data: Raw) -> Iterator[Mistake]:
    yield from _pbxs(data)
    yield from _desks(data)
    yield from _references(data)
    yield from _loops(data)
    for kind in ("groups", "schedules"):
        digits: dict[str, str] = {}
        for name, entry in entries(data, kind):
            if isinstance(digit := entry.get("digit"), str) and digits.setdefault(digit, name) != name:
                yield Mistake((kind, name, "digit"), f"{digits[digit]} has the digit {digit} already: choose another")


def _repeats(listed: list[object]) -> set[int]:
    """The positions of the values that came earlier in the list too."""
    first: dict[str, int] = {}
    return {at for at, one in enumerate(listed) if isinstance(one, str) and first.setdefault(one, at) != at}


def _pbxs(data: Raw) -> Iterator[Mistake]:
    pbxs, amis = dict(entries(data, "pbx")), dict[str, str]()
    homes = {name: home for name, agent in entries(data, "agents") if isinstance(home := agent.get("pbx"), str)}
    for name, home in homes.items():
        if home not in pbxs:
            yield Mistake(("agents", name, "pbx"), f"there is no {home} under pbx; {suggest(home, pbxs)}")
    routers = items(data.get("routers"))
    for index in _repeats(routers):
        yield Mistake(("routers", index), "this is listed twice: remove one")
    if len(routers) > 1 and isinstance(attempt(values.store, data.get("store", "callwheel.db")), Path):
        yield Mistake(
            ("routers",),
            "several routers must share a store on PostgreSQL, or each would route and log every call: "
            "set `store` to a postgresql:// URL, or list one router",
        )
    numbers: dict[tuple[str, str], str] = {}
    for name, agent in entries(data, "agents") if len(pbxs) > 1 else ():
        for home in [homes[name]] if name in homes else pbxs:
            if (other := numbers.setdefault((home, str(agent.get("number"))), name)) != name:
                yield Mistake(("agents", name, "number"), f"{other} has it too, and a trunk rings an agent by number")
    for name, pbx in pbxs.items():
        if amis.setdefault(str(pbx.get("ami", "127.0.0.1:5038")), name) != name:
            yield Mistake(("pbx", name, "ami"), "another PBX has this address: give each its own")
        trunks, others = section(pbx.get("trunks")), [other for other in pbxs if other != name]
        for other in trunks.keys() - others:
            yield Mistake(("pbx", name, "trunks", other), f"this is no other PBX; {suggest(other, others)}")
        for other in {*homes.values()} & {*others} - trunks.keys():
            example = f'trunks: {{{other}: "PJSIP/{{number}}@{other}"}}'
            yield Mistake(("pbx", name, "trunks"), f"say how it rings the agents of {other}, as in {example}")


def _desks(data: Raw) -> Iterator[Mistake]:
    desks = items(data.get("desks"))
    repeats, numbers = _repeats(desks), {desk for desk in desks if isinstance(desk, str)}
    for index, desk in enumerate(desks):
        if isinstance(desk, str) and re.fullmatch(r"[0-9]+(\.\.|-)[0-9]+", desk):
            yield Mistake(("desks", index), f"{desk} looks like a range: list each desk, as in [201, 202]")
        elif index in repeats:
            yield Mistake(("desks", index), f"{desk} is listed twice: remove one")
    for name, agent in entries(data, "agents"):
        if is_true(agent.get("hotdesk")):
            if not desks:
                yield Mistake(("agents", name, "hotdesk"), "there is no desk to log in at: add `desks: [201, 202]`")
            for key in {"dial", "state", "pbx"} & agent.keys():
                yield Mistake(("agents", name, key), "this agent's phone is the desk that they log in at: remove this")
        elif "dial" not in agent and (number := attempt(values.number, agent.get("number"))) and number in numbers:
            yield Mistake(
                ("agents", name, "number"), f"{number} is a shared desk: add `hotdesk: true`, or another number"
            )


def _references(data: Raw) -> Iterator[Mistake]:
    agents, flows, schedules = (References(kind, data) for kind in ("agent", "flow", "schedule"))
    yield from flows.check(("lookup", "flows"), items(section(data.get("lookup")).get("flows")))
    for kind in ("groups", "flows"):
        for name, entry in entries(data, kind):
            yield from schedules.check((kind, name, "hours"), [entry.get("hours")])
            yield from agents.check((kind, name, "supervisors"), items(entry.get("supervisors")))
            for result, destination in entries(entry, "then"):
                yield from flows.check((kind, name, "then", result), [destination.get("flow")])
                if len(destination) != 1 and isinstance(entry["then"][result], dict):
                    yield Mistake(
                        (kind, name, "then", result), "name one of flow, mailbox, message and goto; quote a goto"
                    )


def _loops(data: Raw) -> Iterator[Mistake]:
    leads_to = {
        name: [to for _, one in entries(flow, "then") if isinstance(to := one.get("flow"), str)]
        for name, flow in entries(data, "flows")
    }
    while True:
        try:
            TopologicalSorter(leads_to).prepare()
        except CycleError as error:
            loop = error.args[1][::-1]
            yield Mistake(
                ("flows", loop[0], "then"),
                f"a caller could go round for ever, {' → '.join(loop)}: end it in a mailbox or a message",
            )
            leads_to[loop[0]] = []
        else:
            return
