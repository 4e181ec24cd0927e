"""One customer who has asked two flows for a callback."""

import pytest

from callwheel.lab.processes import until
from tests.sip.test_while_waiting import CALLBACK, CUSTOMER

SITE = {
    "groups": {"one": {"agents": ["a"]}, "two": {"agents": ["b"]}},
    "flows": {
        "sales": {"groups": "one", "callback": CALLBACK},
        "support": {"groups": "two", "callback": CALLBACK},
    },
}


@pytest.fixture
async def site(start):
    """Both requests are pending, that for sales first. Agents a and b are busy."""
    site = await start(top=SITE)
    played = await site.listen()
    await site.do("a is busy; b is busy")
    calls = []
    for flow in ("sales", "support"):
        calls.append(call := await site.stage.place(site.dialled(flow), CUSTOMER))
        call.press("1")
        await until(lambda: played().count("vm-num-i-have") == len(calls), "the prompt")
        call.press("1")
        await until(lambda: len(site.stage.history("SELECT id FROM callbacks")) == len(calls), "the request")
    await until(lambda: all(call.ended for call in calls), "the goodbyes")
    return site


async def waiting(site):
    return [call["flow"] for call in (await site.stage.ask("status"))["waiting"]]


async def until_waiting(site, *flows):
    async def they_wait():
        return sorted(await waiting(site)) == [*flows]

    await until(they_wait, f"the callbacks of {flows} to wait")


def rung(site):
    return [ring.agent for ring in site.phones.rings]


async def customer_answers(site, times):
    await until(lambda: rung(site).count(CUSTOMER) == times and site.line(CUSTOMER).answered, "the customer")


async def test_the_later_request_goes_ahead_and_the_other_waits_for_the_customers_line(site):
    await until_waiting(site, "sales", "support")
    await site.line("b").hang_up()
    await customer_answers(site, 1)
    await site.line("a").hang_up()
    await site.stage.until_state("a", "free")
    assert await waiting(site) == ["sales"]

    # The customer goes on talking, now to somebody whom the router does not follow.
    site.line("b").transfer("103")
    await until(lambda: "c" in rung(site), "the transfer")
    await site.stage.until_state("b", "free")
    await site.stage.restart_router()
    await until_waiting(site, "sales")
    assert rung(site) == ["b", CUSTOMER, "c"]

    await site.line(CUSTOMER).hang_up()
    await customer_answers(site, 2)
    assert rung(site) == ["b", CUSTOMER, "c", "a", CUSTOMER]


async def test_two_agents_who_come_free_together_do_not_both_dial_the_customer(site):
    await until_waiting(site, "sales", "support")
    await site.stage.router.stop()
    for agent in "ab":
        await site.line(agent).hang_up()
    await site.stage.start_router()
    await customer_answers(site, 1)
    assert (rung(site), await waiting(site)) == (["a", CUSTOMER], ["support"])
    await site.line(CUSTOMER).hang_up()
    await customer_answers(site, 2)
    assert rung(site) == ["a", CUSTOMER, "b", CUSTOMER]
