"""Who got the lab's calls, beside what the rules aim for."""

from collections import Counter, defaultdict
from typing import Any

from rich.console import Console
from rich.table import Column, Table

from callwheel.lab.stage import Stage


def percent(part: float | None, whole: float) -> str:
    return "-" if part is None or not whole else f"{100 * part / whole:.0f}%"


def table(title: str, names: list[str], figures: list[str]) -> Table:
    columns = [*(Column(name) for name in names), *(Column(name, justify="right") for name in figures)]
    return Table(*columns, title=title, title_justify="left", title_style="bold", box=None, pad_edge=False)


async def print_shares(stage: Stage, screen: Console) -> None:
    status = await stage.ask("status")
    results = stage.history("SELECT result, count(*) FROM calls WHERE ended_at > ? GROUP BY 1", stage.began)
    summary = ", ".join(f"{calls} {result}" for result, calls in results)
    screen.print(f"\n{sum(calls for _, calls in results)} calls: {summary or 'none ended'}.\n")
    screen.print(_groups(stage, status), "", _agents(stage, status), sep="\n")
    screen.print("An agent's target is an even part of their groups' rings; one who is busy loses that turn.")
    screen.print("It is given for the strategy equal alone, and by who is ON at the end.")


def _groups(stage: Stage, status: dict[str, Any]) -> Table:
    calls: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for flow, group in stage.history(
        'SELECT flow, "group" FROM calls WHERE "group" IS NOT NULL AND arrived_at > ?', stage.began
    ):
        calls[flow][group] += 1
    shown = table("Groups", ["flow", "group"], ["calls", "share", "target"])
    for flow in status["flows"]:
        counted = calls[flow["id"]]
        for stake in flow["groups"]:
            had = counted[stake["group"]]
            target = "cascade" if stake["share"] is None else percent(stake["share"], 100)
            shown.add_row(flow["id"], stake["group"], str(had), percent(had, counted.total()), target)
    return shown


def _agents(stage: Stage, status: dict[str, Any]) -> Table:
    rings = Counter(ring.agent for ring in stage.phones.rings)
    talks = Counter(ring.agent for ring in stage.phones.rings if ring.answered)
    offers: Counter[str] = Counter()
    for offer in stage.history("SELECT * FROM offers WHERE offered_at > ?", stage.began):
        offers[offer["group"]] += 1
        if offer["agent"] in stage.rehearsal.softphones:  # Which tell the lab nothing.
            rings[offer["agent"]] += 1
            talks[offer["agent"]] += bool(offer["answered_at"])
    even = {
        group["id"]: offers[group["id"]] / max(1, group["present"])
        for group in status["groups"]
        if group["strategy"] == "equal"
    }
    shown = table("Agents, as their phones counted", ["agent", "switch"], ["talks", "rings", "share", "target"])
    for agent in status["agents"]:
        name, target = agent["id"], None
        if not agent["on"] or (agent["state"] in ("unreachable", "logged_out") and not rings[name]):
            target = 0.0
        elif all(group in even for group in agent["groups"]):
            target = sum(even[group] for group in agent["groups"])
        shares = percent(rings[name], rings.total()), percent(target, offers.total())
        shown.add_row(name, "ON" if agent["on"] else "OFF", str(talks[name]), str(rings[name]), *shares)
    return shown
