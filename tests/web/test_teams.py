"""Two teams share a flow. Neither sees nor changes what is the other's.

All that is the other team's has `zz` in its name, and their callers' numbers end in 9xx.
"""

import json
import re
from itertools import product
from pprint import pformat

import pytest

from asterisk_conf.claim import write_ticket
from callwheel.lab.processes import until
from callwheel.operations import OPERATIONS
from callwheel.problem import Conflict, Forbidden, Problem
from callwheel.store.records import CallbackRecord
from engine.claims import OfferId, Origin, Ticket
from engine.commands import CallRecord, OfferRecord
from engine.words import Outcome, Result, Stage
from tests.web.centre import Centre

ALWAYS = {"weekly": {"mon-sun": "00:00-24:00"}}
STICKY = {"sticky": "30d", "sticky_pool": "all", "cooldown": "0s"}
SITE = {
    "desks": [201],
    "schedules": {"office": ALWAYS, "zzhours": ALWAYS},
    "agents": {
        "a": {"number": 101, "skills": {"french": 1}},
        "roamer": {"number": 102, "hotdesk": True},
        "either": {"number": 103},
        "zzone": {"number": 901, "name": "Zz desk one", "skills": {"zzskill": 1}},
        "zztwo": {"number": 902, "name": "Zz desk two"},
        "zzroamer": {"number": 903, "hotdesk": True},
    },
    "groups": {
        "ours": {"agents": ["a", "roamer", "either"]},
        "zzteam": {"agents": ["zzone", "zztwo", "zzroamer", "either"], "hours": "zzhours", "strategy": "in_order"},
    },
    "flows": {
        "main": {"groups": ["ours"], "hours": "office"} | STICKY,
        "shared": {"groups": ["ours", "zzteam"], "sticky_wait": "1h"} | STICKY,
        "backwards": {"groups": ["zzteam", "ours"], "cooldown": "0s"},
        "zzflow": {"groups": ["zzteam"], "cooldown": "0s"},
        "zzfrench": {"groups": ["zzteam"], "skills": {"french": 1}},
    },
}
THEIRS = re.compile(r"zz\w*|77009009\d\d", re.IGNORECASE)
USERS = {"lead": ("supervisor", ["ours"]), "a": ("agent", []), "wall": ("wallboard", ["ours"])}
OUR_CALLER, THEIR_CALLER = "07700900101", "07700900901"
NEED_A_MOMENT = "listen", "supervise", "login", "wrapup", "cancel_callback"
"""These succeed only at the right moment, which test_teams_successes.py sets up."""


@pytest.fixture
async def centre(tmp_path, request):
    centre = Centre.for_test(tmp_path, request)
    await centre.start(SITE)
    for name, (role, groups) in USERS.items():
        await centre.add_user(name, role, groups)
    await centre.do("switch", agent="either", on=False)
    yield centre
    await centre.stop()


async def a_busy_day(centre):
    """Every kind of thing that a team can have. Returns the calls."""
    now = centre.parts.now()
    ticket = write_ticket(Ticket("shared", "zzteam", now, Stage.ADMITTED, True, (), 1))
    await centre.parts.store.commit(CallbackRecord("zzback", "shared", "shared", "+447700900907", ticket, now, now))
    for group in ("zzteam", None):  # Yesterday, for the previews. The plain hunt knows no group.
        at, origin = now - 86400, Origin("shared", "+447700900908")
        talk = {"answered_at": at + 1, "ended_at": at + 9}
        await centre.parts.store.commit(
            CallRecord(f"zzold{group}", origin, "shared", group, at, agent="zzone", result=Result.ANSWERED, **talk),
            OfferRecord(OfferId(f"zzold{group}", 1, "zzone"), group, at, (), outcome=Outcome.TALKED, **talk),
        )
    await centre.restart()
    calls = [centre.call(THEIR_CALLER, "zzflow", "Zzcaller").talk(), centre.call(OUR_CALLER, "main").talk()]
    for caller, flow in (("07700900102", "shared"), ("07700900103", "backwards")):  # One team misses each.
        calls.append(centre.call(caller, flow).refuse().refuse().talk())
        await until(lambda: not any(agent.rest for agent in centre.parts.floor.agents.values()), "the cool-downs")
    for caller in (THEIR_CALLER, "07700900555"):
        await centre.do("stick", flow="shared", caller=caller, agent="zzone")
    await centre.do("override", schedule="zzhours", is_open=False)
    calls.append(centre.call("07700900104", "backwards").talk())  # Its reason says that their group is closed.
    await centre.do("override", schedule="zzhours", is_open=True)
    calls += [centre.call(f"0770090090{digit}", "zzflow", "Zzcaller").answer() for digit in "23"]
    await centre.do("switch", agent="either", on=True)
    calls += [centre.call("07700900904", "zzflow", "Zzcaller").answer(), centre.call("07700900105", "main").answer()]
    await centre.do("switch", agent="either", on=False, group="zzteam")
    await centre.do("switch", agent="zzroamer", on=False, reason="zzreason")
    await centre.do("login", agent="zzroamer", desk="201")
    calls += [
        centre.call("07700900905", "zzflow", "Zzcaller").give_up(),
        centre.call("07700900906", "zzflow", "Zzcaller"),
        centre.call("07700900555", "shared"),  # It is in no group yet, and waits for its sticky agent.
        centre.call("07700900106", "main"),
    ]
    return calls


