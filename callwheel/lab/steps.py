"""The sentences of a scenario. docs/lab.md lists them for admins."""

import asyncio
import re
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from callwheel.config import load
from callwheel.config.values import duration
from callwheel.lab.phones import Call, Ring
from callwheel.lab.play import Play, Unexpected
from callwheel.lab.processes import NotSeen, until

ID = r"[\w.+-]+"
SLOTS = {
    "agents": rf"{ID}(?:(?:, and |, then |, | and | then ){ID})*",
    "agent": ID,
    "who": ID,
    "caller": ID,
    "group": ID,
    "flow": ID,
    "number": r"[+*#\w(][\w .()*#-]*?",
    "keys": r"[0-9*#]+",
    "count": r"[0-9]{1,4}",
    "result": r"[a-z_]+",
    "state": r"[a-z_]+",
    "desk": ID,
    "schedule": ID,
    "moment": r"[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}",
    "switch": r"ON|OFF|on|off",
    "duration": r"[0-9][\w. ]*",
}


class Sentence(NamedTuple):
    wording: str
    pattern: re.Pattern[str]
    play: Callable[..., Awaitable[None]]


SENTENCES: list[Sentence] = []


def step(*wordings: str) -> Callable[[Callable[..., Awaitable[None]]], Callable[..., Awaitable[None]]]:
    """In a wording, CAPITALS are a slot, a/b is either word, and (s) may be left out."""

    def register(play: Callable[..., Awaitable[None]]) -> Callable[..., Awaitable[None]]:
        for wording in wordings:
            words = (_word_pattern(word) for word in wording.split())
            SENTENCES.append(Sentence(wording, re.compile(" ".join(words)), play))
        return play

    return register


def _word_pattern(word: str) -> str:
    if word.isupper():
        return f"(?P<{word.lower()}>{SLOTS[word.lower()]})"
    return "(?:" + word.replace("(s)", "s?").replace("/", "|") + ")"


def names(agents: str) -> list[str]:
    return re.split(", and |, then |, | and | then ", agents)


@step("expect nobody to ring")
async def nobody_rings(play: Play) -> None:
    with suppress(NotSeen):
        await until(lambda: play.unaccounted, "a ring", play.within or 0)
    await play.settle()
    if play.unaccounted:
        raise Unexpected(f"{', '.join(ring.agent for ring in play.unaccounted)} rang")


@step("expect AGENTS to ring", "expect AGENTS to ring COUNT times")
async def they_ring(play: Play, agents: str, count: str = "1") -> None:
    if not int(count):
        raise Unexpected("write `expect nobody to ring` for that")
    for agent in names(agents) * int(count):
        await play.expect(lambda: play.unaccounted, f"{agent} to ring", hopeless=play.idle)
        ring = play.unaccounted[0]
        if ring.agent != agent:
            raise Unexpected(f"{ring.agent} rang instead of {agent}: {await play.why_rung(ring)}")
        play.accounted += 1


@step("expect CALLER to talk to AGENT")
async def talks(play: Play, caller: str, agent: str) -> None:
    call = play.call_of(caller)
    await play.expect(lambda: play.talk_of(call) or call.result, f"{caller} to talk", hopeless=play.idle)
    ring = play.talk_of(call)
    if ring is None or ring.agent != agent:
        raise Unexpected(f"{caller} {await play.describe(call)}")
    if ring.ended:
        raise Unexpected(f"{caller} talked to {agent}, but that call is over")
    play.accounted = max(play.accounted, play.phones.rings.index(ring) + 1)


@step("expect CALLER to get RESULT")
async def gets(play: Play, caller: str, result: str) -> None:
    call = play.call_of(caller)
    await play.expect(lambda: call.result or play.talk_of(call), f"{caller} to get {result}", hopeless=play.idle)
    if call.result != result:
        raise Unexpected(f"{caller} {await play.describe(call)}")


