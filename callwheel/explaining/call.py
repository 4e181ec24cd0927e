"""One call's story."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from itertools import groupby
from math import inf
from typing import Any

from sqlalchemy import Connection, Row, func, select

from callwheel import shapes
from callwheel.explaining.editions import Editions
from callwheel.explaining.passing import FREE, ORDERED, Standing, came_first, hindrance, order_from_mark
from callwheel.history.lens import Lens
from callwheel.history.retelling import retold
from callwheel.problem import Missing
from callwheel.show import clock
from callwheel.store.basis import Basis, read_basis
from callwheel.store.figures import RESTATED_WITHIN
from callwheel.store.holders import AGENT, GROUP
from callwheel.store.tables import calls, notes, offers, states
from engine.plan import Distribution
from engine.reasons import Rule
from engine.words import AgentState, Outcome, Result

MOST_NAMED = 8
MOST_RINGS = 100
MOST_EARLIER = 10
NO_BASIS = read_basis("")
ELSEWHERE = "It went to another team."
"""All that is told of rings which the asker may not see."""
ELSEWHERE_FIRST = "Another team had it first."
"""In its place, when those rings came before all of the asker's own."""

ENDINGS = {
    Outcome.NO_ANSWER: "{} did not answer in {}.",
    Outcome.REFUSED: "{} refused the call, or was busy, after {}.",
    Outcome.UNREACHABLE: "{}'s phone could not be reached ({}).",
    Outcome.CANCELLED: "{}'s ring was cancelled after {}.",
    Outcome.PICKED_UP: "Somebody picked up the call from {}'s phone after {}.",
    Outcome.WITHDRAWN: "The offer to {} never reached the PBX, so no phone rang ({}).",
    Outcome.LOST: "{}'s ring ended while no router was watching, within {}.",
}
TALK_ENDINGS = {
    "agent": "{} hung up",
    "caller": "The caller hung up on {}",
    "blind": "{} transferred the caller",
    "attended": "{} transferred the caller",
}

Step = tuple[float, str, str, list[str]]
"""When, a kind for the page to colour, a sentence, and those that go with it."""


def _grouped(reasons: Mapping[str, str]) -> str:
    """As in "a, b talking; c OFF (lunch)"."""
    agents = defaultdict(list)
    for agent, reason in reasons.items():
        agents[reason].append(agent)
    return "; ".join(f"{_some(names)} {reason}" for reason, names in agents.items())


