"""Groups, flows and opening hours, and the whole floor at a glance."""

import asyncio
from contextlib import suppress
from heapq import nsmallest
from itertools import chain

from callwheel import shapes
from callwheel.access import trail
from callwheel.access.scope import Scope
from callwheel.assembly import Assembly
from callwheel.history.reports import Sums, call_figures
from callwheel.news import seen, views
from callwheel.operations.catalogue import SUPERVISORS, WATCHERS, Text, operation
from callwheel.operations.deciding import decide, mirrored, seconds
from callwheel.problem import Problem
from engine.commands import OverrideRecord
from engine.model import Call, Flow

FIRST_SHOWN = 20
FIGURES_WAIT = 2.0
LONGEST_OVERRIDE = 366 * 86400
HELD = {True: "held open", False: "held closed", None: "its usual hours"}


@operation("GET /groups", WATCHERS)
async def list_groups(parts: Assembly, scope: Scope) -> list[shapes.GroupInFull]:
    """The groups."""
    return [await get_group(parts, scope, name) for name in scope.site.plan.groups if scope.sees_group(name)]


@operation("GET /groups/{group}", WATCHERS)
async def get_group(parts: Assembly, scope: Scope, group: Text) -> shapes.GroupInFull:
    """One group."""
    one, agents = parts.floor.groups[scope.group(group)], scope.site.plan.agents
    ring = list(one.plan.agents)
    if one.pools[()][0].strategy.moves_mark:
        ring.sort(key=lambda name: (int(agents[name].number), name))
    return {**views.group(one), "ring": ring}


def lines(parts: Assembly, scope: Scope) -> dict[Flow, list[Call]]:
    """Each flow that may be seen, with those of its waiting calls that may."""
    return {
        flow: [call for call in views.in_line(flow) if seen.sees_waiting(scope, call)]
        for name, flow in parts.floor.flows.items()
        if scope.sees_flow(name)
    }


@operation("GET /flows", WATCHERS)
async def list_flows(parts: Assembly, scope: Scope) -> list[shapes.Flow]:
    """The flows, with each group's calls this hour, its mark, and who is next."""
    return [seen.flow(parts.floor, scope, flow, calls) for flow, calls in lines(parts, scope).items()]


@operation("GET /flows/{flow}", WATCHERS)
async def get_flow(parts: Assembly, scope: Scope, flow: Text) -> shapes.Flow:
    """One flow."""
    one = parts.floor.flows[scope.flow(flow)]
    return seen.flow(parts.floor, scope, one, lines(parts, scope)[one])


@operation("GET /board", WATCHERS)
async def board(parts: Assembly, scope: Scope) -> shapes.Board:
    """What a wallboard shows, but for the agents."""
    with suppress(TimeoutError):
        await asyncio.wait_for(asyncio.shield(parts.today.refresh()), FIGURES_WAIT)
    return board_now(parts, scope)


def board_now(parts: Assembly, scope: Scope) -> shapes.Board:
    parts.today.refresh()
    now, waiting = parts.now(), lines(parts, scope)
    calls = list(chain(*waiting.values()))
    today: dict[str, Sums] = {}
    for (flow, group), figures in parts.today.figures.items():
        if scope.sees_call(flow, group):
            today.setdefault(flow, Sums()).add(figures.items())
    total = Sums(*today.values())
    first = nsmallest(FIRST_SHOWN, (call.turn for line in waiting.values() for call in line[:FIRST_SHOWN]))
    return {
        "now": now,
        "routing": parts.exchange.trouble is None,
        "waiting": len(calls),
        "longest_wait": views.longest_wait(calls, now),
        "first": [views.waiting(turn[-1], now, scope.sees_callers) for turn in first],
        "flows": [seen.flow(parts.floor, scope, flow, line) for flow, line in waiting.items()],
        "figures_at": parts.today.figures_at,
        "total": call_figures("total", total, total["offered"]),
        "today": [call_figures(flow, sums, total["offered"]) for flow, sums in today.items()],
    }


@operation("GET /overrides", SUPERVISORS)
async def list_schedules(parts: Assembly, scope: Scope) -> list[shapes.Schedule]:
    """The schedules that you may override, and how each stands."""
    return [views.schedule(parts.floor, name) for name in scope.site.plan.schedules if scope.owns_schedule(name)]


@operation("PUT /overrides/{schedule}", SUPERVISORS)
async def override(
    parts: Assembly, scope: Scope, schedule: Text, is_open: bool | None, lasting: Text | None = None
) -> shapes.Done:
    """Hold a schedule open or closed, perhaps for a duration such as `2h`. With null, it goes by its hours again."""
    now = parts.now()
    length = seconds(lasting) if lasting and is_open is not None else None
    if length is not None and not 0 < length <= LONGEST_OVERRIDE:
        raise Problem("an override lasts longer than 0 and at most 366d: use `hours auto` to lift one")
    record = OverrideRecord(scope.schedule(schedule), is_open, now, length and now + length)
    was = parts.floor.overrides.get(schedule)
    await decide(parts, f"{schedule} was not changed", record)
    new = HELD[is_open] + (f" for {lasting}" if length else "")
    scope.changes.append(trail.change(f"The schedule {schedule}", HELD[was.is_open if was else None], new))
    return await mirrored(parts)
