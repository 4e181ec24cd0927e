"""How a flow splits its calls, and its places, among its groups."""

from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo

from engine.plan import NEVER, Distribution, FlowPlan
from engine.reasons import Reason, Rule, because


def preference(flow: FlowPlan, counts: Mapping[str, int]) -> Sequence[int]:
    """The positions of the flow's groups, the one most owed a call first."""
    listed = range(len(flow.stakes))
    if flow.distribution is Distribution.CASCADE:
        return listed
    calls = [counts.get(stake.group, 0) for stake in flow.stakes]
    total_calls = sum(calls)
    total_weight = sum(stake.weight for stake in flow.stakes)

    def standing(position: int) -> tuple[bool, bool, int]:
        weight, had = flow.stakes[position].weight, calls[position]
        # had / total_calls - weight / total_weight, times both totals.
        surplus = had * total_weight - weight * total_calls
        return weight == 0, had > 0, surplus if had else 0

    return sorted(listed, key=standing)


def why_preferred(flow: FlowPlan, counts: Mapping[str, int], group: str) -> Reason:
    if flow.distribution is Distribution.CASCADE:
        return because(Rule.CASCADE, group)
    if not counts.get(group):
        return because(Rule.FIRST_THIS_HOUR, group)
    total = sum(counts.get(stake.group, 0) for stake in flow.stakes)
    return because(Rule.BELOW_SHARE, group, counts[group], total)


def split_places(places: float, weights: Sequence[int]) -> list[float]:
    """Largest remainder first; ties go to the first listed."""
    if places == NEVER:
        return [NEVER if weight else 0 for weight in weights]
    parts = [divmod(int(places) * weight, sum(weights)) for weight in weights]
    spare = int(places) - sum(whole for whole, _ in parts)
    rounded_up = sorted(range(len(parts)), key=lambda position: -parts[position][1])[:spare]
    return [whole + (position in rounded_up) for position, (whole, _) in enumerate(parts)]


def hour_of(now: float, zone: tzinfo) -> float:
    """When the local hour began. The hour that repeats as the clocks go back is two hours here."""
    second = int(now)
    local = datetime.fromtimestamp(second, zone)
    return second - local.minute * 60 - local.second
