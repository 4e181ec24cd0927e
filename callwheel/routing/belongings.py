"""What the router keeps under an agent's or a group's id, and must put aside when the id passes to another holder."""

from typing import Any

from callwheel.access.pins import Pins
from callwheel.routing.router import Router
from callwheel.store.records import PinRecord
from callwheel.store.store import Store
from engine.commands import LoginRecord, MembershipRecord, SwitchRecord, TallyRecord
from engine.events import Decided, WrapupChanged

Kept = dict[str, Any]
"""It is stored as JSON. An empty one is what a new agent or group begins with."""


class Belongings:
    def __init__(self, router: Router, pins: Pins, store: Store) -> None:
        self._router = router
        self._floor = router.engine.floor
        self._pins = pins
        self._store = store

    def of_agent(self, agent: str) -> Kept:
        floor, pin = self._floor, self._pins.of(agent)
        return {
            "switch": floor.off.get(agent, SwitchRecord(agent, True))._asdict(),
            "off_in": sorted(floor.away.get(agent, ())),
            "tally": (floor.agents[agent].tally if agent in floor.agents else TallyRecord(agent))._asdict(),
            "pin": pin._asdict() if pin else None,
        }

    def give_agent(self, agent: str, kept: Kept, starts_on: bool) -> None:
        floor, tell = self._floor, self._router.tell
        tell(Decided(SwitchRecord(**kept["switch"]) if kept else SwitchRecord(agent, starts_on)))
        off_in = set(kept.get("off_in", ()))
        for group in sorted(off_in ^ floor.away.get(agent, set())):
            tell(Decided(MembershipRecord(agent, group, group not in off_in)))
        tally = TallyRecord(**kept["tally"]) if kept else TallyRecord(agent)
        tell(Decided(tally if tally.day == floor.day else tally._replace(calls=0, talk=0)))
        self._pins.put(PinRecord(**kept["pin"]) if kept.get("pin") else PinRecord(agent, ""))

    def clear_desk(self, agent: str) -> None:
        """A desk login and a wrap-up end with the person's shift, so they are not put aside."""
        logout = LoginRecord(agent, None, self._router.now())
        self._router.tell(Decided(logout))
        self._store.keep(logout)  # The store still has the login of an agent who was removed while no router ran.
        self._router.tell(WrapupChanged(agent, None))

    def of_group(self, group: str) -> Kept:
        return {"off": sorted(agent for agent, groups in self._floor.away.items() if group in groups)}

    def give_group(self, group: str, kept: Kept) -> None:
        off = set(kept.get("off", ()))
        for agent in sorted(off ^ set(self.of_group(group)["off"])):
            self._router.tell(Decided(MembershipRecord(agent, group, agent not in off)))
