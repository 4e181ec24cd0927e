"""Compares what Callwheel and Queue() recorded with what the phones saw."""

from collections import Counter, defaultdict

from tests.handovers.scene import LATE, Visit

ENDINGS = ("COMPLETECALLER", "COMPLETEAGENT", "BLINDTRANSFER", "ATTENDEDTRANSFER", "ABANDON")
QUEUE_LATE = 3.0
"""app_queue follows a talk on a thread of its own, which a busy machine keeps waiting."""


def disagreements(seen, recorded, late=LATE):
    """The fields in which a record differs from what the phones saw, with a few words on each."""
    for name in ("result", "agent", "ending"):
        if getattr(recorded, name) != getattr(seen, name):
            yield name, f"is {getattr(recorded, name)}, but the phones saw {getattr(seen, name)}"
    for name in ("arrived", "answered", "ended"):
        at, moment = getattr(recorded, name), getattr(seen, name)
        if (at is None) != (moment is None):
            yield name, "is missing" if at is None else "never happened"
        elif moment and not moment.began - 0.01 <= at <= moment.seen + late:
            yield name, f"is {at - moment.began:+.1f}s from the step, which took {moment.seen - moment.began:.1f}s"


class Judge:
    def __init__(self, theatre):
        self._theatre, self._lab = theatre, theatre.lab
        self._was_watched = theatre.was_watched
        self._logged = defaultdict(list)
        for line in (self._lab.folder / "pbx/log/queue_log").read_text().splitlines():
            _, _, queue, _, event, *_ = line.split("|")
            self._logged[queue].append(event)
        self._calls = self._lab.history("SELECT * FROM calls")
        self._pairs = self._lab.history("SELECT * FROM sticky")

    def faults(self, states):
        """`states` has each agent's state, as the router shows it."""
        for scene in self._theatre.scenes:
            found = [f"the script broke off: {scene.mishap}"] if scene.mishap else self._of_scene(scene, states)
            yield from (f"{scene.row.name} ({scene.first.name}): {scene.system}: {fault}" for fault in found)

    def _of_scene(self, scene, states):
        for stop, queue in (("first", scene.first), ("second", scene.second)):
            if scene.system == "callwheel":
                faults = [*self._of_flow(scene, queue), *self._of_agents(scene, queue, states)]
            else:
                differences = disagreements(queue.visit, self._told_by_queue(queue), QUEUE_LATE) if queue.visit else ()
                faults = [fault for fault in differences if f"{stop}.{fault[0]}" not in scene.row.queue_is_wrong]
            yield from (f"{stop}.{name} {words}" for name, words in faults)

    def _ending(self, queue):
        return "+".join(event for event in self._logged[queue.name] if event in ENDINGS) or None

    def _told_by_queue(self, queue):
        """Its events give finer times than its log does."""
        visit = Visit(ending=self._ending(queue))
        for at, event in self._theatre.tap.events:
            match event["Event"] if event.get("Queue") == queue.name else None:
                case "QueueCallerJoin":
                    visit.arrived = at
                case "QueueCallerLeave" if not visit.answered:
                    visit.result, visit.ended = "abandoned", at
                case "AgentConnect":
                    visit.result, visit.agent, visit.answered, visit.ended = "answered", event["MemberName"], at, None
                case "AgentComplete":
                    visit.ended = at
        return visit

    def _of_flow(self, scene, queue):
        calls = [call for call in self._calls if call["flow"] == queue.name]
        if len(calls) != bool(queue.visit):
            yield "history", f"has {len(calls)} calls"
        if len(calls) != 1 or not queue.visit:
            return
        [call] = calls
        times = call["arrived_at"], call["answered_at"], call["ended_at"]
        recorded = Visit(call["result"], call["agent"], self._ending(queue), *times)
        unknown = scene.row.unknown_with_no_router if queue is scene.first and not self._was_watched else set()
        yield from (fault for fault in disagreements(queue.visit, recorded) if fault[0] not in unknown)
        if "ended" in unknown and recorded.ended is None and recorded.result != "lost":
            yield "result", f"is {recorded.result}, though its end is unknown"

        logged = Counter(self._logged[queue.name])
        if (logged["ENTERQUEUE"], logged["CONNECT"]) != (1, queue.visit.result == "answered"):
            yield "queue_log", f"has {self._logged[queue.name]}"

        number = queue.caller or scene.customer_number
        identity = None if scene.row.options.get("withheld") else number.replace("077", "+4477", 1)
        if (call["caller"], call["identity"]) != (number, identity):
            yield "caller", f"is {call['caller']} ({call['identity']}), and not {number} ({identity})"
        pairs = [(pair["caller"], pair["agent"]) for pair in self._pairs if pair["flow"] == queue.name]
        if pairs != ([(identity, queue.visit.agent)] if identity and queue.visit.agent else []):
            yield "sticky", f"has the pairs {pairs}"

    def _of_agents(self, scene, queue, states):
        for agent, rings in Counter(ring.agent for ring in scene.rings_of(queue) if ring not in scene.refused).items():
            if rings > 1:
                yield "phones", f"of {agent} rang {rings} times"
        for agent in queue.agents:
            talked = queue.visit and queue.visit.agent == agent
            resting = {"wrapup"} if self._was_watched else {"wrapup", "free"}
            if states[agent] not in (resting if talked else {"free"}):
                yield "state", f"of {agent} is {states[agent]} at the end"
