"""The agents' ON/OFF switches, as the engine, the store and the PBX's mirror share them."""

from collections.abc import Callable, Iterable, Mapping

from callwheel.access import trail
from callwheel.store.records import ConfirmationRecord
from callwheel.store.store import Store
from engine.commands import SwitchRecord
from engine.events import Decided


class Switchboard:
    def __init__(
        self,
        off: Mapping[str, SwitchRecord],
        known: set[str],
        confirmations: Iterable[ConfirmationRecord],
        store: Store,
        tell: Callable[[Decided], None],
        now: Callable[[], float],
    ) -> None:
        self._off = off
        self._known = known
        self._now = now
        self._confirmed = {(record.pbx, record.agent): record for record in confirmations}
        self._unsettled = {key for key, record in self._confirmed.items() if record.unsettled_since}
        self._store = store
        self._tell = tell

    def welcome(self, agents: Iterable[str], on: bool) -> None:
        """Give those who were never in the file their first switch."""
        for agent in agents:
            if agent not in self._known:
                self._known.add(agent)
                self._store.keep(SwitchRecord(agent, on))
                if on != self.is_on(agent):
                    self._tell(Decided(SwitchRecord(agent, on)))

    def is_on(self, agent: str) -> bool:
        return agent not in self._off

    def flip(self, agent: str, on: bool) -> None:
        if on != self.is_on(agent):
            self.switch_by_phone(SwitchRecord(agent, on))

    def switch_by_phone(self, switch: SwitchRecord) -> None:
        """The dialplan deals with these feature codes by itself, so no operation puts them in the audit trail."""
        agent = switch.agent
        was = self._off.get(agent, SwitchRecord(agent, True))
        self._tell(Decided(switch))
        if was != switch:
            details = {"agent": agent, "on": switch.is_on}
            self._store.keep(trail.entry(self._now(), agent, "phone", "switch", [trail.switched(was, switch)], details))

    def confirmed(self, pbx: str, agent: str) -> bool | None:
        record = self._confirmed.get((pbx, agent))
        return record.is_on if record else True

    def confirm(self, pbx: str, agent: str, on: bool | None) -> None:
        if on != self.confirmed(pbx, agent):
            self._keep(ConfirmationRecord(pbx, agent, on, None if on is None else self._now()))

    def settle(self, pbx: str, before: float) -> None:
        for record in self._due(pbx, before):
            self._keep(record._replace(unsettled_since=None))

    def distrust(self, pbx: str, before: float) -> None:
        for record in self._due(pbx, before):
            self._keep(record._replace(is_on=None, unsettled_since=None))

    def clock_stepped(self, by: float) -> None:
        for key in self._unsettled:
            record = self._confirmed[key]
            self._confirmed[key] = record._replace(unsettled_since=(record.unsettled_since or 0) + by)

    def _due(self, pbx: str, before: float) -> list[ConfirmationRecord]:
        records = [self._confirmed[key] for key in self._unsettled]
        return [one for one in records if one.pbx == pbx and one.unsettled_since and one.unsettled_since < before]

    def _keep(self, record: ConfirmationRecord) -> None:
        self._confirmed[record.pbx, record.agent] = record
        (self._unsettled.add if record.unsettled_since else self._unsettled.discard)((record.pbx, record.agent))
        self._store.keep(record)