def values_by_argument(calls):
    """Ours, theirs and nobody's. An argument that is not here is tried with every name."""
    values = {
        "agent": ["a", "either", "roamer", "zzone", "zzroamer", "nobody"],
        "group": ["ours", "zzteam", "nobody"],
        "flow": [*SITE["flows"], "nobody"],
        "schedule": ["office", "zzhours", "nobody"],
        "caller": [OUR_CALLER, THEIR_CALLER],
        "call": [*(call.id for call in calls), THEIR_CALLER, "zzoldNone", "nobody"],
        "callback": ["zzback"],
        "desk": ["201", None],
        "part": ["agents", "groups", "flows"],
        "name": ["a", "ours", "main", "shared", "zzone", "zzteam", "zzflow"],
        "changes": [
            *({"agents": ["a", "either", name]} for name in ("roamer", "zzone", "z")),
            *({"hours": name} for name in ("zzhours", "z")),
            *({"groups": [name]} for name in ("zzteam", "z")),
            *({"skills": skills} for skills in ({"z": 1}, None)),
            {"ring": "9s"},
        ],
        "by": ["flow", "number", "group", "hour"],
        "reason": ["lunch"],
        "mode": ["listen"],
        "since": ["2d"],
        "until": ["today"],
        "version": ["the latest"],
    }
    return values | {"number": values["flow"]}


def arguments_for(operation, values):
    """Every mix of what is required, alone and with each optional argument in turn."""
    anything = [*values["agent"], *values["group"], *values["flow"], *values["call"][:3], "1s", 1]
    fields = operation.arguments.model_fields

    def choices(name):
        return [True, False] if "bool" in str(fields[name].annotation) else values.get(name, anything)

    required = [name for name in fields if fields[name].is_required()]
    for mix in product(*map(choices, required)):
        given = dict(zip(required, mix, strict=True))
        yield given
        yield from (given | {name: value} for name in fields if name not in required for value in choices(name))


def what_is_theirs(centre):
    floor, site = centre.parts.floor, centre.parts.site
    theirs = [name for name in site.plan.agents if THEIRS.match(name)]
    return {
        "file": [line for line in centre.file.read_text().splitlines() if THEIRS.search(line)],
        "plan": [site.plan.groups["zzteam"], *(site.plan.flows[name] for name in SITE["flows"] if name != "main")],
        "agents": [
            (site.plan.agents[name], floor.off.get(name), floor.logins.get(name), len(floor.agents[name].offers))
            for name in theirs
        ],
        "off in their group": [name for name, groups in floor.away.items() if "zzteam" in groups],
        "sticky": floor.memory.pairs(None, f"+44{THEIR_CALLER[1:]}"),
        "callers": [
            (call.id, call.flow.plan.id, call.priority, call.state)
            for call in floor.calls.values()
            if THEIRS.search(call.origin.identity) or call.awaits
        ],
        "callbacks": [one for one in centre.parts.callbacks.pending if THEIRS.search(one.id)],
        "hours": floor.overrides.get("zzhours"),
    }


async def outcome_of(centre, user, name, given):
    if given.get("version"):
        given = given | {"version": (await centre.do("read_entries", part=given["part"]))["version"]}
    try:
        return True, json.dumps(await centre.do(name, user, **given))
    except Problem as problem:
        return False, str(problem)


async def test_no_operation_shows_or_changes_what_is_the_other_teams(centre):
    values = values_by_argument(await a_busy_day(centre))
    before, faults, answered = what_is_theirs(centre), {}, set()
    assert all(before.values())
    for name, operation in sorted(OPERATIONS.items(), key=lambda pair: pair[1].method != "GET"):
        for user, (role, _) in USERS.items():
            for given in arguments_for(operation, values) if role in operation.roles else [{}]:
                is_answer, said = await outcome_of(centre, user, name, given)
                answered |= {name} if is_answer else set()
                repeated = set() if is_answer else set(THEIRS.findall(str(given)))  # A refusal may quote the question.
                if leaked := set(THEIRS.findall(said)) - repeated:
                    faults.setdefault(f"{name} shows", (user, given, leaked))
                if before != (before := what_is_theirs(centre)):
                    faults.setdefault(f"{name} changes", (user, given))
    for user in USERS:
        heard = await centre.past_events(user, "board=true" * (user != "a"))
        assert len(heard) > 5
        if leaked := [event for event in heard if THEIRS.search(json.dumps(event))]:
            faults[f"the stream shows {user}"] = leaked[0]
    assert not faults, pformat(faults)
    # The questions were good ones: every other operation was answered.
    open_to_them = {name for name, operation in OPERATIONS.items() if len(operation.roles) > 1}
    assert open_to_them - answered <= set(NEED_A_MOMENT)
    changes = await centre.rows("list_audit", limit=1000)
    assert [row["action"] for row in changes if not row["what"]] == []


