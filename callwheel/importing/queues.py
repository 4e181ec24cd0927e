"""Each queue as a group and a flow. Whatever cannot be carried over as it is gets a note."""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from typing import Any

from callwheel.config import values
from callwheel.config.dialling import is_phone
from callwheel.config.raw import attempt
from callwheel.config.schema import Flow
from callwheel.importing.conf import Sections, Setting
from callwheel.importing.members import Member, static
from callwheel.importing.remarks import REMARKS
from callwheel.problem import Problem

STRATEGIES = {
    "ringall": "ring_all",
    "leastrecent": "longest_idle",
    "fewestcalls": "fewest_calls",
    "random": "random",
    "rrmemory": "equal",
    "rrordered": "equal",
    "roundrobin": "equal",
    "linear": "in_order",
    "wrandom": "weighted",
}
ALIASES = {"music": "musicclass", "musiconhold": "musicclass"}
TRUE = ("yes", "true", "y", "t", "1", "on")
FALSE = ("no", "false", "n", "f", "0", "off")
IDLE_WHEN_OFF = {"context", "reportholdtime", "memberdelay", "ringinuse", "timeoutrestart", "autopausedelay"}
IDLE_WHEN_OFF |= {"setinterfacevar", "setqueueentryvar", "setqueuevar", "penaltymemberslimit"}
"""With no value, or a false one, these change nothing and get no note."""
MOST_TIERS = 20

Data = dict[str, Any]


@dataclass
class Entry:
    data: Data = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def fresh_id(wanted: str, taken: Container[str]) -> str:
    stem = re.sub(r"[^A-Za-z0-9_.-]+", "-", wanted).strip("_.-")[:50] or "x"
    return next(name for name in (stem, *(f"{stem}-{n}" for n in range(2, 9999))) if name.lower() not in taken)


class Options:
    """A queue's settings. Each is taken once, and those left over are remarked on."""

    def __init__(self, settings: list[Setting], notes: list[str]) -> None:
        self._left = {ALIASES.get(key, key): value for key, value in settings if key != "member"}
        self._notes = notes
        strategies = list(dict.fromkeys(value for key, value in settings if key == "strategy"))
        if strategies[1:]:
            self._left["strategy"] = strategies[0]
            notes.append(f"strategy is set to {' and '.join(strategies)}: app_queue runs the first, and so does this")

    def take(self, key: str, read: Callable[[str], Any] = str, default: Any = None) -> Any:
        text = self._left.pop(key, "")
        value = attempt(read, text) if text else None
        if text and value is None:
            self._notes.append(f"{key} = {text}: left out, since that is not a value that Callwheel can take")
        return default if value is None else value

    def remark_on_the_rest(self) -> None:
        for key, value in self._left.items():
            if not (key in IDLE_WHEN_OFF and value.lower() in ("", *FALSE)):
                remark = REMARKS.get(key, "left out, since Callwheel has nothing like it")
                self._notes.append(f"{key} = {value}: {remark.replace('CONTEXT', value)}")


def flow_value(key: str) -> Callable[[str], str]:
    """Reads a value by the file's own rule for that key."""

    def read(text: str) -> str:
        Flow.model_validate({"groups": "any", key: text})
        return text

    return read


