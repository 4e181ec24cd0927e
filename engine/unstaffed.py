"""`unstaffed_wait`: when a caller leaves because nobody on duty could ever take their call.

An agent is on duty while they are ON and reachable. A flow is unstaffed for a call when nobody on duty has the skills
that the call still needs after its last `relax` step. Each call can need other skills, so a flow remembers, for each
set of skills that its agents have had, since when nobody with that set has been on duty.
"""

from collections.abc import Iterable

from engine import reach
from engine.floor import Floor
from engine.model import Call, Flow
from engine.plan import NEVER, Skills, covers


def check(floor: Floor, flow: Flow, changed: Iterable[Skills] | None = None) -> None:
    """Update `missing_since`, after agents with the `changed` sets of skills have come or gone. None means all sets."""
    groups = [stake.group for stake in flow.stakes]
    counted = [group for group in groups if group.plan.hours not in floor.closed_since] or groups
    if changed is None:
        changed = {*flow.missing_since, *(skills for group in groups for skills in group.on_duty)}
    for skills in changed:
        if any(skills in group.on_duty for group in counted):
            flow.missing_since[skills] = NEVER
        elif flow.missing_since.get(skills) == NEVER:
            flow.missing_since[skills] = floor.now
    if flow.waiting and flow.plan.unstaffed_wait != NEVER:
        floor.agenda.set(flow, floor.now)


def leaves_at(floor: Floor, call: Call) -> float:
    """When the caller is sent away, unless somebody who could take the call comes on duty first.

    The agents of a closed group count only for callers who came before it closed.
    """
    flow = call.flow
    if call.callback or flow.plan.unstaffed_wait == NEVER:
        return NEVER
    needs = reach.needs(call, NEVER)
    for stake in flow.stakes:
        if floor.may_take(stake.group, call) and any(covers(skills, needs) for skills in stake.group.on_duty):
            return NEVER
    missing = (since for skills, since in flow.missing_since.items() if covers(skills, needs))
    return max(missing, default=flow.made_at) + flow.plan.unstaffed_wait


def is_deserted(floor: Floor, call: Call) -> bool:
    return floor.now >= leaves_at(floor, call)


def watch(floor: Floor, call: Call) -> None:
    """Have the flow's line looked at again when this waiting call is due to leave."""
    floor.agenda.bring_forward(call.flow, leaves_at(floor, call))
