"""An agent is a person, and not an id that can be used again. The same goes for a group."""

import asyncio
import json

import pytest

from callwheel.lab.processes import until
from callwheel.problem import Forbidden, Missing, Problem
from callwheel.store import summing, tables
from engine.claims import OfferId, Origin
from engine.commands import CallRecord, OfferRecord
from engine.events import CallRecovered
from engine.words import Result
from tests.program.command import callwheel
from tests.web.centre import Centre
from tests.web.conftest import PASSWORD

FIRST, SECOND, THIRD = "07700900001", "07700900002", "07700900003"


def site(holder, group="sales", **keys):
    """The id 101 is the `holder`'s, if anybody's."""
    agents = ({"101": {"number": 101, "name": holder} | keys} if holder else {}) | {"102": {"number": 102}}
    return {
        "desks": [201],
        "agents": agents,
        "groups": {group: {"agents": list(agents), "strategy": "in_order"}},
        "flows": {"main": {"groups": [group], "sticky": "30d", "cooldown": "0s"}},
    }


@pytest.fixture
async def centre(tmp_path, request):
    yield (centre := Centre.for_test(tmp_path, request))
    await centre.stop()


async def with_a_past(centre):
    """The agent 101 has a login, a PIN, a call and its caller, and is OFF."""
    await centre.start(site("Leaver"))
    await centre.add_user("leaver", "agent", agent="101", password=PASSWORD)
    await centre.add_user("lead", "supervisor", ["sales"], agent="101")
    await centre.do("set_pin", agent="101", pin="4321")
    call = centre.call(FIRST).talk()
    await centre.do("switch", agent="101", on=False, group="sales")
    await centre.do("switch", agent="101", on=False, reason="long illness")
    return call


async def answered(centre, by=None):
    return {row["agent"]: (row["name"], row["answered"]) for row in await centre.rows("report_agents", by)}


async def command(centre, *words):
    done = await asyncio.to_thread(callwheel, *words, "-c", centre.file)
    assert done.returncode == 0, done.stderr
    return done.stdout


async def by_reloads(centre):
    return await centre.reload(site(None)) + await centre.reload(site("Hire"))


async def by_settings(centre):
    version = (await centre.do("read_entries", part="agents"))["version"]
    notes = (await centre.do("delete", part="agents", name="101", version=version))["notes"]
    notes += (await centre.edit(None, "agents", "101", number=101, name="Hire"))["notes"]
    await centre.edit(None, "groups", "sales", agents=["101", "102"])
    centre.plug_in()
    return " ".join(notes)


async def while_stopped(centre):
    """It is the same for a standby that takes over with another file."""
    await centre.restart(site(None))
    await centre.restart(site("Hire"))
    return " ".join(row["what"] for row in await centre.rows("list_audit") if row["action"] == "start")


async def by_an_import_that_no_router_saw(centre):
    await centre.stop()
    centre.write(site(None))
    (sheet := centre.file.with_name("staff.csv")).write_text("id,name,number,groups\n101,Hire,101,sales\n")
    said = await command(centre, "agents", "import", sheet)
    await centre.start()
    await centre.edit(None, "groups", "sales", agents=["101", "102"])
    return said + " ".join(row["what"] for row in await centre.rows("list_audit") if row["action"] == "start")


async def by_an_import_before_any_reload(centre):
    """As the command does it with a running router."""
    centre.write(site("Hire"))
    notes = (await centre.do("imported", sheet="staff.csv", changed=["add 101"], added=["101"]))["notes"]
    return " ".join(notes) + await centre.reload(site("Hire"))


ROUTES = by_reloads, by_settings, while_stopped, by_an_import_that_no_router_saw, by_an_import_before_any_reload


