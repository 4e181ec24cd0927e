"""Seeing and changing agents."""

import asyncio
from typing import Literal

from ami_bridge.link import LinkError
from ami_bridge.spying import spy
from callwheel import shapes
from callwheel.access import trail
from callwheel.access.scope import Scope
from callwheel.assembly import Assembly
from callwheel.news import seen
from callwheel.operations.catalogue import EVERYONE, STAFF, SUPERVISORS, Text, audit_record, operation
from callwheel.operations.deciding import commit, decide, mirrored, seconds
from callwheel.problem import Conflict, Forbidden, Problem, Unavailable
from callwheel.routing.targets import target_of
from callwheel.shapes import Done
from callwheel.show import clock
from engine.commands import LoginRecord, MembershipRecord, SwitchRecord
from engine.events import Decided, TimePassed, WrapupChanged
from engine.model import Offer
from engine.words import Rest

AT_A_TIME = 500
"""Agents who are listed before calls get a turn."""
LONGEST_REASON = 80
LONGEST_EXTENSION = 3600

Mode = Literal["listen", "whisper", "barge"]
SPY_OPTIONS: dict[Mode, str] = {"listen": "", "whisper": "w", "barge": "B"}
SPYING: dict[Mode, str] = {"listen": "listens to", "whisper": "whispers to", "barge": "barges in on"}


@operation("GET /agents", EVERYONE)
async def list_agents(parts: Assembly, scope: Scope, group: Text | None = None) -> list[shapes.Agent]:
    """The agents, each with their state."""
    names = scope.site.plan.groups[scope.group(group)].agents if group else scope.site.plan.agents
    listed = []
    for count, name in enumerate(filter(scope.sees_agent, names), 1):
        listed.append(seen.agent(parts.floor, scope, parts.holders, name))
        if not count % AT_A_TIME:
            await asyncio.sleep(0)
    return listed


@operation("GET /agents/{agent}", STAFF)
async def get_agent(parts: Assembly, scope: Scope, agent: Text) -> shapes.AgentInFull:
    """One agent, with whoever is ringing or talking to them."""
    one = parts.floor.agents[scope.agent(agent)]
    return {
        **seen.agent(parts.floor, scope, parts.holders, agent),
        "callers": [seen.caller(scope, offer) for offer in seen.offers(parts.floor, scope, parts.holders, agent)],
        "wrapup_until": one.rest_until if one.rest is Rest.WRAPUP else None,
    }


@operation("POST /agents/{agent}/switch", STAFF)
async def switch(
    parts: Assembly, scope: Scope, agent: Text, on: bool, reason: Text = "", group: Text | None = None
) -> Done:
    """Switch an agent ON or OFF: altogether, or in one of their groups."""
    undone = f"{scope.agent(agent)} was not switched"
    if not reason.isprintable() or len(reason) > LONGEST_REASON:
        raise Problem(f"a reason is one line of up to {LONGEST_REASON} characters")
    if group is None:
        was = parts.floor.off.get(agent, SwitchRecord(agent, True))
        await decide(parts, undone, record := SwitchRecord(agent, on, reason))
        scope.changes.append(trail.switched(was, record))
        return await mirrored(parts)
    if agent != scope.who.agent:
        scope.group(group)
    if group not in scope.site.groups_of[agent]:
        raise Problem(f"{agent} is not in the group {group}: add them in the file")
    if reason:
        raise Problem("a reason goes with the agent's own switch, not with one group's")
    was_on = group not in parts.floor.away.get(agent, ())
    await decide(parts, undone, MembershipRecord(agent, group, on))
    scope.changes.append(trail.change(f"In {group}, {agent}", trail.ON_OR_OFF[was_on], trail.ON_OR_OFF[on]))
    return await mirrored(parts)


@operation("POST /agents/{agent}/wrapup", STAFF)
async def wrapup(parts: Assembly, scope: Scope, agent: Text, extend: Text | None = None) -> Done:
    """End an agent's wrap-up, or extend it by a duration such as `30s`."""
    parts.router.tell(TimePassed())
    if parts.floor.agents[scope.agent(agent)].rest is not Rest.WRAPUP:
        raise Conflict(f"{agent} is not in wrap-up")
    if extend is not None and seconds(extend) > LONGEST_EXTENSION:
        raise Problem("a wrap-up grows by at most 1h at a time: for longer, switch OFF")
    left = parts.floor.agents[agent].rest_until - parts.floor.now
    parts.router.tell(WrapupChanged(agent, None if extend is None else seconds(extend)))
    now_left = 0 if extend is None else left + seconds(extend)
    scope.changes.append(trail.change(f"The wrap-up that {agent} has left", clock(left), clock(now_left)))
    return {"notes": []}