@step("expect CALLER to wait", "expect CALLER to wait in GROUP")
async def waits(play: Play, caller: str, group: str | None = None) -> None:
    call = play.call_of(caller)
    await play.expect(lambda: play.is_waiting(call) or call.result or play.talk_of(call), f"{caller} to wait")
    if not play.is_waiting(call) or (group and await play.group_of(call) != group):
        raise Unexpected(f"{caller} {await play.describe(call)}")


@step("expect COUNT waiting", "expect COUNT waiting in GROUP")
async def so_many_wait(play: Play, count: str, group: str | None = None) -> None:
    groups = Counter(call["group"] for call in (await play.stage.ask("status"))["waiting"])
    found = groups[group] if group else groups.total()
    if found != int(count):
        raise Unexpected(f"{found} are waiting" + (f" in {group}" if group else ""))


async def _stakes(play: Play, flow: str | None) -> list[dict[str, Any]]:
    flows = (await play.stage.ask("status"))["flows"]
    return [stake for one in flows if flow in (None, one["id"]) for stake in one["groups"]]


@step("expect COUNT call(s) for GROUP")
async def counted(play: Play, count: str, group: str) -> None:
    found = sum(stake["calls_this_hour"] for stake in await _stakes(play, None) if stake["group"] == group)
    if found != int(count):
        raise Unexpected(f"{group} has had {found} this hour")


@step("expect the mark at AGENT", "expect the mark at AGENT in FLOW")
async def mark(play: Play, agent: str, flow: str | None = None) -> None:
    marks = [stake["mark"] for stake in await _stakes(play, flow) if stake["mark"]]
    if agent not in marks:
        raise Unexpected(f"the mark is at {' and '.join(marks)}" if marks else "there is no mark yet")


@step("expect AGENT to be STATE")
async def has_state(play: Play, agent: str, state: str) -> None:
    await play.stage.until_state(agent, state, seconds=play.patience)


@step("wait DURATION")
async def wait(_play: Play, **slots: str) -> None:
    await asyncio.sleep(duration(slots["duration"]))


@step("it is MOMENT")
async def set_the_clock(play: Play, moment: str) -> None:
    """The clock itself stays: each schedule is held as it would then be."""
    try:
        local = datetime.fromisoformat(moment)
    except ValueError:
        raise Unexpected(f"there is no such moment as {moment}") from None
    for name, schedule in load(play.stage.file).plan.schedules.items():
        await play.stage.ask("override", schedule=name, is_open=schedule.is_open(local))


@step("SCHEDULE opens")
async def opens(play: Play, schedule: str) -> None:
    await play.stage.ask("override", schedule=schedule, is_open=True)


@step("SCHEDULE closes")
async def closes(play: Play, schedule: str) -> None:
    await play.stage.ask("override", schedule=schedule, is_open=False)


@step("AGENT logs in at DESK")
async def logs_in(play: Play, agent: str, desk: str) -> None:
    await play.stage.log_in(agent, desk)


@step("AGENT logs out")
async def logs_out(play: Play, agent: str) -> None:
    await play.stage.ask("login", agent=agent, desk=None)


@step("AGENTS is/are SWITCH in GROUP", "AGENTS turn(s) SWITCH in GROUP")
async def switch_in_group(play: Play, agents: str, switch: str, group: str) -> None:
    for agent in names(agents):
        await play.stage.ask("switch", agent=agent, on=switch.lower() == "on", group=group)


@step("AGENT transfers to NUMBER")
async def transfers(play: Play, agent: str, number: str) -> None:
    rings = [line for line in play.phones.lines_of(agent) if isinstance(line, Ring) and line.answered]
    if not rings or rings[0].call is None:
        raise Unexpected(f"{agent} is not talking to a caller")
    rings[0].transfer(play.dialled(number))
    await play.expect(lambda: rings[0].ended, "the transfer")
    rings[0].call.rings.remove(rings[0])


@step("the router restarts")
async def restart(play: Play) -> None:
    await play.stage.restart_router()


@step("the router dies")
async def kill(play: Play) -> None:
    await play.stage.router.stop()


@step("the router returns")
async def revive(play: Play) -> None:
    if play.stage.router.process:
        raise Unexpected("the router is running")
    await play.stage.start_router()


