"""The agents' ON/OFF switches, as the engine, the store and the PBX's mirror share them."""

from collections.abc import Callable, Container, Iterable

import structlog

from callwheel.store.rows import ConfirmationRecord, SwitchRecord
from callwheel.store.store import Store
from engine.events import Switched

log = structlog.get_logger()


class Switchboard:
    def __init__(
        self,
        off: Container[str],
        confirmations: Iterable[ConfirmationRecord],
        store: Store,
        tell: Callable[[Switched], None],
    ) -> None:
        self._off = off
        self._confirmed = {(pbx, agent): on for pbx, agent, on in confirmations}
        self._store = store
        self._tell = tell

    def is_on(self, agent: str) -> bool:
        return agent not in self._off

    def flip(self, agent: str, on: bool) -> None:
        self._store.keep(SwitchRecord(agent, on))
        if on != self.is_on(agent):
            self._tell(Switched(agent, on))
            log.info("agent switched", agent=agent, to="ON" if on else "OFF")

    def confirmed(self, pbx: str, agent: str) -> bool | None:
        return self._confirmed.get((pbx, agent), True)

    def confirm(self, pbx: str, agent: str, on: bool | None) -> None:
        if on != self.confirmed(pbx, agent):
            self._confirmed[pbx, agent] = on
            self._store.keep(ConfirmationRecord(pbx, agent, on))
