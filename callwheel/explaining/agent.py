"""One agent's account of a period: what they were offered, and what passed them by."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from typing import Any

from sqlalchemy import Connection, select

from callwheel import shapes
from callwheel.explaining.editions import Editions
from callwheel.explaining.passing import Standing, came_first, hindrance
from callwheel.history.lens import Lens
from callwheel.history.retelling import retold
from callwheel.show import clock
from callwheel.store.basis import read_basis
from callwheel.store.figures import MISSED, RESTATED_WITHIN
from callwheel.store.holders import AGENT, id_of
from callwheel.store.tables import calls, offers, states
from engine.plan import Distribution
from engine.reasons import Rule
from engine.words import Outcome

MOST_LISTED = 300
OUT_OF_TURN = {
    Rule.STICKY: "the call went to its caller's sticky agent",
    Rule.NAMED: "the call went to the agent whom the look-up named",
    Rule.GIVEN: "a person gave the call to another agent",
    Rule.AGAIN: "the call had rung every free agent, and tried another again",
}


def _spells(
    changes: list[tuple[float, Standing | None]], since: float, until: float
) -> Iterator[tuple[float, float, Standing]]:
    """A state that was not restated on the hour is not known to have lasted: no router was running.

    A change with no standing is of another holder of the id.
    """
    spans = [
        (max(at, since), min(following, at + RESTATED_WITHIN, until), standing)
        for (at, standing), (following, _) in pairwise([*changes, (until, None)])
        if standing
    ]
    merged: list[tuple[float, float, Standing]] = []
    for start, end, standing in (span for span in spans if span[0] < span[1]):
        joins = merged and merged[-1][1:] == (start, standing)
        merged.append((merged.pop()[0] if joins else start, end, standing))
    return iter(merged)


def _rings(connection: Connection, lens: Lens) -> Iterator[tuple[list[Any], set[str]]]:
    """Each ring's offers, with those whom its call had rung before."""
    offer = offers.c
    columns = (
        offer.call,
        offer.ring,
        offer.agent,
        offer.group,
        offer.offered_at,
        offer.outcome,
        offer.basis,
        offer.reason,
        calls.c.flow,
    )
    chosen = (
        offer.offered_at >= lens.since,
        offer.offered_at < lens.until,
        offer.outcome.is_distinct_from(Outcome.WITHDRAWN),
    )
    query = select(*columns).outerjoin(calls, calls.c.id == offer.call).where(*chosen)
    query = query.order_by(offer.offered_at, offer.call).execution_options(yield_per=5000)
    rung: dict[str, set[str]] = {}
    for (call, _), rows in groupby(connection.execute(query), key=lambda row: row[:2]):
        ring, before = list(rows), rung.pop(call, set())
        yield ring, before
        if ring[0].outcome in MISSED:
            rung[call] = before | {one.agent for one in ring}


def _why_another(
    editions: Editions,
    ring: Any,
    agent: str,
    standing: Standing | None,
    rung: set[str],
    sees: Callable[[str, float], bool],
) -> tuple[bool, str] | None:
    """Whether the agent was passed over, and why the ring was not theirs. None if it was not of their flows."""
    at, basis = ring.offered_at, read_basis(ring.basis)
    split = editions.split(ring.flow, at)
    theirs = (
        group for group in (ring.group, *split.groups) if agent in editions.roster(group, at).seats and sees(group, at)
    )
    if (group := next(theirs, None)) is None:
        return None
    roster = editions.roster(group, at)
    if not basis.in_turn:
        said = (words for rule, words in OUT_OF_TURN.items() if rule.is_in(ring.reason))
        return False, next(said, "the plain hunt or an earlier router chose another agent")
    if group == ring.group:
        ahead = came_first(roster, basis, agent, ring.agent)
        lower = ring.agent in roster.seats and roster.seats[ring.agent].tier < roster.seats[agent].tier
        otherwise = (
            "a lower tier had a free agent"
            if lower
            else f"it was another agent's turn, by the strategy {roster.strategy}"
        )
    elif split.distribution != Distribution.CASCADE:
        ahead, otherwise = False, f"the {split.distribution} split of {ring.flow} gave the call to another group"
    elif ahead := ring.group not in split.groups[: split.groups.index(group)]:
        otherwise = f"{group} was closed, their tier had not joined, or the call belonged to a later group"
    else:
        otherwise = f"a group that comes before {group} in the cascade of {ring.flow} had a free agent"
    why = ahead and hindrance(roster, basis, group, agent, standing, rung)
    return bool(why), why or otherwise


