"""The operations that succeed only at the right moment. Their successes, too, must leave the other team alone."""

from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from asterisk_conf.claim import write_ticket
from callwheel.operations import OPERATIONS
from callwheel.store.records import CallbackRecord
from engine.claims import Ticket
from engine.words import Rest, Stage
from tests.web.centre import Centre
from tests.web.test_teams import (
    NEED_A_MOMENT,
    OUR_CALLER,
    SITE,
    THEIRS,
    a_busy_day,
    arguments_for,
    outcome_of,
    values_by_argument,
    what_is_theirs,
)

USERS = {"lead": "supervisor", "roamer": "agent"}


@pytest.fixture
async def centre(tmp_path, request):
    """There is a free desk, the supervisor has a phone, and one of our callers waits for a callback."""
    centre = Centre.for_test(tmp_path, request)
    agents = SITE["agents"] | {"lead": {"number": 104}, "roamer": SITE["agents"]["roamer"] | {"wrapup": "10m"}}
    await centre.start(SITE | {"desks": [201, 202], "agents": agents})
    await centre.add_user("lead", "supervisor", ["ours"], agent="lead")
    await centre.add_user("roamer", "agent")
    await centre.do("switch", agent="either", on=False)
    now = centre.parts.now()
    ticket = write_ticket(Ticket("shared", "ours", now, Stage.ADMITTED, True, (), 1))
    await centre.parts.store.commit(CallbackRecord("ourback", "shared", "shared", "+447700900107", ticket, now, now))
    yield centre
    await centre.stop()


def a_pbx():
    """A mock of an AMI session. The channel of a talk has the names of its agent and its call."""
    legs = SimpleNamespace(talking_on=lambda offer: f"PJSIP/{offer.agent}-{offer.call}")
    stand_ins = AsyncMock(progress=AsyncMock(return_value=""))
    return SimpleNamespace(legs=legs, link=AsyncMock(), stand_ins=stand_ins)


async def put_in_wrapup(centre):
    if centre.parts.floor.agents["roamer"].rest is not Rest.WRAPUP:
        await centre.do("login", agent="roamer", desk="202")
        centre.plug_in()
        centre.call(OUR_CALLER, "main").talk()


async def test_each_role_succeeds_and_neither_sees_nor_changes_what_is_the_other_teams(centre, monkeypatch):
    calls = await a_busy_day(centre)
    calls[-1].give_up()  # Our waiting caller would ring the roamer as soon as they have a desk.
    values = values_by_argument(calls)
    values |= {"desk": ["201", "202"], "callback": ["zzback", "ourback"], "extend": ["1s"], "pbx": ["main"]}
    before, pbx = what_is_theirs(centre), a_pbx()
    for name in NEED_A_MOMENT:
        operation = OPERATIONS[name]
        for user in (user for user, role in USERS.items() if role in operation.roles):
            succeeded = []
            for given in arguments_for(operation, values):
                with monkeypatch.context() as patch:
                    if name in ("listen", "supervise", "cancel_callback"):
                        patch.setattr(centre.parts.exchange, "session", lambda _: pbx)
                    if name == "wrapup":
                        await put_in_wrapup(centre)
                    is_answer, said = await outcome_of(centre, user, name, given)
                succeeded += [given] * is_answer
                repeated = set() if is_answer else set(THEIRS.findall(str(given)))
                assert set(THEIRS.findall(said)) <= repeated, (name, user, given)
                assert what_is_theirs(centre) == before, (name, user, given)
            assert succeeded, (name, user)
            assert not THEIRS.search(str(succeeded)), (name, user)
    pbx.stand_ins.withdraw.assert_called_once_with("ourback")
    assert pbx.link.ask.called
    assert not THEIRS.search(str(pbx.link.ask.call_args_list))
