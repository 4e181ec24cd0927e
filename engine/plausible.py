"""Limits what was saved to what is possible now, for when the clock may have changed since it was saved."""

from dataclasses import replace

from engine.commands import (
    CountRecord,
    LoginRecord,
    MarkRecord,
    OverrideRecord,
    RestRecord,
    StickyRecord,
    SwitchRecord,
)
from engine.events import Decision
from engine.plan import NEVER, Plan
from engine.restoring import Saved
from engine.words import Rest


def plausible(saved: Saved, plan: Plan, now: float) -> Saved:
    """Nothing has happened in the future, and nothing lasts longer than the plan allows."""
    longest_cooldown = max((flow.cooldown for flow in plan.flows.values()), default=0)
    longest_pause = max((flow.pause_for for flow in plan.flows.values() if flow.pause_for != NEVER), default=NEVER)

    def limit_rest(rest: RestRecord) -> RestRecord:
        wrapup = plan.agents[rest.agent].wrapup if rest.agent in plan.agents else 0
        longest = wrapup if rest.rest is Rest.WRAPUP else longest_cooldown
        return rest._replace(until=min(rest.until, now + longest))

    def limit_decision(decision: Decision) -> Decision:
        match decision:
            case SwitchRecord(until=until) if until:
                return decision._replace(until=min(until, now + longest_pause))
            case LoginRecord(since=since) if since > now:
                return decision._replace(since=now)
            case OverrideRecord(since=since, until=until) if since > now:
                return decision._replace(since=now, until=until and now + until - since)
        return decision

    def limit_memory(record: MarkRecord | CountRecord | StickyRecord) -> MarkRecord | CountRecord | StickyRecord:
        return record._replace(talked_at=min(record.talked_at, now)) if isinstance(record, StickyRecord) else record

    return replace(
        _with_calls_in_the_past(saved, now),
        rests=list(map(limit_rest, saved.rests)),
        decisions=list(map(limit_decision, saved.decisions)),
        memory=[limit_memory(one) for one in saved.memory if not (isinstance(one, CountRecord) and one.hour > now)],
        tallies=[tally._replace(last_at=min(tally.last_at, now)) for tally in saved.tallies],
    )


def _with_calls_in_the_past(saved: Saved, now: float) -> Saved:
    """All of them move back together, so that they keep their order."""
    times = [call.arrived_at for call in saved.calls] + [one.answered_at or one.offered_at for one in saved.offers]
    ahead = max([now, *times]) - now
    return replace(
        saved,
        calls=[call._replace(arrived_at=call.arrived_at - ahead) for call in saved.calls],
        offers=[
            one._replace(offered_at=one.offered_at - ahead, answered_at=one.answered_at and one.answered_at - ahead)
            for one in saved.offers
        ],
    )
