"""The stored log of the wall clock. callwheel/routing/clock_log.py says what it is for."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, select

from callwheel.store.tables import clock


class Spell(NamedTuple):
    """A stretch of time in which the wall clock ran without a jump."""

    serial: int
    began_at: float
    lasted: float
    """By the monotonic clock."""
    boot: str
    """Which run of which machine."""
    uptime: float
    """The monotonic clock at `seen_at`."""
    seen_at: float
    steps: int
    """How many steps, large or small, the stored times have been moved by since the log began."""

    @property
    def ended_at(self) -> float:
        return self.began_at + self.lasted


def read_spells(connection: Connection) -> list[Spell]:
    return [Spell(**row) for row in connection.execute(select(clock).order_by(clock.c.serial)).mappings()]


def write_spells(connection: Connection, spells: Iterable[Spell]) -> None:
    for spell in spells:
        connection.execute(clock.delete().where(clock.c.serial == spell.serial))
        connection.execute(clock.insert().values(spell._asdict()))


def extend_spell(connection: Connection, spell: Spell) -> None:
    """Does nothing while a step is still waiting to be written, or if a later one has been."""
    same = clock.c.serial == spell.serial, clock.c.steps == spell.steps
    connection.execute(clock.update().where(*same).values(spell._asdict()))
