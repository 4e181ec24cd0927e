"""What follows by itself from a change or from time passing: above all, freed agents meet waiting calls."""

from engine import opening, unstaffed, waiting, workload
from engine.commands import OverrideRecord, SwitchRecord
from engine.floor import Floor, Subject
from engine.layout import lay_out
from engine.memory import Memory
from engine.model import Agent, Call, Flow, Group, Pool, Turn
from engine.plan import Plan
from engine.routing import Routing
from engine.words import CallState


class Dispatcher:
    def __init__(self, floor: Floor, routing: Routing) -> None:
        self._floor = floor
        self._routing = routing
        self._day = 0
        floor.agenda.set(floor.memory, floor.now)

    def settle(self) -> None:
        """Go on until no agent is free while a call that they may take is waiting."""
        floor = self._floor
        while floor.reskilled:
            group, skills = floor.reskilled.popitem()[0]
            for stake in group.stakes:
                unstaffed.check(floor, stake.flow, [skills])
        while floor.restaffed:
            for call in self._affected_by(floor.restaffed.popitem()[0]):
                waiting.rejoin(floor, call)
        if floor.stranded:
            self._reroute_stranded()
        if floor.stirred:
            self._serve_waiting()

    def _reroute_stranded(self) -> None:
        stranded, self._floor.stranded = self._floor.stranded, []
        for call in stranded:
            waiting.leave(self._floor, call)
        for turn in sorted(call.turn for call in stranded):
            self._serve_waiting(ahead_of=turn)
            self._routing.route(turn[-1])

    def _affected_by(self, restaffed: Group | Pool) -> list[Call]:
        """The waiting calls whose reach depends on whether anybody is there."""
        if isinstance(restaffed, Pool):
            whole_group = restaffed.group.pools[()] == [restaffed]
            return [] if whole_group else [turn[-1] for turn in restaffed.line]
        return [call for stake in restaffed.stakes if stake.flow.plan.waiting is None for call in stake.placed]

    def _serve_waiting(self, ahead_of: Turn | None = None) -> None:
        floor = self._floor
        while floor.stirred:
            floor.stirred = {taker: None for taker in floor.stirred if taker.line and taker.free}
            first = min(taker.line[0] for taker in floor.stirred) if floor.stirred else None
            if first is None or (ahead_of and ahead_of < first):
                return
            self._routing.serve(first[-1])

    def catch_up(self) -> None:
        """Act on every deadline that has come, the earliest first."""
        floor = self._floor
        while (due := floor.agenda.next) <= floor.now:
            while (subject := floor.agenda.pop_due(due)) is not None:
                self._act_on(subject)
            self.settle()

    def _act_on(self, subject: Subject) -> None:
        floor = self._floor
        match subject:
            case Agent():
                subject.rest = None
                floor.refresh(subject)
            case Call() if floor.now >= subject.timeout_at:
                self._routing.time_out(subject)
            case Call() if subject.awaits:
                floor.stranded.append(subject)
            case Call():
                waiting.rejoin(floor, subject)
            case Flow():
                for call in list(subject.waiting):
                    if unstaffed.is_deserted(floor, call):
                        self._routing.desert(call)
                    else:
                        unstaffed.watch(floor, call)
            case Memory():
                floor.out += subject.expire(floor.plan, floor.now)
                if self._day != (day := floor.day):
                    self._day = day
                    workload.turn_the_day(floor)
                opening.review(floor)
                self._sweep_next_minute()
            case OverrideRecord():
                opening.override(floor, OverrideRecord(subject.schedule, None, floor.now))
            case SwitchRecord():
                floor.switch(SwitchRecord(subject.agent, True))

    def _sweep_next_minute(self) -> None:
        self._floor.agenda.set(self._floor.memory, self._floor.clock_good_until)

    def replan(self, plan: Plan) -> None:
        """Waiting calls step out of their lines while the floor is laid out anew, and keep their turns."""
        floor = self._floor
        waiters = [(call, call.awaits) for call in floor.calls.values() if call.state is CallState.WAITING]
        for call, _ in waiters:
            waiting.leave(floor, call)
        lay_out(floor, plan)
        floor.restaffed.clear()
        floor.reskilled.clear()
        floor.stranded.clear()
        opening.review(floor, since=floor.now if floor.calls else None)
        for call, awaits in waiters:
            if awaits and not (awaits.present and awaits is self._routing.sticky_agent(call)):
                floor.stranded.append(call)
            else:
                waiting.join(floor, call, awaits)
        self.catch_up()  # A limit may have been shortened.