def _some(names: list[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + f" and {len(names) - MOST_NAMED:,} more" * (len(names) > MOST_NAMED)


def _sameness(moment: tuple[float, int, list[Row[Any]]]) -> object:
    """A call that asks again, as after a restart, goes on with the same wait."""
    at, is_ring, rows = moment
    return rows[0].reason if not is_ring and rows[0].is_wait else (at, is_ring)


class Teller:
    def __init__(self, connection: Connection, lens: Lens, call: Row[Any], names: Mapping[str, str]) -> None:
        self._names = names
        self._connection = connection
        self._lens = lens
        self._call = call
        self._editions = Editions(connection, call.arrived_at, call.ended_at or lens.now)
        self._standing: dict[str, Standing] = {}
        self._just_rung: set[str] = set()
        """For other calls, by the same event as the latest ring, and so perhaps after it."""
        self._known_until = call.arrived_at - RESTATED_WITHIN

    def _catch_up(self, at: float) -> None:
        """Each agent's state as it was then. Times must come in order."""
        state = states.c
        latest = select(state.agent, func.max(state.at).label("at")).where(state.at > self._known_until, state.at <= at)
        last = latest.group_by(state.agent).subquery()
        query = select(states).join(last, (state.at == last.c.at) & (state.agent == last.c.agent))
        rows = self._connection.execute(query).all()
        self._standing |= {row.agent: Standing(row.state, row.reason, row.away) for row in rows}
        self._just_rung = {row.agent for row in rows if row.at == at and row.state == AgentState.RINGING}
        self._known_until = max(at, self._known_until)

    def _label(self, agent: str, at: float) -> str:
        return self._lens.holders.label(AGENT, agent, at)

    def _by_label(self, reasons: Mapping[str, str], at: float) -> str:
        return _grouped({self._label(agent, at): reason for agent, reason in reasons.items()})

    def _is_seen(self, offer: Row[Any]) -> bool:
        return self._lens.sees_ring(offer.agent, offer.group, offer.offered_at)

    def _stood(
        self, at: float, every_group: bool, but: str | None = None, basis: Basis = NO_BASIS, rung: Container[str] = ()
    ) -> Iterator[str]:
        """The flow's groups that had nobody for the call."""
        self._catch_up(at)
        split = self._editions.split(self._call.flow, at)
        for group in split.groups:
            if group == but and split.distribution == Distribution.CASCADE and not rung:
                return
            if group == but or not self._lens.sees_group(group, at):
                continue
            roster, standing = self._editions.roster(group, at), self._standing
            words = {
                name: hindrance(roster, basis, group, name, standing.get(name), rung) or FREE for name in roster.seats
            }
            label = self._lens.holders.label(GROUP, group, at)
            if FREE not in words.values():
                yield f"{label} had nobody free: {self._by_label(words, at) or 'it has no agents'}."
            elif every_group:
                yield f"Those who were free in {label} could not take this call yet: {self._by_label(words, at)}."

    def _ring(self, first: Row[Any], rung: set[str], together: list[str]) -> Step:
        at, group, basis = first.offered_at, first.group, read_basis(first.basis)
        roster = self._editions.roster(group, at)
        more = list(self._stood(at, False, group, basis, rung)) if basis.in_turn else []
        left_out = {*together, *(() if roster.strategy in ORDERED else self._just_rung)}
        ahead = [name for name in roster.seats if name not in left_out and came_first(roster, basis, name, first.agent)]
        ahead.sort(key=lambda name: order_from_mark(roster, basis, name))
        passed = {
            name: why
            for name in ahead
            if (why := hindrance(roster, basis, group, name, self._standing.get(name), rung))
        }
        if passed and self._lens.sees_group(group, at):
            more.append(f"Passed over: {self._by_label(passed, at)}.")
        labels = [self._label(one, at) for one in together]
        named = [f"{one} ({self._names[one]})" if self._names.get(one) else one for one in labels]
        of_group = f" of {self._lens.holders.label(GROUP, group, at)}" if group else ""
        reason = retold(self._lens, first.reason, at, first.agent, group)
        because = f", because {reason}" if reason else ""
        return at, "ringing", f"It rang {', '.join(named)}{of_group}{because}.", more

    def _endings(self, offer: Row[Any]) -> Iterator[Step]:
        agent = self._label(offer.agent, offer.offered_at)
        if offer.answered_at:
            waited = clock(offer.answered_at - self._call.arrived_at)
            yield offer.answered_at, "answered", f"{agent} answered. The caller had waited {waited}.", []
        if offer.answered_at and offer.ended_at:
            kind, where, *_ = f"{offer.ending}|".split("|")
            how = TALK_ENDINGS.get(kind, "The talk with {} ended").format(agent)
            if kind == "blind" and where:  # The journal does not say where a transfer led.
                how += f" to {where}"
            yield offer.ended_at, "talking", f"{how}, after {clock(offer.ended_at - offer.answered_at)}.", []
        elif offer.answered_at and offer.outcome:
            yield offer.answered_at, "talking", f"When the talk with {agent} ended is not known.", []
        elif offer.outcome and offer.ended_at is None:
            yield offer.offered_at, "closed", f"When and how {agent}'s ring ended is not known.", []
        elif offer.ended_at:
            yield (
                offer.ended_at,
                "closed",
                ENDINGS[offer.outcome].format(agent, clock(offer.ended_at - offer.offered_at)),
                [],
            )

    def _other_calls(self) -> Iterator[str]:
        """Those that a transfer or a destination made of the same channel."""
        call, row = self._call, calls.c
        same = row.uniqueid == call.uniqueid, row.pbx == call.pbx, row.id != call.id, *self._lens.conditions(row)
        query = select(row.id, row.flow, row.arrived_at).where(*same).order_by(row.arrived_at).limit(MOST_EARLIER)
        for other in self._connection.execute(query) if call.uniqueid else ():
            when = "came here from" if other.arrived_at < call.arrived_at else "later went on to"
            flow = f"the flow {other.flow}" if self._lens.sees_flow(other.flow) else "another flow"
            yield f"The caller {when} {flow}, as the call {other.id}."

    def steps(self) -> list[Step]:
        call, rings, rung = self._call, defaultdict(list), set[str]()
        caller = (
            shapes.shown_caller(call.identity, call.caller, call.caller_name)["caller"] or "A caller with no number"
        )
        label = f" ({call.label})" if call.label else ""
        flow = f", for the flow {call.flow}" if call.flow and self._lens.sees_flow(call.flow) else ""
        opening = f"A callback to {caller} took its turn" if call.callback else f"{caller} called {call.number}{label}"
        asks = [f"It had the priority {call.priority}."] * (call.priority is not None) + [*self._other_calls()]
        steps: list[Step] = [(call.arrived_at, "busy", f"{opening}{flow}.", asks)]
        for offer in self._connection.execute(select(offers).where(offers.c.call == call.id).order_by("ring", "agent")):
            rings[offer.ring].append(offer)
        noted = self._connection.execute(select(notes).where(notes.c.call == call.id)).all()
        moments = [(one.at, 0, [one]) for one in noted] + [(some[0].offered_at, 1, some) for some in rings.values()]
        moments.sort(key=lambda moment: moment[:2])
        moments = [next(alike) for _, alike in groupby(moments, _sameness)]
        has_rung_ours = False
        for index, (at, is_ring, rows) in enumerate(moments[:MOST_RINGS]):
            if is_ring:
                if seen := list(filter(self._is_seen, rows)):
                    if not has_rung_ours:
                        steps = [(*one[:2], ELSEWHERE_FIRST, []) if one[2] == ELSEWHERE else one for one in steps]
                        has_rung_ours = True
                    steps.append(self._ring(seen[0], rung, [one.agent for one in seen]))
                    steps += [step for one in seen for step in self._endings(one)]
                elif steps[-1][2] != ELSEWHERE:
                    steps.append((at, "busy", ELSEWHERE, []))
                answers = (one.answered_at for one in rows if one.answered_at and one not in seen)
                steps += [(answered_at, "answered", "Another team answered.", []) for answered_at in answers]
                rung |= {one.agent for one in rows if one.outcome != Outcome.WITHDRAWN}
            elif rows[0].is_wait:
                ends = (later for later, ring, (row, *_) in moments[index + 1 :] if ring or row.is_wait)
                until = next(ends, call.ended_at if call.result else self._lens.now)
                length = f" {clock(until - at)}" if until else ""
                stood = self._stood(at, every_group=not Rule.STICKY_BUSY.is_in(rows[0].reason))
                reason = retold(self._lens, rows[0].reason, at)
                steps.append((at, "wrapup", f"It waited{length}, because {reason}.", list(stood)))
            else:
                steps.append((at, "busy", f"Then {retold(self._lens, rows[0].reason, at)}.", []))
        if len(moments) > MOST_RINGS:
            steps.append(
                (moments[MOST_RINGS][0], "closed", f"{len(moments) - MOST_RINGS:,} more rings and waits followed.", [])
            )
        if call.result is None:
            steps.append((self._lens.now, "busy", "It has not ended yet.", []))
        elif call.ended_at is None and not call.agent:
            reason = retold(self._lens, call.reason, call.answered_at or call.arrived_at)
            last_known = max(step[0] for step in steps)
            steps.append(
                (last_known, "other", f"It ended as {call.result}, at a time that is not known: {reason}.", [])
            )
        elif call.ended_at and (not call.agent or len(moments) > MOST_RINGS):
            kind = "abandoned" if call.result == Result.ABANDONED else "other"
            reason = retold(self._lens, call.reason, call.answered_at or call.arrived_at)
            ended = f"It ended as {call.result} after {clock(call.ended_at - call.arrived_at)}: {reason}."
            for_want = call.result in (Result.FULL, Result.UNSTAFFED)
            steps.append((call.ended_at, kind, ended, list(self._stood(call.ended_at, False)) if for_want else []))
        # The journal's time of arrival can be a moment later than the router's first step.
        return [steps[0], *sorted(steps[1:], key=lambda step: step[0])]


class TooLong(Exception):
    """The story has more rings than were allowed for."""


def story(
    connection: Connection,
    lens: Lens,
    wanted: str,
    number: str | None,
    names: Mapping[str, str],
    most_rings: float = inf,
) -> shapes.Story:
    """Of the call with this id; or else of the latest on this channel, or from this number."""
    call = calls.c
    for condition in [call.id == wanted, call.uniqueid == wanted, *[call.identity == number] * bool(number)]:
        query = select(calls).where(condition, *lens.conditions(call)).order_by(call.arrived_at.desc())
        if found := connection.execute(query.limit(1 + MOST_EARLIER)).all():
            if found[0].rings >= most_rings:
                raise TooLong
            return {
                "call": found[0].id,
                **shapes.shown_caller(found[0].identity, found[0].caller, found[0].caller_name),
                "steps": [
                    {"at": lens.local(at), "kind": kind, "text": text, "details": details}
                    for at, kind, text, details in Teller(connection, lens, found[0], names).steps()
                ],
                "earlier": {row.id: lens.local(row.arrived_at) for row in found[1:]},
            }
    raise Missing(f"no call on record has {wanted} as its id, its uniqueid or its caller's number")
