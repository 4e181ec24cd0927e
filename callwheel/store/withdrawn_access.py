"""Access that has been taken away since a backup was made. A restore must not give it back.

The replaced store knows which users and tokens are gone, and which passwords, roles and PINs have changed.
"""

from typing import NamedTuple

from sqlalchemy import Connection, select

from callwheel.store.holders import AGENT, id_of, read_tenures
from callwheel.store.records import UserRecord
from callwheel.store.tables import audit, pins, tokens, users


class Access(NamedTuple):
    users: dict[str, UserRecord]
    tokens: set[str]
    """Their ids."""
    pins: dict[str, str]
    """The hash of each agent's."""
    held_since: dict[str, float]
    """When each agent's id passed to its latest holder."""


def last_audited(connection: Connection) -> str | None:
    """The id of the latest entry in the audit trail. Every change of a user or a token makes an entry."""
    latest: str | None = connection.scalar(select(audit.c.id).order_by(audit.c.at.desc()).limit(1))
    return latest


def read_access(connection: Connection) -> Access:
    return Access(
        {row["name"]: UserRecord(**row) for row in connection.execute(select(users)).mappings()},
        set(connection.scalars(select(tokens.c.id))),
        {row.agent: row.hash for row in connection.execute(select(pins))},
        {tenure.id: tenure.since for tenure in sorted(read_tenures(connection)) if tenure.kind == AGENT},
    )


def read_later_access(connection: Connection, audited: str | None) -> Access | None:
    """None unless this store has gone on from the backup whose last entry is `audited`.

    A store that was started anew, or restored from an older backup, lacks users whom nobody has removed.
    """
    has_gone_on = audited and connection.scalar(select(audit.c.id).where(audit.c.id == audited))
    return read_access(connection) if has_gone_on else None


def _rights(user: UserRecord) -> tuple[str, set[str], str]:
    """Without who held each id, which `callwheel.store.reused_ids` settles."""
    return user.role, set(map(id_of, user.groups.split())), id_of(user.agent or "")


def keep_withdrawn(connection: Connection, later: Access | None) -> list[str]:
    """In the store that is being restored. Returns what to tell the admin."""
    backup = read_access(connection)
    if later is None:
        unknown = (
            "Nothing shows what access was taken away since the backup, so its users, passwords, tokens and PINs are "
            "as they were then. Check `callwheel user list` and `callwheel token list` before you start the router."
        )
        return [unknown] if backup.users or any(backup.pins.values()) else []
    notes = []
    for token in connection.execute(select(tokens).order_by(tokens.c.made_at)).all():
        if token.id not in later.tokens:
            connection.execute(tokens.delete().where(tokens.c.id == token.id))
            if not token.is_session:
                notes.append(f"The token {token.id} of {token.user} stays revoked.")
    for name, user in backup.users.items():
        if (latest := later.users.get(name)) is None:
            connection.execute(users.delete().where(users.c.name == name))
            notes.append(f"The user {name} stays removed.")
            continue
        kept = user._replace(hash=latest.hash) if _rights(latest) == _rights(user) else latest
        if kept != user:
            connection.execute(users.update().where(users.c.name == name).values(kept._asdict()))
            notes.append(f"The user {name} keeps the password and the rights that were set since the backup.")
    for agent, pin in backup.pins.items():
        is_same_person = backup.held_since.get(agent, 0) == later.held_since.get(agent, 0)
        if is_same_person and later.pins.get(agent, pin) != pin:
            connection.execute(pins.update().where(pins.c.agent == agent).values(hash=later.pins[agent]))
            notes.append(f"The agent {agent} keeps the PIN that was set since the backup.")
    return notes
