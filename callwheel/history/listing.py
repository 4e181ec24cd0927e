"""Lists from the store, the newest first and a page at a time."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeVar

from sqlalchemy import Column, Connection, RowMapping, Select, exists, func, select, tuple_

from callwheel.history.lens import Lens
from callwheel.history.retelling import retold
from callwheel.lengths import seconds_between
from callwheel.problem import Missing, Problem
from callwheel.shapes import AuditEntry, Page, PastCall, PastCallWithRings, StickyPair, Unreached, shown_caller
from callwheel.store.holders import AGENT, GROUP, MARK
from callwheel.store.records import AUDIT_WORDS
from callwheel.store.tables import audit, callbacks, calls, contacts, offers, sticky
from engine.words import Result

UNREACHED = Result.ABANDONED.value, Result.LOST.value

Row = TypeVar("Row")


def _page(
    connection: Connection,
    lens: Lens,
    query: Select[Any],
    at: Column[float],
    after: str | None,
    limit: int,
    shape: Callable[[Lens, RowMapping], Row],
) -> Page[Row]:
    """A page begins after the last row of the one before, so new rows shift nothing."""
    name, until = query.selected_columns.id, lens.until
    if after:
        last_at, _, last = after.partition("_")
        try:
            until = min(until, float(last_at) + 1)
        except ValueError:
            raise Problem("`after` must be the `next` of an earlier page") from None
        query = query.where(tuple_(at, name) < (float(last_at), last))
    query = query.where(at >= lens.since, at < until).order_by(at.desc(), name.desc()).limit(limit + 1)
    rows: Sequence[RowMapping] = connection.execute(query).mappings().all()
    following = f"{rows[limit - 1][at.name]!r}_{rows[limit - 1]['id']}" if len(rows) > limit else None
    return {"rows": [shape(lens, row) for row in rows[:limit]], "next": following}


def _call(lens: Lens, row: RowMapping) -> PastCall:
    answered_at, ended_at = row["answered_at"], row["ended_at"]
    at, label = answered_at or row["arrived_at"], lens.holders.label
    is_own = lens.owns_call(row["flow"], row["group"], row["agent"], at)
    call: PastCall = {
        "id": row["id"],
        "arrived_at": lens.local(row["arrived_at"]),
        **shown_caller(row["identity"], row["caller"], row["caller_name"]),
        "number": row["number"],
        "label": row["label"],
        "flow": row["flow"],
        "group": row["group"] and label(GROUP, row["group"], at),
        "agent": row["agent"] and label(AGENT, row["agent"], at),
        "result": row["result"],
        "wait": seconds_between(row["arrived_at"], answered_at or ended_at, digits=1),
        "talk": seconds_between(answered_at, ended_at, digits=1) if answered_at else 0.0,
        "rings": row["rings"],
        "callback": row["callback"],
        "uniqueid": row["uniqueid"],
        "agent_name": "",
    }
    if not is_own:  # The asker's agents were rung, but the call ended with another team.
        call |= {
            "flow": row["flow"] if lens.sees_flow(row["flow"]) else None,
            "group": None,
            "agent": None,
            "talk": None,
        }
    return call


def ended_calls(lens: Lens) -> Select[Any]:
    return select(calls).where(calls.c.result.is_not(None), *lens.conditions(calls.c))


def page_of_calls(connection: Connection, lens: Lens, after: str | None, limit: int) -> Page[PastCall]:
    return _page(connection, lens, ended_calls(lens), calls.c.arrived_at, after, limit, _call)


def one_call(connection: Connection, lens: Lens, name: str) -> PastCallWithRings:
    row = connection.execute(ended_calls(lens).where(calls.c.id == name)).mappings().first()
    if row is None:
        raise Missing(f"no call that has ended has the id {name}")
    rings = connection.execute(select(offers).where(offers.c.call == name).order_by("ring", "agent"))
    return {
        **_call(lens, row),
        "offers": [
            {
                "agent": lens.holders.label(AGENT, one.agent, one.offered_at),
                "at": lens.local(one.offered_at),
                "outcome": one.outcome,
                "why": retold(lens, one.reason, one.offered_at, one.agent, one.group),
            }
            for one in rings
            if lens.sees_ring(one.agent, one.group, one.offered_at)
        ],
    }


def page_of_unreached(connection: Connection, lens: Lens, after: str | None, limit: int) -> Page[Unreached]:
    """Each caller's latest abandoned or lost call, unless a talk, a callback or an agent's call has reached them since.

    A call is lost when Asterisk dies while the caller waits, and then its end is not known.
    """
    call, other = calls.c, calls.alias().c
    theirs = other.identity == call.identity, ~other.callback
    answered, unreached = other.result == Result.ANSWERED, other.result.in_(UNREACHED)
    last_heard = func.coalesce(call.ended_at, call.arrived_at)
    seen = lens._replace(wanted={}).conditions(other)
    tries = select(func.count()).where(*theirs, unreached, other.arrived_at >= lens.since, *seen).scalar_subquery()
    query = ended_calls(lens).add_columns(tries.label("tries"))
    query = query.where(
        call.result.in_(UNREACHED),
        call.identity.is_not(None),
        ~call.callback,
        ~exists().where(*theirs, other.arrived_at > call.arrived_at, answered | unreached & (other.flow == call.flow)),
        ~exists().where(contacts.c.identity == call.identity, contacts.c.at > call.arrived_at),
        ~exists().where(
            callbacks.c.caller == call.identity, callbacks.c.outcome == "reached", callbacks.c.ended_at > last_heard
        ),
    )

    def shape(lens: Lens, row: RowMapping) -> Unreached:
        return {**_call(lens, row), "tries": row["tries"]}

    return _page(connection, lens, query, call.arrived_at, after, limit, shape)


def page_of_sticky(
    connection: Connection, lens: Lens, wanted: Mapping[str, Collection[str] | None], after: str | None, limit: int
) -> Page[StickyPair]:
    def shape(_lens: Lens, row: RowMapping) -> StickyPair:
        return {"flow": row["flow"], "caller": row["caller"], "agent": row["agent"], "talked_at": row["talked_at"]}

    conditions = (sticky.c[name].in_(values) for name, values in wanted.items() if values is not None)
    query = select(sticky, (sticky.c.flow + sticky.c.caller).label("id")).where(*conditions)
    query = query.where(~sticky.c.agent.contains(MARK))  # A removed agent's pairs are suspended.
    return _page(connection, lens, query, sticky.c.talked_at, after, limit, shape)


def page_of_audit(connection: Connection, lens: Lens, after: str | None, limit: int) -> Page[AuditEntry]:
    def shape(lens: Lens, row: RowMapping) -> AuditEntry:
        details = json.loads(row["details"])
        what = details.pop(AUDIT_WORDS, "")
        return {
            "at": lens.local(row["at"]),
            "who": row["who"],
            "source": row["source"],
            "action": row["action"],
            "details": details,
            "what": what,
        }

    return _page(
        connection, lens, select(audit).where(*lens.matching(audit.c, audit.c.at)), audit.c.at, after, limit, shape
    )
