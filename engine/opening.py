"""Which schedules are closed, and whom that keeps out. A call that came before closing time is still served."""

from datetime import datetime

from engine import unstaffed, waiting
from engine.commands import OverrideRecord
from engine.floor import Floor
from engine.plan import NEVER

LOOK_BACK = 12 * 60
"""Minutes. An engine that starts while a schedule is closed has to find out since when."""


def override(floor: Floor, record: OverrideRecord) -> None:
    if was := floor.overrides.pop(record.schedule, None):
        floor.agenda.set(was, NEVER)
    if record.is_open is not None:
        floor.overrides[record.schedule] = record
        floor.agenda.set(record, record.until or NEVER)
    floor.out.append(record)
    review(floor, since=floor.now if floor.calls else record.since)


def review(floor: Floor, since: float | None = None) -> None:
    """Each minute, and after anything else that may have opened or closed one."""
    was, floor.closed_since = floor.closed_since, {}
    for name in floor.plan.schedules:
        forced = floor.overrides.get(name)
        if not (forced.is_open if forced else _is_open(floor, name, floor.now)):
            floor.closed_since[name] = was.get(name) or since or _closing_time(floor, name)
    if was.keys() != floor.closed_since.keys():
        for flow in floor.flows.values():
            unstaffed.check(floor, flow)
    if opened := was.keys() - floor.closed_since.keys():
        for flow in floor.flows.values():
            if any(stake.group.plan.hours in opened for stake in flow.stakes):
                for call in list(flow.waiting):
                    waiting.rejoin(floor, call)


def _is_open(floor: Floor, name: str, at: float) -> bool:
    return floor.plan.schedules[name].is_open(datetime.fromtimestamp(at, floor.plan.timezone))


def _closing_time(floor: Floor, name: str) -> float:
    minutes = [floor.now // 60 * 60 - 60 * back for back in range(LOOK_BACK)]
    return next((minute for minute in minutes if _is_open(floor, name, minute - 60)), minutes[-1])
