"""The callback job, beside a store that cannot be written and a clock that is stepped."""

import asyncio
from contextlib import closing
from pathlib import Path
from unittest.mock import AsyncMock, Mock

import pytest

from ami_bridge.stand_ins import uniqueid
from asterisk_conf.claim import read_ticket
from callwheel.config import load
from callwheel.lab.processes import until
from callwheel.routing.router import Router
from callwheel.store.database import Database
from callwheel.store.engines import StoreError, engine_of
from callwheel.store.store import Store
from callwheel.waiting.callbacks import Callbacks
from engine.claims import Claim, Origin
from engine.events import CallAsked
from engine.restoring import Saved

SITE = """
country: GB
pbx: {main: {secret: a-secret-of-some-length}}
agents: {a: {number: 101}}
groups: {team: {agents: [a]}}
flows: {main: {groups: team, callback: {route: "PJSIP/{number}@trunk"}}}
"""
FIRST, SECOND = "+442079460123", "+442079460124"


class Desk:
    """The callback job with a real router and store. The PBX is a mock."""

    def __init__(self, folder, database):
        (folder / "site.yaml").write_text(SITE)
        site, store = load(folder / "site.yaml"), Store(database)
        self.router, self.rules = Router(site, Saved(), store.keep), site.flows["main"].callback
        self.stand_ins = AsyncMock()
        self.callbacks = Callbacks(self.router, Mock(session=lambda _pbx: Mock(stand_ins=self.stand_ins)), store, [])

    def accept(self, name, number):
        self.router.tell(CallAsked(Claim(name, Origin("main", number))))
        return self.callbacks.accept(self.router.engine.floor.calls[name], number, self.rules)


@pytest.fixture
def desk(tmp_path, store, monkeypatch):
    monkeypatch.setattr("callwheel.store.engines.LOCK_WAIT", 0.2)
    monkeypatch.setattr("callwheel.waiting.callbacks.HANGING_UP", 0)
    monkeypatch.setattr("callwheel.waiting.callbacks.LOOK_EVERY", 0)
    with closing(Database(store)) as database, engine_of(store).connect() as intruder:
        desk = Desk(tmp_path, database)
        desk.lock = lambda: intruder.exec_driver_sql(
            "DELETE FROM summed" if isinstance(store, Path) else "LOCK callbacks"
        )
        yield desk


async def test_the_job_outlives_a_request_that_could_not_be_stored(desk):
    await desk.accept("1", FIRST)
    desk.lock()
    refused, looks = asyncio.create_task(desk.accept("2", SECOND)), asyncio.Queue()

    async def exists(request):
        await asyncio.wait([refused])  # The second request is refused while the job is busy with the first.
        looks.put_nowait(request)
        return True

    async def two_looks():
        return [await looks.get(), await looks.get()]

    desk.stand_ins.exists = exists
    job, looked = asyncio.create_task(desk.callbacks.run()), asyncio.create_task(two_looks())
    await asyncio.wait([job, looked], return_when=asyncio.FIRST_COMPLETED)
    assert not job.done(), job.exception()
    job.cancel()
    assert looked.result() == ["1", "1"]
    assert isinstance(refused.exception(), StoreError)


async def test_nobody_is_promised_a_callback_on_the_strength_of_one_that_was_never_stored(desk):
    desk.lock()
    answers = await asyncio.gather(desk.accept("1", FIRST), desk.accept("2", FIRST), return_exceptions=True)
    assert [type(answer) for answer in answers] == [StoreError, StoreError]
    assert desk.callbacks.pending == []


async def test_a_step_of_the_clock_waits_for_a_stand_in_that_has_yet_to_ask(desk, monkeypatch):
    """Its ticket is on its way through the PBX, where no step can move it. A step waits for the job's turn."""
    monkeypatch.setattr("callwheel.waiting.callbacks.ASKING_TIME", 60)
    await desk.accept("1", FIRST)
    desk.stand_ins.exists.return_value, desk.stand_ins.progress.return_value = False, ""
    job = asyncio.create_task(desk.callbacks.run())
    [stand_in] = (await until(lambda: desk.stand_ins.place.call_args, "the stand-in to be placed")).args
    assert desk.callbacks.turn.locked()
    origin = Origin("main", FIRST, linkedid=uniqueid(stand_in.request))
    desk.router.tell(CallAsked(Claim("2", origin, ticket=read_ticket(stand_in.ticket))))
    await until(lambda: not desk.callbacks.turn.locked(), "the job to give up its turn")
    job.cancel()
