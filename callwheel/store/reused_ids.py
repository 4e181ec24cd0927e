"""Ids that have passed to another agent or group since a backup was made.

In the backup, the leaver still holds the id. If it were restored beside today's file as it is, the leaver's login would
be the new hire's. So the restore ends the leaver's tenure, and the router then takes the id for a new holder's.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, select

from callwheel.store.holders import AGENT, GROUP, key_of, read_tenures
from callwheel.store.records import TenureRecord
from callwheel.store.tables import editions, tenures, users


class InFile(NamedTuple):
    """The ids in the site's file that the router will run on."""

    agents: Mapping[str, str]
    """The name of each, which may be empty."""
    groups: Collection[str]


class Lineage(NamedTuple):
    """What a store knows of who held the ids."""

    tenures: Mapping[tuple[str, str], list[TenureRecord]]
    """By kind and id, in the order of time."""
    editions: set[tuple[str, float]]
    """When its groups and flows were recorded. A store that has gone on from a backup has all of the backup's."""

    def of(self, kind: str, name: str) -> list[TenureRecord]:
        """The first release kept no tenures, so in its stores each id is with its first holder."""
        return self.tenures.get((kind, name)) or [TenureRecord(kind, name, 0, 1)]


def read_lineage(connection: Connection) -> Lineage:
    by_id = defaultdict(list)
    for tenure in sorted(read_tenures(connection)):
        by_id[tenure.kind, tenure.id].append(tenure)
    dated = connection.execute(select(editions.c.name, editions.c.at).where(editions.c.at > 0))
    return Lineage(by_id, {(name, at) for name, at in dated})


def _has_left(tenure: TenureRecord, later: list[TenureRecord]) -> bool:
    """By the id's tenures in a later store. There, a holder may have been restored, or found to be an earlier one."""
    holder = next((one.holder for one in later if one.since == tenure.since), tenure.holder)
    return later[-1].holder != holder or later[-1].until is not None


def part_from_leavers(connection: Connection, replaced: Lineage | None, file: InFile) -> list[TenureRecord]:
    """In the store that is being restored. Returns the tenures that it ended.

    The store that is being replaced knows who has left. If that is lost, another name has to mean another person.
    """
    backup, now = read_lineage(connection), time.time()
    later = replaced if replaced and backup.editions <= replaced.editions else None
    leavers = []
    for kind, names in ((AGENT, file.agents), (GROUP, file.groups)):
        for name in names:
            tenure = backup.of(kind, name)[-1]
            if later and later.of(kind, name)[-1].since >= tenure.since:
                has_left = _has_left(tenure, later.of(kind, name))
            else:
                has_left = kind == AGENT and bool(tenure.entry) and file.agents[name] != tenure.name
            if has_left and tenure.until is None:
                leavers.append(tenure._replace(until=now))
    for tenure in leavers:
        _end(connection, tenure)
    return leavers


def _end(connection: Connection, tenure: TenureRecord) -> None:
    """As a removal does it: its users point at the holder's key instead of the id."""
    same = tenures.c.kind == tenure.kind, tenures.c.id == tenure.id, tenures.c.since == tenure.since
    connection.execute(tenures.delete().where(*same))
    connection.execute(tenures.insert(), tenure._asdict())
    column = users.c.agent if tenure.kind == AGENT else users.c.groups
    for user, links in connection.execute(select(users.c.name, column).where(column.is_not(None))).all():
        if tenure.id in links.split():
            relinked = " ".join(key_of(tenure) if link == tenure.id else link for link in links.split())
            connection.execute(users.update().where(users.c.name == user).values({column: relinked}))
