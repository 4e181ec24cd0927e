"""The clock's log, and what a step of the clock does to the store."""

from contextlib import closing
from math import inf
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from callwheel.history.forgetting import prune
from callwheel.routing.clock_log import JUMP, ClockLog
from callwheel.store import tables
from callwheel.store.database import Database
from callwheel.store.engines import StoreError, engine_of
from callwheel.store.formats import migrate
from callwheel.store.redating import redate
from callwheel.store.spells import extend_spell, write_spells
from callwheel.store.store import Store
from callwheel.store.summing import sum_an_hour
from engine.claims import OfferId, Origin
from engine.commands import CallRecord, NoteRecord, OfferRecord, RestRecord, StateRecord, StickyRecord
from engine.words import AgentState, Outcome, Rest, Result

HOUR, DAY, YEAR = 3600, 86400, 365 * 86400
START = 1_900_000_800


class Machine:
    """A machine whose clock can be set, with a router's log of it."""

    def __init__(self):
        self.boots, self.uptime, self.wall, self.spells = 0, 0, START, {}
        self.start()

    def start(self):
        self.log = ClockLog(list(self.spells.values()), f"boot {self.boots}", self.uptime, self.wall)
        self.run(0)
        if by := self.wall - self.log.current.seen_at:
            self.wall -= by
            self.step(by)

    def run(self, seconds):
        self.uptime, self.wall = self.uptime + seconds, self.wall + seconds
        spell = self.log.advance(self.uptime)
        self.spells[spell.serial] = spell

    def step(self, by):
        self.wall += by
        step = self.log.step(by)
        self.spells |= {spell.serial: spell for spell in step.spells}
        return step

    def reboot(self, clock_moves_by):
        self.boots, self.uptime, self.wall = self.boots + 1, 0, self.wall + clock_moves_by
        self.start()

    def has_expired(self, at, retention):
        after, before = self.log.expired(retention)
        return after < at < before


STEPS = st.sampled_from([YEAR, -YEAR, 9 * HOUR, -9 * HOUR, 3 * DAY, -3 * DAY, 600, -600, 20, -20])
MOVES = st.tuples(st.just("run"), st.sampled_from([1, 600, HOUR, DAY])) | st.tuples(
    st.sampled_from(["step", "reboot"]), STEPS
)


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.lists(MOVES, max_size=25))
def test_whatever_the_clock_does_no_history_expires_early_and_all_of_it_expires_in_the_end(moves):
    machine, retention, really, rows = Machine(), 2 * DAY, 0, []
    for move, seconds in moves:
        step = getattr(machine, move)(seconds)
        really += seconds if move == "run" else 0
        if step:
            rows = [(made, at + step.by if at >= step.misdated_since else at) for made, at in rows]
        rows.append((really, machine.wall))
        assert not any(machine.has_expired(at, retention) for made, at in rows if really - made < retention - 2 * JUMP)
    machine.run(max([machine.wall, *(at for _, at in rows)]) - machine.wall + retention + 2 * JUMP)
    assert all(machine.has_expired(at, retention) for _, at in rows)


def test_with_a_steady_clock_history_expires_on_time_across_a_stop_and_a_slow_moment():
    machine = Machine()
    machine.run(100 * DAY)
    machine.uptime, machine.wall = machine.uptime + DAY, machine.wall + DAY
    machine.start()
    assert machine.log.expired(90 * DAY) == (-inf, machine.wall - 90 * DAY)
    machine.step(-30 * YEAR)
    machine.step(30 * YEAR)
    machine.run(DAY)
    assert machine.has_expired(machine.wall - 90 * DAY - 1, 90 * DAY)
    assert not machine.has_expired(machine.wall - YEAR, inf)


def test_the_first_start_after_an_upgrade_deletes_nothing_by_a_fast_clock(store):
    if isinstance(store, Path):
        store.touch()
    with engine_of(store).begin() as connection:
        migrate(connection, store, "first")
        connection.execute(tables.states.insert().values(at=START, agent="a", state="free", reason="", away=""))
    with closing(Database(store)) as database:
        log = ClockLog(database.read().spells, "boot", 0, START + YEAR)
        assert log.expired(DAY) == (-inf, START - DAY)


def call_at(name, at, ended=True):
    """A call that waited, and rang one agent in vain for 5 s."""
    call = CallRecord(name, Origin("1"), "f", "g", at)
    yield call._replace(ended_at=at + 9, result=Result.ABANDONED) if ended else call
    yield OfferRecord(OfferId(name, 1, "a"), "g", at + 1, (), None, at + 6, Outcome.NO_ANSWER)
    yield NoteRecord(name, at + 7, True, ())


def times(database, *columns):
    return [database.change(lambda store, one=one: sorted(store.scalars(select(one)))) for one in columns]


async def test_a_step_moves_what_was_kept_before_it_even_if_the_store_was_locked(store, monkeypatch):
    monkeypatch.setattr("callwheel.store.engines.LOCK_WAIT", 0.01)
    machine = Machine()
    with closing(Database(store)) as database, engine_of(store).connect() as intruder:
        writer = Store(database)
        await writer.commit(*call_at("over", START - 100), *call_at("live", START - 10, ended=False))
        intruder.exec_driver_sql("DELETE FROM summed" if isinstance(store, Path) else "LOCK sticky")
        writer.keep(StickyRecord("f", "555", "a", START))
        writer.change_in_order(redate, step := machine.step(HOUR))
        writer.keep(RestRecord("a", Rest.WRAPUP, START + HOUR + 5))
        with pytest.raises(StoreError):
            await writer.flush()
        intruder.rollback()
        await writer.flush()
        database.change(redate, step)
        columns = tables.calls.c.arrived_at, tables.offers.c.ended_at, tables.notes.c.at
        assert times(database, *columns, tables.sticky.c.talked_at, tables.rests.c.until) == [
            *([START - 100 + after, START + HOUR - 10 + after] for after in (0, 6, 7)),
            [START + HOUR],
            [START + HOUR + 5],
        ]
        assert database.read().spells == [*machine.spells.values()]


def test_a_spell_is_not_extended_past_a_step_that_has_yet_to_be_written(store):
    machine = Machine()
    with closing(Database(store)) as database:
        database.change(write_spells, [first := machine.log.current])
        machine.step(5)
        database.change(extend_spell, machine.log.current)
        assert database.read().spells == [first]


@pytest.mark.parametrize("by", [HOUR, YEAR])
def test_history_that_a_fast_clock_dated_moves_back_when_it_is_corrected(store, by):
    machine = Machine()
    with closing(Database(store)) as database:
        database.write([*call_at("before", START - 100), StateRecord(START - 100, "a", AgentState.FREE)])
        database.change(redate, machine.step(by))
        database.write(call_at("during", machine.wall + 20))
        database.write(StateRecord(machine.wall + hours * HOUR, "a", AgentState.OFF) for hours in range(3))
        machine.run(3 * HOUR)
        while database.change(sum_an_hour, machine.wall):
            pass
        database.change(redate, machine.step(-by))
        while database.change(sum_an_hour, machine.wall):
            pass
        database.change(prune, *reversed(machine.log.expired(DAY)))
        assert times(database, tables.calls.c.arrived_at, tables.states.c.at, tables.call_hours.c.hour) == [
            [START - 100, START + 20],
            [START - 100, START, START + HOUR, START + 2 * HOUR],
            [START - HOUR, START],
        ]
