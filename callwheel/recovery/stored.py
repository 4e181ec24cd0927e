"""What the store already has of some calls."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, select

from callwheel.store.contents import open_call, read_offer
from callwheel.store.tables import calls, offers
from engine.commands import CallRecord, OfferRecord

AT_ONCE = 500
"""SQLite before 3.32 takes 999 values at most."""


class Stored(NamedTuple):
    finished: set[str]
    open_calls: dict[str, CallRecord]
    offers: defaultdict[str, list[OfferRecord]]
    """The offers of the open calls, by call."""


def read_stored(connection: Connection, names: Collection[str]) -> Stored:
    stored, wanted = Stored(set(), {}, defaultdict(list)), list(names)
    for start in range(0, len(wanted), AT_ONCE):
        some = set(wanted[start : start + AT_ONCE])
        stored.finished.update(
            connection.scalars(select(calls.c.id).where(calls.c.id.in_(some), calls.c.result.is_not(None)))
        )
        if unfinished := some - stored.finished:
            for row in connection.execute(select(calls).where(calls.c.id.in_(unfinished))).mappings():
                stored.open_calls[row["id"]] = open_call(row)
            for row in connection.execute(select(offers).where(offers.c.call.in_(unfinished))).mappings():
                stored.offers[row["call"]].append(read_offer(row))
    return stored
