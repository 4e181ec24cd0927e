"""`ring_all` and the fallback on two PBXs. Agent a's phone is registered on the first, and b's on the second."""

from itertools import repeat

import pytest

from callwheel.lab.processes import until
from tests.sip.conftest import NUMBER, on_both
from tests.sip.test_cluster import cluster  # noqa: F401
from tests.sip.test_fallback_rings import dial_at_once, rings_of, until_looked, until_served


def without_pbx_keys(**group):
    async def prepare(lab, _stack):
        lab.rehearsal.data["groups"]["team"] |= group
        lab.adjust = lambda _, data: data | {"agents": lab.rehearsal.data["agents"]}
        lab.write_site()

    return prepare


async def stop_routers(site):
    await site.stage.standby.stop()
    await site.stage.router.stop()


@on_both
async def test_ring_all_and_the_fallback_ring_a_phone_that_is_only_on_the_other_pbx(cluster):  # noqa: F811
    site = await cluster("ab", without_pbx_keys(strategy="ring_all"))
    site.phones.entrances = repeat("lab")
    await site.do("a and b do not answer; alice dials")
    await until(lambda: rings_of(site) == {"a": 1, "b": 1}, "both phones to ring")
    await site.do("b answers; expect alice to talk to b; expect b to be talking; alice hangs up")
    assert sorted(await site.outcomes("alice")) == [("a", "cancelled"), ("b", "talked")]

    await stop_routers(site)
    site.set_habit("ab")
    calls = dial_at_once(site, 3)
    await until_served(site, calls, 2)
    await until_looked(site, next(call for call in calls if not call.rings), times=1)
    assert rings_of(site) == {"a": 2, "b": 2}

    await site.stage.start_router()
    await site.stage.until_state("b", "talking")
    site.line("b").drop()
    await until_served(site, calls, 3)
    assert rings_of(site) == {"a": 2, "b": 3}


@on_both
@pytest.mark.parametrize(
    "prepare", [None, pytest.param(without_pbx_keys(), marks=pytest.mark.thorough)], ids=["pbx keys", "no pbx keys"]
)
async def test_the_fallbacks_of_two_pbxs_give_one_agent_one_ring(cluster, prepare):  # noqa: F811
    site = await cluster("ab", prepare, cooldown="0", waiting=100)
    await stop_routers(site)
    calls = dial_at_once(site, 20)
    for turn in range(1, 4):
        await until_served(site, calls, 2 * turn)
        await until_looked(site, next(call for call in calls if not call.rings and call.pbx == "lab"), times=2)
        assert rings_of(site) == {"a": turn, "b": turn}
        for ring in list(site.phones.rings):
            ring.drop()


@pytest.mark.thorough
@on_both
async def test_the_fallback_tries_each_trunk_for_a_desk_and_spares_whoever_is_busy_there(cluster):  # noqa: F811
    def with_a_wrong_turn(_router, data):
        """The other PBX has no number that begins with 9, so the first of these two fails."""
        data["pbx"]["lab"]["trunks"] = {"second": "PJSIP/9{number}@peer&PJSIP/{number}@peer"}
        return data

    async def prepare(lab, _stack):
        lab.adjust = with_a_wrong_turn
        lab.write_site()

    desks = {"desks": ["201", "202"], "agents": {"a": {"number": 101, "hotdesk": True}}}
    site = await cluster("a", prepare, top=desks, waiting=0)
    site.phones.entrances = iter(["second", "lab", "lab"])
    await site.stage.log_in("a", "202")
    await stop_routers(site)
    first = await site.stage.place(NUMBER, "07700900001")
    await until(lambda: first.answered, "the desk to answer a caller of its own PBX")
    second = await site.stage.place(NUMBER, "07700900002")
    assert (second.result, rings_of(site)) == ("unavailable", {"a": 1})

    await first.hang_up()

    async def idle():
        return await site.stage.consoles["second"].read("DEVICE_STATE(PJSIP/202)") == "NOT_INUSE"

    await until(idle, "the desk to be free")
    third = await site.stage.place(NUMBER, "07700900003")
    await until(lambda: third.answered and site.talk_of(third), "the desk to answer a caller of the other PBX")
