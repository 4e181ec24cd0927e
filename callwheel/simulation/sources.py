"""The traffic that a command asks for."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from callwheel.config.site import Site
from callwheel.history.lens import Lens
from callwheel.history.periods import period
from callwheel.history.reading import read
from callwheel.problem import Problem
from callwheel.simulation.logged import logged
from callwheel.simulation.recorded import recorded
from callwheel.simulation.stated import check_bearable, stated
from callwheel.simulation.traffic import Traffic


def traffic_of(
    site: Site,
    now: float,
    logs: Sequence[Path],
    since: str | None,
    until: str | None,
    figures: Mapping[str, Any],
    bearable: bool,
) -> Traffic:
    zone = site.plan.timezone
    if logs:
        return logged(logs, site, period(since, until, zone, now)) if since or until else logged(logs, site)
    if figures:
        traffic = stated(site.plan, now, **figures)
        if bearable:
            check_bearable(site.plan, traffic)
        return traffic
    days = (since or until, until) if since or until else ("yesterday", "yesterday")
    lens = Lens(zone, now, *period(*days, zone, now), {})
    try:
        return read(site.store, recorded, lens, site.onward)
    except Problem as problem:
        raise Problem(f"{problem}\nGive another --since, a queue_log, or --calls-per-hour and --talk.") from None