async def test_a_supervisor_cannot_overwrite_the_other_teams_sticky_pair(centre):
    await centre.do("stick", flow="shared", caller=THEIR_CALLER, agent="zzone")
    for flow in ("shared", "main"):  # The second shares only the pool.
        with pytest.raises(Forbidden, match="another team"):
            await centre.do("stick", "lead", flow=flow, caller=THEIR_CALLER, agent="a")
    await centre.do("stick", "lead", flow="shared", caller=OUR_CALLER, agent="a")
    await centre.do("stick", "lead", flow="shared", caller=OUR_CALLER, agent="either")
    assert [row["agent"] for row in await centre.rows("list_sticky")] == ["either", "zzone"]


async def test_a_supervisor_sees_their_own_part_of_a_call_that_another_team_answered(centre, store):
    call = centre.call(OUR_CALLER, "shared").refuse().refuse().talk()
    [row] = await centre.rows("list_calls", "lead", caller=OUR_CALLER)
    assert (row["id"], row["result"], row["group"], row["agent"]) == (call.id, "answered", None, None)
    rings = (await centre.do("get_call", "lead", call=call.id))["offers"]
    assert [(ring["agent"], ring["outcome"]) for ring in rings] == [("a", "refused")]
    told = await centre.story(call, "lead")
    assert re.search(
        r"It rang a of ours.* a refused the call.* It went to another team\. Another team answered\.$", told
    )
    assert "zzone refused the call" in await centre.story(call)
    await centre.add_user("their_lead", "supervisor", ["zzteam"])
    assert re.search(r"Another team had it first\. It rang zzone", await centre.story(call, "their_lead"))
    assert await centre.rows("list_calls", "lead", agent="zztwo") == []
    assert await centre.rows("list_calls", "lead", group="zzteam") == []


async def test_the_calls_of_an_agent_who_is_in_both_teams_count_for_the_team_that_they_were_for(centre, store):
    await centre.add_user("either", "agent")
    for name, on in (("either", True), ("zzone", False), ("zztwo", False)):
        await centre.do("switch", agent=name, on=on)
    centre.call(THEIR_CALLER, "zzflow").talk()
    for user, talks in ((None, 1), ("either", 1), ("lead", 0)):
        assert sum(row["answered"] for row in await centre.rows("report_agents", user)) == talks
        assert len(await centre.rows("list_calls", user, agent="either")) == talks
    assert await centre.rows("report_unreached", "lead") == []


async def test_a_mistake_in_an_edit_is_explained_from_the_supervisors_own_names(centre):
    with pytest.raises(Problem, match=r"there is no agent y under agents; choose from a, roamer, either$"):
        await centre.do("preview_edit", "lead", part="groups", name="ours", changes={"agents": ["y"]})
    with pytest.raises(Problem, match=r"^this would break something that is not yours"):
        await centre.edit("lead", "agents", "a", skills=None)


def edit_by_hand(centre, old, new):
    text = centre.file.read_text()
    assert old in text
    centre.file.write_text(text.replace(old, new))


async def test_a_save_puts_live_only_what_its_preview_showed(centre):
    centre.write(SITE | {"flows": SITE["flows"] | {"zzflow": {"groups": ["ours"]}}})
    preview = await centre.do("preview_edit", "lead", part="agents", name="a", changes={"name": "Desk"})
    assert preview["changes"] == ["agents.a.name is added: Desk"]
    notes = (await centre.edit("lead", "agents", "a", name="Desk"))["notes"]
    assert centre.parts.site.names["a"] == "Desk"
    assert centre.call(THEIR_CALLER, "zzflow").talk().id not in str(await centre.rows("list_calls", "lead"))
    assert any("edits by hand" in note for note in notes)
    await centre.edit("lead", "flows", "main", ring="9s")

    await centre.do("reload")
    site = centre.parts.site
    assert (site.names["a"], site.plan.flows["main"].ring) == ("Desk", 9)
    assert [stake.group for stake in site.plan.flows["zzflow"].stakes] == ["ours"]
    assert "flows.zzflow.groups gains ours and loses zzteam." in (await centre.rows("list_audit"))[0]["what"]


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ('"number": 101', '"number": 111', "they change the same entry"),
        ('"strategy": "in_order"', '"strategy": "zzhalf"', "would not pass `callwheel check`"),
        ('"zzflow": {', '"zzflow": {{[', "cannot be read just now"),
    ],
)
async def test_a_save_that_does_not_fit_the_hand_edits_changes_nothing(centre, old, new, why):
    edit_by_hand(centre, old, new)
    before = centre.file.read_text()
    with pytest.raises(Conflict, match=why) as refusal:
        await centre.edit("lead", "agents", "a", name="Desk")
    assert not THEIRS.search(str(refusal.value))
    assert (centre.file.read_text(), centre.parts.site.names["a"]) == (before, "")
