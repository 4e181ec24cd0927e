"""Brings a store to today's format, or refuses it untouched."""

from sqlalchemy import Connection, inspect, text

from callwheel.store.engines import StoreError
from callwheel.store.place import Place

FORMATS = ("first", "tenures", "clock", "unknown_ends", "queue_log_backlog", "deliveries")
"""The migrations' revisions, the oldest first."""


def read_format(connection: Connection) -> str | None:
    found: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return found


def known_format(connection: Connection, place: Place) -> str | None:
    """One of FORMATS, or None for an empty database."""
    names = inspect(connection).get_table_names()
    found = read_format(connection) if "alembic_version" in names else None
    if found is None and names:
        raise Foreign(f"{place} is some other program's database: name another as the store")
    if found is not None and found not in FORMATS:
        raise Foreign(
            f"the store {place} is from another program or a newer Callwheel (its format is {found}, ours "
            f"{FORMATS[-1]}), and was left untouched: upgrade Callwheel, or restore a backup"
        )
    return found


def migrate(connection: Connection, place: Place, to: str = FORMATS[-1]) -> None:
    if known_format(connection, place) == to:
        return
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "callwheel.store:migrations")
    command.upgrade(settings, to)


class Foreign(StoreError):
    """Trying again will not help."""
