"""Several seeded runs of one or two files on the same calls, and the intervals that they give."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from math import sqrt
from random import Random
from statistics import fmean, stdev

from callwheel import shapes
from callwheel.config.site import Site
from callwheel.simulation.jobs import Progress, Spread, one_by_one
from callwheel.simulation.run import BACK_AFTER, Run
from callwheel.simulation.tally import Figures, Key
from callwheel.simulation.traffic import Traffic
from engine.plan import NEVER

STUDENT = {
    1: 12.71,
    2: 4.30,
    3: 3.18,
    4: 2.78,
    5: 2.57,
    6: 2.45,
    7: 2.36,
    8: 2.31,
    9: 2.26,
    14: 2.14,
    19: 2.09,
    29: 2.05,
    59: 2.0,
}
"""Student's t for 95%, from so many degrees of freedom on."""


def usual_runs(traffic: Traffic) -> int:
    """Many calls need few runs."""
    return max(2, min(20, int(100_000 / traffic.calls)))


def estimate(values: Sequence[float]) -> shapes.Estimate:
    t = STUDENT[max(degrees for degrees in STUDENT if degrees < len(values))] if len(values) > 1 else None
    return {"mean": round(fmean(values), 3), "margin": t and round(t * stdev(values) / sqrt(len(values)), 3)}


def _outcome(name: str, site: Site, runs: Sequence[Figures]) -> shapes.Outcome:
    sections: dict[str, dict[str, dict[str, shapes.Estimate]]] = {}
    keys: dict[Key, None] = {key: None for run in runs for key in run}
    for section, row, figure in keys:
        values = [run[section, row, figure] for run in runs if (section, row, figure) in run]
        sections.setdefault(section, {}).setdefault(row, {})[figure] = estimate(values)
    hours = {
        datetime.fromtimestamp(int(hour), site.plan.timezone).isoformat(): figures
        for hour, figures in sorted(sections.get("hours", {}).items())
    }
    flows, groups, agents = (sections.get(section, {}) for section in ("flows", "groups", "agents"))
    return {
        "file": name,
        "total": sections["total"][""],
        "flows": flows,
        "groups": groups,
        "agents": agents,
        "hours": hours,
    }


def _play(site: Site, traffic: Traffic, seed: int) -> Callable[[Progress], Figures]:
    """One seed gives the same callers, whatever the file."""
    return lambda progress: (
        Run(site.plan, site.onward, traffic, Random(f"phones {seed}"))
        .play(traffic.visits(Random(seed)), progress)
        .figures()
    )


def caveats(sites: Sequence[Site]) -> list[str]:
    flows = [flow for site in sites for flow in site.flows.values()]
    said = {
        "Nobody is sticky at the start.": any(flow.sticky for flow in flows),
        "Nobody asks for a callback: they stay in line.": any(flow.callback for flow in flows),
        "A call that `then` sends to another flow counts in both.": any(site.onward for site in sites),
        f"An agent whom missed rings have paused turns ON again after {BACK_AFTER // 60} min.": any(
            flow.pause_after < NEVER == flow.pause_for for site in sites for flow in site.plan.flows.values()
        ),
        "No schedule is overridden.": any(site.plan.schedules for site in sites),
    }
    return [sentence for sentence, applies in said.items() if applies]


def study(
    sites: Mapping[str, Site], traffic: Traffic, runs: int, seed: int = 1, spread: Spread = one_by_one
) -> shapes.Simulation:
    played = list(spread([_play(site, traffic, seed + run) for site in sites.values() for run in range(runs)]))
    by_file = [played[at : at + runs] for at in range(0, len(played), runs)]
    pairs = list(zip(*by_file, strict=True)) if len(sites) == 2 else []
    shared = [key for key in played[0] if key[0] == "total" and all(key in run for run in played)] if pairs else []
    return {
        "source": traffic.source,
        "runs": runs,
        "outcomes": [_outcome(*named, some) for named, some in zip(sites.items(), by_file, strict=True)],
        "change": {key[2]: estimate([after[key] - before[key] for before, after in pairs]) for key in shared},
        "assumed": traffic.assumed + traffic.assumed_of_agents + caveats(list(sites.values())),
        "skipped": dict(traffic.skipped),
    }
