"""What the audit trail says, and whose address it and the login limits go by."""

import re

import pytest

from callwheel.problem import Problem
from tests.web.centre import Centre
from tests.web.conftest import PASSWORD

SITE = {
    "desks": [201],
    "schedules": {"office": {"weekly": {"mon-sun": "00:00-24:00"}}},
    "agents": {"a": {"number": 101, "wrapup": "5s"}, "b": {"number": 102, "hotdesk": True}},
    "groups": {"team": {"agents": ["a", "b"]}},
    "flows": {"main": {"groups": ["team"], "sticky": "1d", "hours": "office"}},
}
CALLER = "07700900123"


@pytest.fixture
async def centre(tmp_path):
    centre = Centre(tmp_path, tmp_path / "store.db")
    await centre.start(SITE)
    await centre.add_user("lead", "supervisor", ["team"], password=PASSWORD)
    yield centre
    await centre.stop()


async def latest(centre, *columns):
    row = (await centre.rows("list_audit"))[0]
    return tuple(row[column] for column in columns) if columns else row["what"]


async def test_each_change_is_told_in_words_with_its_old_and_new_value(centre):
    user = {"name": "lead", "groups": [], "agent": None, "password": None}
    for operation, arguments, words in (
        ("switch", {"agent": "a", "on": False, "reason": "lunch"}, "a goes from ON to OFF (lunch)."),
        ("switch", {"agent": "a", "on": True}, "a goes from OFF (lunch) to ON."),
        ("switch", {"agent": "a", "on": False, "group": "team"}, "In team, a goes from ON to OFF."),
        ("login", {"agent": "b", "desk": "201"}, "The desk of b goes from none to 201."),
        ("login", {"agent": "b", "desk": None}, "The desk of b goes from 201 to none."),
        ("set_pin", {"agent": "b", "pin": "4321"}, "b has a new PIN."),
        (
            "override",
            {"schedule": "office", "is_open": False, "lasting": "2h"},
            "The schedule office goes from its usual hours to held closed for 2h.",
        ),
        (
            "stick",
            {"flow": "main", "caller": CALLER, "agent": "a"},
            "The caller's sticky agent in main goes from nobody to a.",
        ),
        ("unstick", {"caller": CALLER}, "The caller's sticky agent in main goes from a to nobody."),
        ("set_user", user | {"role": "wallboard"}, "The role of lead goes from supervisor to wallboard."),
    ):
        await centre.do(operation, **arguments)
        assert await latest(centre) == words
    await centre.edit(None, "agents", "a", wrapup="9s")
    assert await latest(centre) == "agents.a.wrapup goes from 5s to 9s."
    await centre.edit(None, "agents", "a", wrapup=None)
    assert await latest(centre) == "agents.a.wrapup is removed, and was 9s."


async def test_a_reload_is_told_without_secrets_or_callers(centre):
    flow = SITE["flows"]["main"] | {"priority_callers": {CALLER: 5}}
    await centre.reload(SITE | {"flows": {"main": flow, "more": flow}, "pbx": {"main": {"secret": "a-new-secret"}}})
    words = await latest(centre)
    assert "flows.main.priority_callers is added" in words
    assert "flows.more is added" in words
    assert "pbx.main.secret is changed" in words
    assert not re.search("900123|a-new-secret|never-shown", words)


async def test_an_edit_made_while_the_router_was_stopped_is_told_once(centre):
    await centre.edit(None, "flows", "main", sticky="2d")
    await centre.restart(SITE | {"flows": {"main": SITE["flows"]["main"] | {"sticky": "3d"}}})
    await centre.restart()
    starts = [row["what"] for row in await centre.rows("list_audit") if row["action"] == "start"]
    assert starts == ["flows.main.sticky goes from 2d to 3d."]


async def test_a_refused_change_is_not_in_the_trail(centre):
    before = await centre.rows("list_audit")
    with pytest.raises(Problem):
        await centre.do("switch", agent="nobody", on=False)
    assert await centre.rows("list_audit") == before


async def test_logins_failed_logins_and_logouts(centre):
    await centre.do("set_pin", agent="b", pin="4321")
    assert not await centre.parts.pins.check("b", "1234")
    assert await latest(centre, "source", "what") == ("phone", "A login as b is refused: wrong PIN.")
    await centre.log_in("Lead", "a wrong guess")
    assert await latest(centre, "who", "source", "action") == ("lead", "127.0.0.1", "login_failed")
    await centre.log_in(PASSWORD, "lead")
    assert await latest(centre, "who", "what") == ("", "A login is refused: unknown name.")
    [cookie] = (await centre.log_in("lead")).cookies.values()
    await centre.http.post("/logout", headers={"Authorization": f"Bearer {cookie.value}"})
    trail = await centre.rows("list_audit")
    assert [row["what"] for row in trail[:2]] == ["lead logs out.", "lead logs in."]
    assert not re.search(f"{PASSWORD}|wrong guess", str(trail))


async def test_a_new_password_lifts_the_lockout_of_that_user_alone(centre):
    await centre.add_user("other", "admin", password=PASSWORD)
    for name in ("lead", "other"):
        assert [(await centre.log_in(name, "a wrong guess")).status for _ in range(6)] == [401] * 5 + [429]
    await centre.do("set_user", name="lead", role=None, groups=[], agent=None, password=PASSWORD)
    assert [(await centre.log_in(name)).status for name in ("lead", "other")] == [200, 429]


async def test_only_a_named_proxy_is_believed_about_the_clients_address(centre):
    async def address_of(forwarded):
        await centre.log_in("lead", headers={"X-Forwarded-For": forwarded})
        return (await latest(centre, "source"))[0]

    assert await address_of("192.0.2.7") == "127.0.0.1"
    await centre.reload(SITE | {"listen": {"proxies": ["127.0.0.1", "198.51.100.0/24"]}})
    assert await address_of("192.0.2.7") == "192.0.2.7"
    assert await address_of("203.0.113.9, 192.0.2.7:4711, 198.51.100.1") == "192.0.2.7"
    assert await address_of("[2001:db8::7]:4711") == "2001:db8::7"
    assert await address_of("=not an address") == "127.0.0.1"
    guesser = {"X-Forwarded-For": "192.0.2.66"}
    assert [(await centre.log_in("lead", "a wrong guess", guesser)).status for _ in range(6)][-1] == 429
    assert (await centre.log_in("lead", headers={"X-Forwarded-For": "192.0.2.7"})).status == 200
