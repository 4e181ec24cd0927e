"""What one run came to, by the definitions of the reports."""

from bisect import bisect_right
from collections import Counter, defaultdict

from callwheel.history.reports import Sums
from callwheel.simulation.traffic import HOUR, Duty, Traffic
from engine.commands import CallRecord
from engine.distribution import hour_of
from engine.plan import Plan
from engine.words import Result

Key = tuple[str, str, str]
"""A section such as `flows`, one of its rows, and a figure."""
Figures = dict[Key, float]


class Tally:
    def __init__(self, plan: Plan, traffic: Traffic, counted_from: float) -> None:
        self._plan = plan
        self._traffic = traffic
        self._counted_from = counted_from
        self._first_hour = hour_of(traffic.start, plan.timezone)
        self._calls: defaultdict[tuple[str, float], Sums] = defaultdict(Sums)
        self._groups, self._agents = Counter[str](), Counter[str]()
        self._work = defaultdict[str, float](float)

    def count(self, call: CallRecord) -> None:
        if call.arrived_at < self._counted_from:
            return
        sums = self._calls[call.flow or "", call.arrived_at - (call.arrived_at - self._first_hour) % HOUR]
        sums["offered"] += 1
        if call.agent and call.group and call.answered_at and call.ended_at:
            wait = call.answered_at - call.arrived_at
            sums["answered"] += 1
            sums["wait"] += wait
            sums["in_time"] += wait <= call.service_level
            self._groups[call.group] += 1
            self._agents[call.agent] += 1
            free_at = min(self._traffic.end, call.ended_at + self._plan.agents[call.agent].wrapup)
            self._work[call.agent] += max(0, free_at - call.answered_at)
        elif call.result in (Result.ABANDONED, Result.CLOSED):
            sums[call.result] += 1

    @property
    def total(self) -> Sums:
        return Sums(*(sums for (flow, _), sums in self._calls.items() if flow))

    def _duty(self) -> dict[str, float]:
        """In seconds, times capacity, over the hours that had calls: few log out for the night."""
        start, end, hours = self._traffic.start, self._traffic.end, sorted({hour for _, hour in self._calls})

        def open_until(at: float) -> float:
            begun = bisect_right(hours, at := min(max(at, start), end))
            return begun and (begun - 1) * HOUR + min(HOUR, at - hours[begun - 1])

        duty, off = dict.fromkeys(self._plan.agents, open_until(end) - open_until(start)), set[str]()
        for at, agent, word, _ in self._traffic.shifts:
            on = word is Duty.ON
            if agent in duty and on == (agent in off):
                off ^= {agent}
                duty[agent] += (1 if on else -1) * (open_until(end) - open_until(at))
        return {
            name: max(self._work[name], seconds * self._plan.agents[name].capacity) for name, seconds in duty.items()
        }

    def figures(self) -> Figures:
        """One that has no meaning in this run, such as the wait where nobody was answered, is left out."""
        rows = defaultdict[tuple[str, str], Sums](Sums, {("total", ""): self.total})
        found: dict[Key, float | None] = {}
        for (flow, hour), sums in sorted(self._calls.items()):
            if flow:
                rows["flows", flow].add(sums.items())
                rows["hours", f"{hour:.0f}"].add(sums.items())
        found["total", "", "no_flow"] = sum(sums["offered"] for (flow, _), sums in self._calls.items() if not flow)
        for (section, row), sums in rows.items():
            let_in = sums["offered"] - sums["closed"]
            found |= {
                (section, row, "offered"): sums["offered"],
                (section, row, "service_level"): _ratio(100 * sums["in_time"], let_in),
                (section, row, "average_wait"): _ratio(sums["wait"], sums["answered"]),
                (section, row, "abandoned"): _ratio(100 * sums["abandoned"], sums["offered"]),
                (section, row, "turned_away"): _ratio(
                    100 * (sums["offered"] - sums["answered"] - sums["abandoned"]), sums["offered"]
                ),
            }
        duty, answered = self._duty(), self._agents.total()
        groups = self._plan.groups
        reached = {
            name for flow in self._plan.flows.values() for one in flow.stakes for name in groups[one.group].agents
        }
        teams = {("total", ""): tuple(sorted(reached))} | {("groups", name): one.agents for name, one in groups.items()}
        for (section, row), agents in (teams | {("agents", name): (name,) for name in duty}).items():
            if section != "total":
                found[section, row, "share"] = _ratio(
                    100 * (self._groups if section == "groups" else self._agents)[row], answered
                )
            found[section, row, "occupancy"] = _ratio(
                100 * sum(self._work[one] for one in agents), sum(duty[one] for one in agents)
            )
        return {key: value for key, value in found.items() if value is not None}


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