@pytest.mark.parametrize("replace", ROUTES)
async def test_a_new_hire_has_nothing_of_the_leaver_who_can_be_restored_whole(centre, replace):
    old_call = await with_a_past(centre)
    said = await replace(centre)
    assert await centre.status("leaver") == 401
    assert "101 is a new person" in said
    assert "The supervisor account lead remains" in said
    await centre.add_user("hire", "agent", agent="101")
    new_call = centre.call(SECOND)
    assert new_call.rings == "101"
    new_call.talk()

    for _ in ("as it is", "after a restart"):
        assert (await centre.status("leaver"), (await centre.log_in("leaver")).status) == (401, 403)
        assert (await centre.do("me", "lead"))["agent"] is None
        hire = await centre.do("get_agent", agent="101")
        assert (hire["on"], hire["reason"], hire["off_in"]) == (True, "", [])
        assert not await centre.parts.pins.check("101", "4321")
        assert centre.parts.floor.agents["101"].tally.calls == 1
        assert [row["caller"][-3:] for row in await centre.rows("list_sticky")] == ["002"]
        assert "talked to this caller last" not in str(await centre.do("foretell", number="main", caller=FIRST))
        assert [row["id"] for row in await centre.rows("list_calls", "hire")] == [new_call.id]
        assert await answered(centre, "hire") == {"101": ("Hire", 1)}
        for reader in (None, "lead"):
            assert await answered(centre, reader) == {"101": ("Hire", 1), "102": ("", 0), "101~1": ("Leaver", 1)}
        [row] = await centre.rows("list_calls", agent="101~1")
        assert (row["id"], row["agent"], row["agent_name"]) == (old_call.id, "101~1", "Leaver")
        assert "It rang 101~1 (Leaver) of sales" in await centre.story(old_call)
        assert "Hire" not in await centre.story(old_call)
        account = await centre.do("why_agent", "hire", agent="101")
        assert [ring["call"] for ring in account["rings"]] == [new_call.id]
        assert "illness" not in str(account)
        assert "illness" in str(await centre.do("why_agent", "lead", agent="101~1"))
        await centre.restart()

    await centre.do("restore_agent", agent="101")
    for _ in ("as it is", "after a restart"):
        assert [await centre.status(user) for user in ("leaver", "hire")] == [200, 401]
        assert (await centre.do("me", "lead"))["agent"] == "101"
        back = await centre.do("get_agent", agent="101")
        assert (back["name"], back["reason"], back["off_in"]) == ("Leaver", "long illness", ["sales"])
        assert await centre.parts.pins.check("101", "4321")
        assert [row["caller"][-3:] for row in await centre.rows("list_sticky")] == ["001"]
        assert [row["id"] for row in await centre.rows("list_calls", "leaver")] == [old_call.id]
        assert await answered(centre) == {"101": ("Leaver", 1), "102": ("", 0), "101~2": ("Hire", 1)}
        await centre.restart()
    with pytest.raises(Problem, match=r"restored already.*101~2 \(Hire\)"):
        await centre.do("restore_agent", agent="101")


async def test_removal_ends_an_open_page_and_a_restore_puts_the_entry_back(centre):
    await with_a_past(centre)
    before = json.loads(centre.file.read_text())
    async with centre.stream("leaver") as (heard, reading):
        await until(lambda: heard, "the stream to begin")
        said = await centre.reload(site(None))
        await asyncio.wait_for(reading, 15)
    assert "callwheel agent restore 101" in said
    assert (await answered(centre))["101"] == ("Leaver", 1)
    assert [user["name"] for user in await centre.do("list_users") if user["suspended"]] == ["leaver"]
    with pytest.raises(Problem, match="suspended login"):
        await centre.do("add_token", user="leaver")
    await centre.do("restore_agent", agent="101")
    assert list(centre.parts.site.plan.groups["sales"].agents) == before["groups"]["sales"]["agents"]
    assert (await centre.do("get_agent", "leaver", agent="101"))["reason"] == "long illness"
    with pytest.raises(Missing, match="none to restore"):
        await centre.do("restore_agent", agent="102")


async def test_after_a_bad_edit_the_calls_taken_before_the_restore_are_the_same_persons(centre):
    await with_a_past(centre)
    await centre.reload(site(None))
    await centre.reload(site("Leaver"))
    centre.call(SECOND).talk()
    await centre.do("restore_agent", agent="101")
    assert await answered(centre, "leaver") == {"101": ("Leaver", 2)}
    assert len(await centre.rows("list_sticky")) == 2


