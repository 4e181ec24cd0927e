"""What the admin's own dialplan sees of a call that changes hands."""

import pytest

from callwheel.lab import transfers
from callwheel.lab.processes import until
from tests.sip.conftest import on_both
from tests.sip.test_sites import SECOND, two_teams

CONNECTED = """
[connected]
exten => s,1,Set(GLOBAL(SEEN)=${CALLWHEEL_AGENT} ${CALLWHEEL_GROUP} ${CALLWHEEL_ID} $[${CALLWHEEL_WAIT} < 99])
 same => n,Return()
"""


@pytest.mark.parametrize("stage", ["ringing", pytest.param("waiting", marks=pytest.mark.thorough)])
async def test_on_connect_knows_a_call_whose_channel_a_transfer_has_replaced(start, stage):
    site = await start("ab", top=two_teams(), dialplan=CONNECTED)
    site.stage.rehearsal.data["flows"]["second"]["on_connect"] = "connected"
    await site.stage.reload()
    await site.do("b does not answer; alice dials; expect alice to talk to a")
    busy = await site.stage.make_busy("b") if stage == "waiting" else None
    talk = site.line("a")
    consultation = transfers.consult(talk, SECOND)
    await until(lambda: consultation.answered or consultation.rings, f"the second call to be {stage}")
    await transfers.complete(talk, consultation)
    if busy:
        await busy.hang_up()
    ring = await until(lambda: (last := site.phones.rings[-1]).agent == "b" and last, "b to ring")
    ring.act("answer")
    seen = await until(lambda: site.stage.console.read("GLOBAL(SEEN)"), "on_connect to run")
    [[call]] = await until(lambda: site.stage.history("SELECT id FROM calls WHERE flow = 'second'"), "its record")
    assert seen == f"b experts {call} 1"


@on_both
async def test_a_callers_feature_keys_reach_the_extensions_of_the_context_that_called(start):
    site = await start("ab", top=two_teams({"dial_options": "T"}))
    await site.do("alice dials; expect alice to talk to a")
    await until(lambda: site.call_of("alice").answered, "the talk")
    await transfers.blind_by_keys(site.call_of("alice"), SECOND)
    await until(lambda: site.phones.lines_of("b"), "b to ring")


@pytest.mark.parametrize("to", ["outside", SECOND])
async def test_a_waiting_caller_who_is_redirected_is_rid_of_the_watchdog(start, to):
    site = await start("ab", top=two_teams())
    await site.do("a is busy; alice dials; expect alice to wait")
    pbx, call = site.stage.console, site.call_of("alice")
    channel = (await transfers.channel_at(pbx, call))["Channel"]
    await transfers.redirect(pbx, call, to)

    async def has_no_timer():
        return float(await pbx.read("TIMEOUT(absolute)", channel)) == 0

    await until(has_no_timer, "the channel's timer to be off")
    assert ((await site.ended("alice"))["result"], call.ended) == ("abandoned", False)
