"""A transfer that is completed at the very moment at which the next agent comes free."""

import asyncio

from callwheel.lab import transfers
from tests.handovers.table import first_talk, row
from tests.handovers.theatre import Theatre
from tests.sip.conftest import on_both


async def race(scene, lead):
    """The next agent hangs up their own call `lead` seconds after the first agent has pressed the transfer button."""
    talk = await first_talk(scene)
    [busy] = await scene.occupy(scene.second)

    async def consult():
        return transfers.consult(talk, scene.second.number)

    consultation = await scene.enter(scene.second, consult)
    await scene.until(lambda: consultation.answered, "the agent's second call to wait")
    younger = scene.phones.dial(scene.second.number, "07700900999")
    await scene.until(lambda: younger.answered, "a younger call to wait")
    await scene.pause()

    async def come_free():
        await asyncio.sleep(lead)
        await busy.hang_up()

    await asyncio.gather(transfers.complete(talk, consultation), come_free())
    second_talk = await scene.answer(scene.second)
    assert not younger.rings, "the younger call rang"
    assert len(scene.rings_of(scene.second)) == 1, "the phone rang more than once"
    await younger.hang_up()
    await scene.hang_up(scene.second, second_talk, "customer")


@on_both
async def test_the_transferred_customer_keeps_their_turn_and_rings_once(tmp_path, version):
    rows = [row(race, lead=lead / 2000) for lead in range(24)]
    async with Theatre(tmp_path, version, rows, False, "up", systems=["callwheel"]).open() as theatre:
        await theatre.play()
        assert [scene.mishap for scene in theatre.scenes if scene.mishap] == []
        query = "SELECT result, agent FROM calls WHERE flow = ? AND caller = ? AND result IS NOT NULL"
        for scene in theatre.scenes:
            found = await scene.until(
                lambda scene=scene: theatre.lab.history(query, scene.second.name, scene.customer_number), "its record"
            )
            assert found == [("answered", scene.second.agents[0])]