async def test_a_leavers_login_that_is_given_to_the_new_hire_loses_its_password_and_tokens(centre):
    await with_a_past(centre)
    await by_reloads(centre)
    again = {"name": "leaver", "role": None, "groups": [], "agent": "101"}
    with pytest.raises(Problem, match="new --password"):
        await centre.do("set_user", **again, password=None)
    await centre.do("set_user", **again, password="a new one, for the hire")
    assert await centre.status("leaver") == 401
    assert (await centre.log_in("leaver", "a new one, for the hire")).status == 200


async def test_a_talk_that_outlasts_its_agent_stays_theirs(centre):
    await centre.start(site("Leaver", wrapup="1h"))
    call = centre.call(FIRST, name="Private").answer()
    await centre.reload(site(None))
    await centre.reload(site("Hire", wrapup="1h"))
    await centre.add_user("hire", "agent", agent="101")
    shown = await centre.do("get_agent", "hire", agent="101")
    assert (shown["callers"], shown["calls"]) == ([], [])
    call.hang_up()
    assert "Private" not in str(await centre.past_events("hire"))
    assert await centre.rows("list_sticky") == []
    assert (await centre.do("get_agent", agent="101"))["state"] == "free"
    assert centre.parts.floor.agents["101"].tally.calls == 0
    assert await answered(centre) == {"101": ("Hire", 0), "102": ("", 0), "101~1": ("Leaver", 1)}
    await centre.do("restore_agent", agent="101")
    assert [row["agent"] for row in await centre.rows("list_sticky")] == ["101"]


async def test_a_new_hire_is_not_at_the_leavers_desk(centre):
    await centre.start(site("Leaver", hotdesk=True))
    await centre.do("login", agent="101", desk="201")
    await centre.restart(site(None))
    await centre.restart(site("Hire", hotdesk=True))
    await centre.restart()
    assert (await centre.do("get_agent", agent="101"))["desk"] is None


async def test_summed_hours_and_rows_that_are_written_late_go_by_their_time(centre, store):
    await centre.start(site("Leaver"))
    centre.call(FIRST).talk()
    await by_reloads(centre)
    centre.call(SECOND).talk()
    long_ago = centre.parts.now() - 3 * 3600
    late = CallRecord("late", Origin("main"), "main", "sales", long_ago, agent="101", answered_at=long_ago + 1)
    centre.parts.store.keep(late._replace(ended_at=long_ago + 9, result=Result.ANSWERED))
    await centre.parts.store.flush()
    while await centre.parts.store.change(summing.sum_an_hour, centre.parts.floor.hour + 3600):
        pass
    assert [row["agent"] for row in await centre.rows("list_calls")] == ["101", "101~1", "101~1"]
    report = await centre.rows("report_agents", since="1d")
    assert {row["agent"]: row["answered"] for row in report} == {"101": 1, "102": 0, "101~1": 1}
    assert (await centre.do("report_calls", since="1d"))["total"]["answered"] == 3
    await centre.stop()
    assert "101~1" in await command(centre, "calls")


