"""Why things went as they did, what would happen now, and what a change would have done."""

from pydantic import JsonValue

from callwheel import shapes
from callwheel.access.scope import Role, Scope
from callwheel.assembly import Assembly
from callwheel.explaining import agent as accounts
from callwheel.explaining import call as stories
from callwheel.history.lens import Lens
from callwheel.history.retelling import retold
from callwheel.operations.catalogue import STAFF, SUPERVISORS, Books, Text, operation
from callwheel.operations.editing import Section, edit_of, suggestible
from callwheel.operations.mistakes import only_their_own
from callwheel.operations.past import When, lens_of, names_of
from callwheel.problem import Missing, Problem
from callwheel.simulation import preview
from callwheel.snapshot import in_a_copy
from callwheel.spelling import spell
from callwheel.store.holders import AGENT
from engine.claims import Claim, Origin
from engine.commands import Finish
from engine.foresight import MOST_RINGS, foresee
from engine.reasons import in_words

LONGEST_ACCOUNT = 32 * 86400
SHORT_STORY = 2500
"""Rings times agents. A longer one would hold up calls, and goes to the worker."""


@operation("GET /why/{call}", SUPERVISORS)
async def why_call(books: Books, scope: Scope, call: Text) -> shapes.Story:
    """A call's story. Name it by its id, its Asterisk uniqueid, or its caller's number for their latest."""
    lens = lens_of(books, scope)
    question = stories.story, lens, call, spell(scope.site.country, call), names_of(scope, lens)
    try:
        return await books.look_up(*question, SHORT_STORY / (1 + len(scope.site.plan.agents)))
    except stories.TooLong:
        return await books.ask_history(*question)


@operation("GET /agents/{agent}/why", STAFF)
async def why_agent(
    books: Books, scope: Scope, agent: Text, since: When = "today", until: When = None
) -> shapes.Account:
    """What an agent was offered in a period, and why and for how long they were passed over."""
    lens = lens_of(books, scope, since or "today", until)
    if min(lens.until, lens.now) - lens.since > LONGEST_ACCOUNT:
        raise Problem("an account covers at most 31 days: for longer, use `report --by agent`")
    agent = lens.holders.as_label(AGENT, agent)
    has_left = agent in lens.holders.leavers(AGENT) and agent in lens.agents
    may_have_left = has_left or (scope.who.role is Role.ADMIN and agent not in scope.site.plan.agents)
    account = await books.ask_history(accounts.account, lens, agent if may_have_left else scope.agent(agent))
    if not account["spells"] and not account["offered"] and not has_left:
        scope.agent(agent)
    return account


@operation("GET /next/{number}", SUPERVISORS)
async def foretell(parts: Assembly, scope: Scope, number: Text, caller: Text | None = None) -> shapes.Next:
    """Whom a call to this number or flow would ring now, in order, if nobody answered. It changes nothing."""
    dialled = spell(scope.site.country, number) or number
    if (flow := scope.site.plan.flow_of(dialled)) is None:
        raise Missing(f"no flow has the number or name {number}")
    claim = Claim("", Origin(dialled, scope.number(caller) if caller else None))
    scope.flow(flow)
    async with parts.copying:
        rings, end = await in_a_copy(lambda: foresee(parts.router.engine, claim, parts.now()))
    lens = lens_of(parts, scope)
    seen = [ring for ring in rings if scope.sees_group(ring.group)]
    then = "It would go on to others." if len(rings) == MOST_RINGS else "It would go round again."
    if end:
        how = f"end as {end.result}" if isinstance(end, Finish) else "wait"
        then = f"It would {how}: {retold(lens, in_words(end.reason), lens.now)}."
    notes = {
        f"The plain hunt would take it instead, since {parts.exchange.trouble}.": parts.exchange.trouble,
        "The look-up was not asked, and may name another.": scope.site.lookup and caller,
        "Rings in other supervisors' groups are left out.": len(seen) < len(rings),
    }
    return {
        "order": [offer.agent for ring in seen for offer in ring.offers],
        "flow": flow,
        "rings": [
            {
                "agents": [one.agent for one in ring.offers],
                "group": ring.group,
                "why": retold(lens, in_words(ring.reason), lens.now),
            }
            for ring in seen
        ],
        "then": then,
        "notes": [note for note, applies in notes.items() if applies],
    }


def _yesterday(parts: Assembly, scope: Scope) -> Lens:
    return lens_of(parts, scope, "yesterday", "yesterday")


@operation("GET /reload/preview")
async def preview_reload(parts: Assembly, scope: Scope) -> shapes.Preview:
    """What a reload would change, and what that would have done to yesterday's calls."""
    site = scope.site
    return await parts.trial_worker.run(
        preview.of_reload, parts.path, site.content, site.fixed, _yesterday(parts, scope)
    )


@operation("POST /file/{part}/{name}/preview", SUPERVISORS, changes=False)
async def preview_edit(
    parts: Assembly, scope: Scope, part: Section, name: Text, changes: dict[str, JsonValue]
) -> shapes.Preview:
    """What an edit would change, and what that would have done to yesterday's calls. Nothing is saved."""
    edit = edit_of(scope, part, name, changes)
    site, yesterday = scope.site, _yesterday(parts, scope)
    with only_their_own(scope, suggestible):
        found = await parts.trial_worker.run(preview.of_edit, parts.path, site.content, edit, site.fixed, yesterday)
    if found["yesterday"] and scope.groups is not None:  # Of the whole site, they see nothing.
        found["yesterday"] |= {"change": {}, "assumed": [], "skipped": {}}
        for one in found["yesterday"]["outcomes"]:
            one["total"], one["hours"] = {}, {}
            one["flows"] = {key: row for key, row in one["flows"].items() if scope.sees_flow(key)}
            one["groups"] = {key: row for key, row in one["groups"].items() if scope.sees_group(key)}
            one["agents"] = {key: row for key, row in one["agents"].items() if scope.sees_agent(key)}
    return found
