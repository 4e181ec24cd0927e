"""The record of who holds each agent's and group's id. `callwheel.store.holders` explains the words."""

from collections.abc import Callable

from callwheel.problem import Missing, Problem
from callwheel.store.contents import Contents
from callwheel.store.holders import AGENT, GROUP, Holders, id_of, is_key, key_of
from callwheel.store.records import TenureRecord
from callwheel.store.redating import ClockStep

LEAST_TENURE = 0.001
"""Tenures stay in order, even if the clock has been set back."""


class Tenures:
    def __init__(self, contents: Contents, keep: Callable[[TenureRecord], None]) -> None:
        self._keep = keep
        self._tenures: dict[tuple[str, str], list[TenureRecord]] = {}
        self._holders: Holders | None = None
        for tenure in sorted(contents.tenures):
            self._tenures.setdefault((tenure.kind, tenure.id), []).append(tenure)
        # The store may know an id that has no tenure: the first release kept none, and a user can be added early.
        known = {
            AGENT: [*contents.agents, *(user.agent for user in contents.users if user.agent)],
            GROUP: [
                *(name.removeprefix("group ") for name in contents.editions if name.startswith("group ")),
                *(group for user in contents.users for group in user.groups.split()),
            ],
        }
        for kind, names in known.items():
            for name in names:
                if not is_key(name):
                    self._tenures.setdefault((kind, name), [TenureRecord(kind, name, 0, 1)])

    @property
    def holders(self) -> Holders:
        if self._holders is None:
            self._holders = Holders(tenure for tenures in self._tenures.values() for tenure in tenures)
        return self._holders

    def latest(self, kind: str, name: str) -> TenureRecord | None:
        tenures = self._tenures.get((kind, name))
        return tenures[-1] if tenures else None

    def every_latest(self, kind: str) -> list[TenureRecord]:
        return [tenures[-1] for tenures in self._tenures.values() if tenures[-1].kind == kind]

    def last_of(self, tenure: TenureRecord) -> TenureRecord:
        """The last tenure of the same holder, as it stands now."""
        return [one for one in self._tenures[tenure.kind, tenure.id] if one.holder == tenure.holder][-1]

    def put(self, tenure: TenureRecord) -> TenureRecord:
        """A new tenure, or a change to one."""
        others = [one for one in self._tenures.get((tenure.kind, tenure.id), ()) if one.since != tenure.since]
        self._tenures[tenure.kind, tenure.id] = sorted([*others, tenure])
        self._holders = None
        self._keep(tenure)
        return tenure

    def hand_over(self, latest: TenureRecord, now: float, to: TenureRecord | None) -> TenureRecord:
        """Begin the id's next tenure: for an earlier holder, or with none for a new one."""
        holder = to.holder if to else 1 + max(one.holder for one in self._tenures[latest.kind, latest.id])
        return self.put(TenureRecord(latest.kind, latest.id, max(now, latest.since + LEAST_TENURE), holder))

    def redate(self, step: ClockStep) -> None:
        """Tenures move together with the history that a fast clock has dated. The store moves its own rows."""

        def moved(at: float) -> float:
            return at + step.by if at >= step.misdated_since else at

        for tenures in self._tenures.values():
            tenures[:] = [one._replace(since=moved(one.since), until=one.until and moved(one.until)) for one in tenures]
        self._holders = None

    def merge(self, tenure: TenureRecord, into: TenureRecord) -> None:
        """These two holders are one person."""
        for one in self._tenures[tenure.kind, tenure.id]:
            if one.holder == tenure.holder:
                self.put(one._replace(holder=into.holder))

    def to_restore(self, kind: str, name: str) -> TenureRecord:
        """The last tenure of the holder with this key; or, for a plain id, of the holder who was removed last."""
        tenures = self._tenures.get((kind, id_of(name)), [])
        present = [one.holder for one in tenures[-1:] if one.until is None]
        removed = {key_of(one): one for one in tenures if one.holder not in present}
        if not removed:
            raise Missing(f"no {kind} with the id {id_of(name)} has been removed, so there is none to restore")
        choices = ", ".join(f"{key} ({one.name})" if one.name else key for key, one in removed.items())
        if is_key(name):
            if name not in removed:
                raise Missing(f"{name} is no removed {kind}; choose from {choices}")
            return removed[name]
        if sum(one.holder in present for one in tenures) > 1:
            raise Problem(f"{name} has been restored already. To restore another in their place, name one: {choices}")
        return max(removed.values(), key=lambda one: one.since)