async def test_a_group_that_is_made_again_is_a_new_group(centre):
    await centre.start(site("Stays"))
    await centre.add_user("lead", "supervisor", ["sales"])
    await centre.add_user("wall", "wallboard", ["sales"])
    old_call = centre.call(FIRST).talk()
    await centre.do("switch", agent="101", on=False, group="sales")
    said = await centre.reload(site("Stays", "between")) + await centre.reload(site("Stays"))
    await centre.add_user("other", "supervisor", ["sales"])
    new_call = centre.call(THIRD)
    assert new_call.rings == "101"
    new_call.talk()
    await centre.restart()
    assert [await centre.do("list_agents", user) for user in ("lead", "wall")] == [[], []]
    listed = {user["name"]: user["groups"] for user in await centre.do("list_users")}
    assert listed["wall"] == ["sales~1"]  # With no group, it would look like a wallboard of the whole site.
    assert "add it to the file again, reload, and run `callwheel group restore sales`" in said
    assert "sales is a new group" in said
    with pytest.raises(Forbidden):
        await centre.do("switch", "lead", agent="101", on=False)
    for user, call in (("lead", old_call), ("other", new_call)):
        assert [row["id"] for row in await centre.rows("list_calls", user)] == [call.id]
        assert (await centre.do("report_calls", user))["total"]["offered"] == 1
    await centre.parts.today.refresh()  # The board does not wait long for its figures.
    assert (await centre.do("board", "other"))["total"]["offered"] == 1
    assert [row["key"] for row in await centre.rows("report_calls", by="group")] == ["sales", "sales~1"]
    await centre.do("restore_group", group="sales")
    assert [len(await centre.do("list_agents", user)) for user in ("lead", "wall", "other")] == [2, 2, 0]
    assert (await centre.do("get_agent", agent="101"))["off_in"] == ["sales"]


@pytest.mark.parametrize("has_left", [False, True])
async def test_a_store_from_before_tenures_keeps_what_its_agents_have(centre, has_left):
    """The migration leaves the table empty. An agent who had left by then is suspended at the first start."""
    await with_a_past(centre)
    await centre.parts.store.change(lambda connection: connection.execute(tables.tenures.delete()))
    await centre.restart(site(None if has_left else "Leaver"))
    if has_left:
        assert await centre.status("leaver") == 401
        assert "101 is a new person" in await centre.reload(site("Leaver"))
        await centre.do("restore_agent", agent="101")
    assert (await centre.do("get_agent", "leaver", agent="101"))["reason"] == "long illness"
    assert await centre.parts.pins.check("101", "4321")
    assert await answered(centre, "leaver") == {"101": ("Leaver", 1)}
    assert len(await centre.rows("list_sticky", "lead")) == 1


async def test_an_import_puts_edits_by_hand_in_use_only_when_asked_to(alone):
    text = "listen: {agi: AGI, http: HTTP}\npbx: {main: {ami: AMI, secret: never-shown}}\n"
    router = await alone(text + "".join(f"{key}: {json.dumps(value)}\n" for key, value in site("Leaver").items()))
    router.file.write_text(edited := router.file.read_text().replace('"30d"', '"20d"'))
    (sheet := router.file.with_name("staff.csv")).write_text("id,name\n101,Renamed\n")
    refused = await asyncio.to_thread(callwheel, "agents", "import", sheet, "-c", router.file)
    assert (refused.returncode, router.file.read_text()) == (1, edited)
    assert "flows.main.sticky goes from 30d to 20d" in refused.stderr
    assert "20d" not in await command(router, "audit")
    for option in ("--dry-run", "--with-hand-edits"):
        said = await command(router, "agents", "import", sheet, option)
        assert "change 101: name Renamed (was Leaver)" in said
        assert "flows.main.sticky goes from 30d to 20d" in said
    assert "If this is another person" in said
    assert "flows.main.sticky goes from 30d to 20d." in await command(router, "audit")


@pytest.mark.parametrize("length", [0.001, None])
async def test_a_leavers_talk_that_is_recovered_after_an_outage_stays_theirs(centre, length):
    await centre.start(site("Leaver"))
    began = centre.parts.now()
    await by_reloads(centre)
    centre.call(SECOND).talk()
    call = CallRecord("recovered", Origin("main", "+447700900001"), "main", "sales", began, first_position=1)
    talk = OfferRecord(OfferId("recovered", 1, "101"), "sales", began, (), began, length and began + length)
    centre.parts.router.tell(CallRecovered(record=call, offers=[talk], past=None, is_over=True))
    assert await answered(centre) == {"101": ("Hire", 1), "102": ("", 0), "101~1": ("Leaver", 1)}
    assert [row["caller"][-3:] for row in await centre.rows("list_sticky")] == ["002"]
    assert centre.parts.floor.agents["101"].tally.calls == 1
