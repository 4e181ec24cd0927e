"""Taking things out of the history: what is past its retention, and one caller's data."""

from collections.abc import Collection
from math import inf

from sqlalchemy import Connection, func, select

from callwheel.store.figures import HOUR, OF_ONE_HOUR
from callwheel.store.tables import audit, callbacks, calls, contacts, notes, offers, states

BATCH = 1000
ERASED = "erased"


def prune(connection: Connection, before: float, after: float = -inf) -> bool:
    """A few of the oldest rows between the two times. Returns whether there may be more."""
    last_known = func.coalesce(calls.c.ended_at, calls.c.arrived_at)
    ended = calls.c.result.is_not(None), calls.c.arrived_at < before, last_known < before, calls.c.arrived_at > after
    old = select(calls.c.id).where(*ended).order_by(calls.c.arrived_at, calls.c.id).limit(BATCH)
    for table in (offers, notes):
        connection.execute(table.delete().where(table.c.call.in_(old)))
    if connection.execute(calls.delete().where(calls.c.id.in_(old))).rowcount == BATCH:
        return True
    before -= HOUR  # An hour's states and sums are needed while any of its calls is kept.
    oldest = connection.scalar(select(func.min(states.c.at)).where(states.c.at > after)) or before
    connection.execute(states.delete().where(states.c.at > after, states.c.at < min(before, oldest + HOUR)))
    if oldest + HOUR < before:
        return True
    for at in (callbacks.c.ended_at, contacts.c.at, audit.c.at, *(table.c.hour for table in OF_ONE_HOUR)):
        connection.execute(at.table.delete().where(at > after, at < before))
    return False


def erase(connection: Connection, spellings: Collection[str]) -> int:
    """Their calls stay, with no number or name, so that no figure changes. Returns how many those are."""
    connection.execute(contacts.delete().where(contacts.c.identity.in_(spellings)))
    connection.execute(callbacks.delete().where(callbacks.c.caller.in_(spellings)))
    for number in spellings:
        mentions = audit.update().where(audit.c.details.contains(f'"caller": "{number}"'))
        connection.execute(mentions.values(details=func.replace(audit.c.details, f'"{number}"', f'"{ERASED}"')))
    withheld = calls.c.identity.is_(None) & calls.c.caller.in_(spellings)
    theirs = calls.update().where(calls.c.identity.in_(spellings) | withheld)
    return connection.execute(theirs.values(identity=None, caller="", caller_name="")).rowcount