@step("everyone hangs up")
async def all_hang_up(play: Play) -> None:
    for call in list(play.phones.calls.values()):
        await call.hang_up()
        await _rings_end(call)


async def _rings_end(call: Call) -> None:
    await until(lambda: all(ring.ended for ring in call.rings), "the agent's phone to be let go")


@step("COUNT caller(s) dial(s) NUMBER")
async def many_dial(play: Play, count: str, number: str) -> None:
    for _ in range(int(count)):
        await play.dial(None, number)


@step("COUNT short call(s) to NUMBER")
async def short_calls(play: Play, count: str, number: str) -> None:
    for _ in range(int(count)):
        call = await play.dial(None, number)
        await play.expect(lambda call=call: play.talk_of(call) or call.result, "a short call to be answered")
        if call.result:
            raise Unexpected(f"a call got {call.result}")
        await play.settle()
        await call.hang_up()
        await play.expect(lambda call=call: all(ring.ended for ring in call.rings), "a short call to end")
        await play.settle()


@step("WHO dials NUMBER")
async def dials(play: Play, who: str, number: str) -> None:
    if who in play.phones.accounts:
        call = play.phones.dial(number, agent=who)
        await play.expect(lambda: call.ended, f"{who}'s call to {number} to end")
        if not call.answered:
            raise Unexpected(f"{number} is not a feature code")
    else:
        await play.dial(who, number)


@step("CALLER presses KEYS")
async def presses(play: Play, caller: str, keys: str) -> None:
    play.call_of(caller).press(keys)


@step("WHO hangs up")
async def hangs_up(play: Play, who: str) -> None:
    lines = play.phones.lines_of(who) if who in play.phones.accounts else [play.call_of(who)]
    if all(line.ended for line in lines):
        raise Unexpected(f"{who} is not on a call")
    await lines[0].hang_up()
    if isinstance(lines[0], Call):
        await _rings_end(lines[0])


@step("AGENTS is/are SWITCH", "AGENTS turn(s) SWITCH")
async def switch_agents(play: Play, agents: str, switch: str) -> None:
    for agent in names(agents):
        await play.stage.ask("switch", agent=agent, on=switch.lower() == "on")


@step("AGENTS is/are busy")
async def busy(play: Play, agents: str) -> None:
    for agent in names(agents):
        await play.stage.make_busy(agent)


@step("AGENTS is/are unplugged")
async def unplug(play: Play, agents: str) -> None:
    for agent in names(agents):
        await play.stage.plug(agent, plugged=False)


@step("AGENTS is/are plugged in")
async def plug_in(play: Play, agents: str) -> None:
    for agent in names(agents):
        await play.stage.plug(agent, plugged=True)


@step("AGENTS does/do not answer")
async def silent(play: Play, agents: str) -> None:
    play.set_habit(names(agents), answer_after=None)


@step("AGENTS reject(s) calls")
async def reject(play: Play, agents: str) -> None:
    play.set_habit(names(agents), reject=486)


@step("AGENTS is/are on voicemail")
async def voicemail(play: Play, agents: str) -> None:
    if trusted := [agent for agent in names(agents) if not play.stage.rehearsal.confirms(agent)]:
        raise Unexpected(f"{trusted[0]} is not asked to confirm, so their mailbox would take the call")
    play.set_habit(names(agents), confirms=False)


@step("AGENTS answer(s)")
async def answer(play: Play, agents: str) -> None:
    play.set_habit(names(agents))
    for agent in names(agents):
        for line in play.phones.lines_of(agent):
            if not line.answered:
                line.act("confirm" if play.phones.habits[agent].confirms else "answer")


@step("AGENT is deleted")
async def delete(play: Play, agent: str) -> None:
    data = play.stage.rehearsal.data
    data["agents"].pop(agent, None)
    for group in data["groups"].values():
        listed = group["agents"] if isinstance(group["agents"], list) else [group["agents"]]
        group["agents"] = [one for one in listed if agent != (one["agent"] if isinstance(one, dict) else one)]
    await play.stage.reload()
