"""A made-up past for a site, written as the router writes its own."""

import random
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from math import pi, sin

from callwheel.config.site import Site
from callwheel.store import summing
from callwheel.store.database import Database
from callwheel.store.records import EditionRecord, Storable
from engine.claims import OfferId, Origin
from engine.commands import CallRecord, OfferRecord, StateRecord
from engine.distribution import hour_of
from engine.reasons import Rule, because
from engine.words import AgentState, Outcome, Result

DAY = 86400
AREAS = (113, 114, 115, 116, 117, 118, 121, 131, 141, 151, 161)
"""In each, the numbers that begin 496 0 are reserved for fiction."""


def call_centre(agents: int) -> dict[str, dict[str, object]]:
    """Groups of 50, and a flow for each pair of them."""
    names = [f"agent{number}" for number in range(agents)]
    groups = {f"group{at // 50}": {"agents": names[at : at + 50]} for at in range(0, agents, 50)}
    pairs = [list(groups)[at : at + 2] for at in range(0, len(groups), 2)]
    return {
        "agents": {name: {"number": 100_000 + at, "state": f"Custom:{name}"} for at, name in enumerate(names)},
        "groups": dict(groups),
        "flows": {
            f"flow{at}": {"numbers": [f"+442079460{at:03}"], "groups": pair, "distribution": "fair"}
            for at, pair in enumerate(pairs)
        },
    }


def _past(site: Site, calls: int, days: int) -> Iterator[Storable]:
    """Busier by day than by night. One call in ten is abandoned, and one in ten is missed by somebody first."""
    dice, plan, now = random.Random(1), site.plan, time.time() - 1000
    hours = [hour_of(now, plan.timezone) - 3600 * back for back in range(24 * days, 0, -1)]
    busyness = [0.03 + max(0, sin(pi * (hour % DAY / 3600 - 7) / 12)) for hour in hours]
    numbers = {flow: number for number, flow in plan.numbers.items()}
    flows = list(numbers)
    yield from (EditionRecord(name, hours[0], text) for name, text in site.editions.items())
    yield from (StateRecord(hour, agent, AgentState.FREE) for hour in hours for agent in plan.agents)
    for serial, at in enumerate(sorted(hour + 3600 * dice.random() for hour in dice.choices(hours, busyness, k=calls))):
        flow = plan.flows[dice.choice(flows)]
        [stake] = dice.choices(flow.stakes, [stake.weight for stake in flow.stakes])
        name, members = f"{dice.getrandbits(64):016x}", plan.groups[stake.group].agents
        caller, number = f"+44{dice.choice(AREAS)}4960{dice.randrange(1000):03}", numbers[flow.id]
        origin = Origin(number, caller, "main", caller, uniqueid=f"{at:.0f}.{serial}", label=plan.label_of(number))
        call = CallRecord(name, origin, flow.id, stake.group, at, 1, 1, flow.service_level)
        answered, seat = at + dice.expovariate(1 / 9), dice.randrange(len(members))
        if dice.random() < 0.1:
            yield call._replace(ended_at=answered + 30, result=Result.ABANDONED, reason=because(Rule.CALLER_LEFT))
            continue
        if dice.random() < 0.1:
            yield OfferRecord(OfferId(name, 0, members[seat - 1]), stake.group, at, (), None, at + 1, Outcome.REFUSED)
        agent, ended = members[seat], answered + min(900, dice.expovariate(1 / 180))
        mark = members[max(0, seat - 4)]
        why = because(Rule.AFTER_MARK, agent, mark, plan.agents[mark].number)
        yield OfferRecord(OfferId(name, 1, agent), stake.group, at, why, answered, ended, Outcome.TALKED)
        yield call._replace(
            agent=agent,
            answered_at=answered,
            ended_at=ended,
            result=Result.ANSWERED,
            reason=because(Rule.TALKED, agent),
        )
        yield StateRecord(at, agent, AgentState.RINGING)
        yield StateRecord(answered, agent, AgentState.TALKING)
        yield StateRecord(ended, agent, AgentState.FREE)


def fill(site: Site, calls: int, days: int) -> None:
    with closing(Database(site.store)) as database:
        records = _past(site, calls, days)
        while batch := list(islice(records, 200_000)):
            database.write(batch)
        while database.change(summing.sum_an_hour, hour_of(time.time(), site.plan.timezone)):
            pass