@operation("POST /agents/{agent}/desk", STAFF)
async def login(parts: Assembly, scope: Scope, agent: Text, desk: Text | None) -> Done:
    """Log an agent in at a desk; or out, with none. Only logging out may be done in mid-call."""
    floor, now = parts.floor, parts.now()
    if not floor.plan.agents[scope.agent(agent)].hotdesk:
        raise Problem(f"{agent} has a phone of their own: give them `hotdesk: true` to use the desks")
    was_at = floor.logins[agent].desk if agent in floor.logins else None
    moved = trail.change(f"The desk of {agent}", was_at or "none", desk or "none")
    if desk is None:
        await decide(parts, f"{agent} was not logged out", LoginRecord(agent, None, now))
        scope.changes.append(moved)
        return await mirrored(parts)
    async with parts.deciding:
        sitting = floor.sitting.get(scope.desk(desk))
        displaced = [sitting.plan.id] if sitting and sitting.plan.id != agent else []
        if not all(map(scope.sees_agent, displaced)):
            raise Forbidden(f"somebody else is logged in at {desk}: log in from its phone")
        _refuse_in_mid_call(parts, agent, *displaced)
        record = LoginRecord(agent, desk, now)
        await commit(parts, f"{agent} was not logged in", *(LoginRecord(name, None, now) for name in displaced), record)
        try:
            _refuse_in_mid_call(parts, agent, *displaced)  # A call may have come during the commit.
        except Problem:
            for name in (agent, *displaced):
                parts.store.keep(floor.logins.get(name) or LoginRecord(name, None, now))
            raise
        parts.router.tell(Decided(record))
    scope.changes += [moved, *(trail.change(f"The desk of {name}", desk, "none") for name in displaced)]
    return await mirrored(parts, *(f"{name} is logged out." for name in displaced))


def _refuse_in_mid_call(parts: Assembly, *agents: str) -> None:
    parts.router.tell(TimePassed())
    for name in agents:
        if parts.floor.agents[name].offers:
            raise Conflict(f"{name} is on a call: try again when it is over")


@operation("POST")
async def set_pin(parts: Assembly, scope: Scope, agent: Text, pin: Text) -> Done:
    await parts.pins.set(scope.agent(agent), pin)
    scope.changes.append(f"{agent} has a new PIN")
    return {"notes": []}


def _talk_to_hear(parts: Assembly, scope: Scope, agent: str) -> tuple[Offer, str]:
    """The talk, and the agent's channel."""
    if scope.agent(agent) == scope.who.agent:
        raise Problem("nobody can listen in on themselves")
    for offer in parts.floor.agents[agent].offers:
        session = parts.exchange.session(offer.call.origin.pbx)
        if scope.sees_group(offer.group or offer.call.group) and session and (leg := session.legs.talking_on(offer.id)):
            return offer, leg
    raise Conflict(f"{agent} is not talking to a caller whom you may hear")


async def _put_on_record(parts: Assembly, scope: Scope, action: str, talk: Offer, mode: Mode) -> None:
    """Before anything is heard: nobody listens in while the audit trail cannot be written."""
    agent = talk.id.agent
    words = f"{scope.who.name} {SPYING[mode]} {agent}, in the call {talk.id.call}"
    record = audit_record(parts, scope.who, action, [words], {"agent": agent, "mode": mode})
    await commit(parts, "listening in was refused", record)
    if talk not in parts.floor.agents[agent].offers:  # The channel may have gone on to another call.
        raise Conflict(f"the talk of {agent} has just ended")


@operation("POST", SUPERVISORS, changes=False)
async def supervise(
    parts: Assembly, scope: Scope, agent: Text, mode: Mode, pbx: Text | None = None
) -> tuple[str, str, str]:
    """The PBX and channel to spy on, and ChanSpy's options."""
    talk, leg = _talk_to_hear(parts, scope, agent)
    there = talk.call.origin.pbx
    if pbx not in (None, there):
        raise Problem(f"that call is on {there}: listen in from the page")
    await _put_on_record(parts, scope, "supervise", talk, mode)
    return there, leg, SPY_OPTIONS[mode]


@operation("POST /agents/{agent}/listen", SUPERVISORS, changes=False)
async def listen(parts: Assembly, scope: Scope, agent: Text, mode: Mode = "listen") -> Done:
    """Ring your own phone, and join it to this agent's talk."""
    talk, leg = _talk_to_hear(parts, scope, agent)
    own, pbx = scope.who.agent or "", talk.call.origin.pbx
    desk = parts.floor.logins[own].desk if own in parts.floor.logins else None
    phone, session = target_of(scope.site, parts.floor, pbx, own, desk), parts.exchange.session(pbx)
    if phone is None or session is None:
        raise Problem("you have no phone to ring: log in at a desk, or have an admin run `callwheel user set --agent`")
    await _put_on_record(parts, scope, "listen", talk, mode)
    try:
        await spy(session.link, phone.dial, leg, SPY_OPTIONS[mode])
    except LinkError as error:
        raise Unavailable(f"your phone could not be rung: {error}") from None
    return {"notes": ["Your phone is ringing."]}