class Importer:
    def __init__(self, rules: Sections, notes: list[str]) -> None:
        self._rules = {name.lower(): settings for name, settings in rules.items()}
        self.notes = notes
        self.agents: dict[str, Entry] = {}
        self.groups: dict[str, Entry] = {}
        self.flows: dict[str, Entry] = {}
        self._ids: dict[str, str] = {}
        self._first: dict[str, str] = {}
        self._taken: set[str] = set()

    def take(self, sections: Sections, dynamic: dict[str, list[Member]] | None) -> None:
        for name, settings in sections.items():
            if name.lower() == "general":
                Options(settings, self.notes).remark_on_the_rest()
            else:
                members = [static(value) for key, value in settings if key == "member"]
                self._queue(name, settings, members + (dynamic or {}).pop(name.lower(), []))
        for name, members in (dynamic or {}).items():
            self._queue(name, [], members)
            list(self.flows.values())[-1].notes.append("This queue is only in `queue show`, so it has the defaults.")
        if not self.flows:
            raise Problem("there is no queue in that file")
        if dynamic is None:
            self.notes.append(
                "For dynamic members: save `asterisk -rx 'queue show'`, and name that file with --members."
            )

    def _queue(self, name: str, settings: list[Setting], members: list[Member]) -> None:
        own = fresh_id(name, {taken.lower() for taken in self.flows})
        group, flow = self.groups[own], self.flows[own] = Entry(), Entry({"numbers": [], "groups": [own]})
        if own != name:
            flow.notes.append(f"This is [{name}], which cannot be an id. queue_log will have the new name.")
        options = Options(settings, flow.notes)
        theirs = options.take("strategy", lambda text: values.one_of(STRATEGIES)(text), "ringall")
        group.data = {"strategy": STRATEGIES[theirs], "agents": []}
        if STRATEGIES[theirs] == "equal":
            group.notes.append(f"strategy = {theirs}: the ring goes in order of the agents' numbers")
        self._members(members, group, options.take("wrapuptime", values.whole(0, 86400), 0))
        self._tiers(group, options.take("defaultrule"), weighted=theirs == "wrandom")
        self._timing(flow, options)
        self._sounds(flow, options)
        options.remark_on_the_rest()

    def _members(self, members: list[Member], group: Entry, wrapup: int) -> None:
        listed = set()
        if wrapup and not members:
            group.notes.append(f"wrapuptime = {wrapup}: give each agent whom you add `wrapup: {wrapup}s`")
        for member in members:
            penalty = attempt(values.whole(-(10**8), 10**8), member.penalty or "0")
            if penalty is None or penalty < 0 or not attempt(values.dial, member.interface):
                group.notes.append(f"member {member.interface},{member.penalty}: left out, since it cannot be rung so")
            elif (name := self._agent(member, wrapup)) in listed:
                group.notes.append(f"member {member.interface}: listed twice, and the first counts")
            else:
                listed.add(name)
                group.data["agents"].append({"agent": name, "penalty": penalty})

    def _agent(self, member: Member, wrapup: int) -> str:
        tech, _, resource = member.interface.partition("/")
        user = resource.partition("@")[0].rpartition("/")[2] if tech.lower() != "local" else resource.partition("@")[0]
        watched = member.state.lower() if tech.lower() == "local" else ""
        same = watched == f"pjsip/{user.lower()}" or watched.partition("@")[0] == f"hint:{user.lower()}"
        phone = f"pjsip/{user.lower()}" if same else member.interface.lower()
        name = self._ids.get(member.interface.lower()) or self._ids.get(phone) or fresh_id(user, self._taken)
        merged = name in self.agents and member.interface.lower() != self._first[name]
        self._first.setdefault(name, member.interface.lower())
        self._ids[phone] = self._ids[member.interface.lower()] = name
        self._taken.add(name.lower())
        new = name not in self.agents
        agent = self.agents.setdefault(name, Entry())
        number = attempt(values.number, user)
        own = {"number": number or str(len(self.agents)) if new else agent.data["number"], "name": member.name}
        if member.interface != f"PJSIP/{own['number']}":
            own["dial"] = member.interface
        if member.state and member.state != member.interface:
            own["state"] = member.state + "@default" * (member.state.startswith("hint:") and "@" not in member.state)
            if not attempt(values.devices, own["state"]):
                agent.notes.append(f"The state {own.pop('state')} was left out: it cannot be watched.")
        if not is_phone(member.interface) and tech.lower() != "local":
            own["confirm"] = "false"
        for key, value in own.items():
            if value and str(agent.data.setdefault(key, value)).lower() != value.lower():
                agent.notes.append(f"Another queue has the {key} {value}; the first counts.")
        if merged:
            agent.notes.append(f"Their queues reach this phone in two ways, one by {member.interface}: check `dial`.")
        if member.wrapup and attempt(values.whole(0, 86400), member.wrapup) is None:
            agent.notes.append(f"Their own wrapuptime {member.wrapup} was left out: it is not a number of seconds.")
        self._wrapup(agent, attempt(values.whole(0, 86400), member.wrapup) or wrapup, new)
        if new and not number:
            agent.notes.append("The number is made up: it only sets their place in the ring.")
        if member.paused.lower() in TRUE:
            agent.notes.append(f"Paused in app_queue: run `callwheel agent off {name}`.")
        if member.ringinuse.lower() in TRUE:
            agent.notes.append(f"ringinuse: {REMARKS['ringinuse']}")
        return name

    @staticmethod
    def _wrapup(agent: Entry, seconds: int, new: bool) -> None:
        earlier = int(agent.data.get("wrapup", "0s").removesuffix("s"))
        if not new and seconds != earlier:
            agent.notes.append(
                f"Their queues have a wrapuptime of {earlier} and of {seconds}; the longer counts in all."
            )
        if max(seconds, earlier):
            agent.data["wrapup"] = f"{max(seconds, earlier)}s"

    def _tiers(self, group: Entry, rule: str | None, weighted: bool) -> None:
        members = group.data["agents"]
        penalties = sorted({member["penalty"] for member in members})
        for member in members:
            penalty = member.pop("penalty")
            if weighted and len(penalties) > 1:
                member["weight"] = str(max(1, round(min(1000, 6 * (penalties[-1] + 1)) / (penalty + 1))))
            elif penalty != penalties[0]:
                member["tier"] = str(min(MOST_TIERS, penalties.index(penalty) + 1))
        group.data["agents"] = [member if len(member) > 1 else member["agent"] for member in members]
        if weighted:
            group.notes.append("strategy = wrandom: shares follow the weights exactly, with no chance in it")
        elif len(penalties) > 1:
            waits = self._joining(rule, penalties[0], penalties[1:MOST_TIERS], group) if rule else [0]
            group.data["tier_after"] = [f"{wait}s" for wait in waits]
            group.notes.append("Penalties are tiers. Unlike in app_queue, a higher one rings if a lower one rings out.")
            if len(penalties) > MOST_TIERS:
                group.notes.append(f"The penalties from {penalties[MOST_TIERS - 1]} on share the last tier.")
            return
        if rule:
            group.notes.append(f"defaultrule = {rule}: left out, since this group has no tiers")

    def _joining(self, rule: str, lowest: int, penalties: list[int], group: Entry) -> list[int]:
        """When QUEUE_MAX_PENALTY reaches each penalty. It starts from the dialplan, which we cannot see."""
        if rule.lower() not in self._rules:
            group.notes.append(f"defaultrule = {rule}: queuerules.conf has no such rule, so every tier joins at once")
            return [0]
        steps, highest = [], lowest
        changes = [
            value.replace(" ", "").split(",") for key, value in self._rules[rule.lower()] if key == "penaltychange"
        ]
        for after, most, *others in sorted(
            ([*one, ""] for one in changes if one[0].isdecimal()), key=lambda one: int(one[0])
        ):
            if re.fullmatch(r"[+-]?[0-9]+", most):
                highest = highest + int(most) if most[0] in "+-" else int(most)
                steps.append((int(after), highest))
            if any(others):
                group.notes.append(
                    f"The rule {rule} sets a least or raised penalty at {after}s: lower tiers always stay."
                )
        group.notes.append(f"defaultrule = {rule}: read as if the dialplan starts QUEUE_MAX_PENALTY at the lowest tier")
        never = 86400
        waits = [next((after for after, most in steps if most >= penalty), never) for penalty in penalties]
        if never in waits:
            group.notes.append(f"A tier that the rule never reaches joins after {never}s.")
        return waits

    @staticmethod
    def _timing(flow: Entry, options: Options) -> None:
        ring = options.take("timeout", values.whole(0, 10**6), 15)
        if not 0 < ring <= 3600:
            flow.notes.append(f"timeout = {ring}: a ring lasts an hour at most")
        flow.data |= {
            "ring": f"{ring if 0 < ring <= 3600 else 3600}s",
            "cooldown": f"{options.take('retry', values.whole(0, 86400)) or 5}s",
            "waiting": str(options.take("maxlen", values.whole(0, 20_000)) or "unlimited"),
            "max_wait": "unlimited",
            "unstaffed_wait": "never",
        }
        joins, leaves = (
            options.take("joinempty", default="yes").lower(),
            options.take("leavewhenempty", default="no").lower(),
        )
        if joins not in TRUE or leaves not in FALSE:
            flow.data["unstaffed_wait"] = "0s"
            flow.notes.append(
                f"joinempty = {joins}, leavewhenempty = {leaves}: new and waiting callers alike leave as `unstaffed` "
                "when nobody is ON and reachable"
            )
        if within := options.take("servicelevel", values.whole(0, 86400)):
            flow.data["service_level"] = f"{within}s"
        if weight := options.take("weight", values.whole(-1000, 1000)):
            flow.data["priority"] = str(weight)
        if (pause := options.take("autopause", default="no").lower()) in (*TRUE, "all"):
            flow.data["auto_pause"] = {"after": "1"}
            if pause != "all":
                flow.notes.append(f"autopause = {pause}: the agent is paused in all groups")

    @staticmethod
    def _sounds(flow: Entry, options: Options) -> None:
        same = {"musicclass": "music", "announce": "whisper", "monitor-format": "record", "membergosub": "on_connect"}
        for theirs, ours in same.items():
            if value := options.take(theirs, flow_value(ours)):
                flow.data[ours] = value
        position = options.take("announce-position", values.one_of(["limit", "more", *TRUE, *FALSE]), "yes")
        wait = options.take("announce-holdtime", values.one_of(["once", *TRUE, *FALSE]), "yes")
        if every := options.take("announce-frequency", values.whole(0, 86400)):
            told = {"position": str(position not in FALSE).lower(), "wait": str(wait not in FALSE).lower()}
            flow.data["announce"] = told | {"every": f"{every}s"}
            if position in ("limit", "more") or wait == "once":
                flow.notes.append(
                    f"announce-position = {position}, announce-holdtime = {wait}: each is told every time"
                )
        sounds = options.take(
            "periodic-announce", lambda text: [flow_value("messages")(one.strip()) for one in text.split(",")]
        )
        if every := options.take("periodic-announce-frequency", values.whole(0, 86400)):
            flow.data |= {"messages": sounds or ["queue-periodic-announce"], "messages_every": f"{every}s"}
        elif sounds:
            flow.notes.append(f"periodic-announce = {','.join(sounds)}: never played, since it has no frequency")