def account(connection: Connection, lens: Lens, label: str) -> shapes.Account:
    agent, state, until = id_of(label), states.c, min(lens.until, lens.now)

    def held_the_id(at: float) -> bool:
        return lens.holders.label(AGENT, agent, at) == label

    def sees(group: str, at: float) -> bool:
        return label == lens.own_agent or lens.sees_group(group, at)

    def standing_of(row: Any) -> Standing | None:
        away = " ".join(group for group in row.away.split() if sees(group, row.at))
        return Standing(row.state, row.reason, away) if held_the_id(row.at) else None

    query = select(states).where(state.agent == agent, state.at >= lens.since - RESTATED_WITHIN, state.at < until)
    changes = [(row.at, standing_of(row)) for row in connection.execute(query.order_by(state.at))]
    times, editions = [at for at, _ in changes], Editions(connection, lens.since, until)
    own: list[Any] = []
    passed, others = Counter[str](), Counter[str]()
    for ring, rung in _rings(connection, lens):
        at = ring[0].offered_at
        if not held_the_id(at):
            continue
        before = bisect_right(times, at)
        if theirs := [one for one in ring if one.agent == agent]:
            own += [one for one in theirs if lens.sees_ring(agent, one.group, at)]
        elif verdict := _why_another(editions, ring[0], agent, changes[before - 1][1] if before else None, rung, sees):
            (passed if verdict[0] else others)[verdict[1]] += 1
    spells = list(_spells(changes, lens.since, until))
    seconds = defaultdict[str, float](float)
    for start, end, standing in spells:
        for words in {standing.in_words(), *map(standing.in_words, standing.away.split())}:
            seconds[words] += end - start
    outcomes = Counter(one.outcome for one in own)
    answered, missed = outcomes[Outcome.TALKED], sum(outcomes[word] for word in MISSED)
    summary = [
        f"Of {_times(len(own) + passed.total() + others.total(), 'ring')} in their flows, {label} had {len(own):,}: "
        f"{answered:,} answered, {missed:,} missed, {len(own) - answered - missed:,} cancelled or not over.",
        *(
            f"Passed over {_times(count)}: {why}" + (f", for {clock(seconds[why])} in all." if why in seconds else ".")
            for why, count in passed.most_common()
        ),
        *(f"{_times(count).capitalize()}, {why}." for why, count in others.most_common()),
    ]
    return {
        "agent": label,
        "since": lens.local(lens.since),
        "until": lens.local(until),
        "summary": summary,
        "offered": len(own),
        "passed_over": dict(passed),
        "seconds": {words: round(total) for words, total in seconds.items()},
        "rings": [
            {
                "call": one.call,
                "at": lens.local(one.offered_at),
                "outcome": one.outcome,
                "why": retold(lens, one.reason, one.offered_at, agent, one.group),
            }
            for one in own[-MOST_LISTED:]
        ],
        "spells": [
            {
                "at": lens.local(start),
                "seconds": round(end - start, 1),
                "state": standing.state,
                "text": standing.in_words(),
            }
            for start, end, standing in spells[-3 * MOST_LISTED :]
        ],
    }


def _times(count: int, noun: str = "time") -> str:
    return "once" if (count, noun) == (1, "time") else f"{count:,} {noun}{'s' * (count != 1)}"
