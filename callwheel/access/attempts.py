"""Limits on guessing passwords."""

from collections.abc import Callable

from engine.recent import Recent

PERIOD = 15 * 60


class Attempts:
    """Most tightly for one name from one address, so that a stranger cannot easily lock its owner out."""

    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._failed: Recent[list[float]] = Recent()

    @staticmethod
    def _limits(name: str, address: str) -> dict[str, int]:
        return {f"both {address} {name.lower()}": 5, f"name {name.lower()}": 25, f"address {address}": 100}

    def begin(self, name: str, address: str) -> float:
        """How long they must wait; or 0, and the attempt counts as failed until it is known not to be."""
        now, limits = self._now(), self._limits(name, address)
        recent = {key: [at for at in self._failed.get(key, ()) if at > now - PERIOD] for key in limits}
        wait = max((times[0] + PERIOD - now for key, times in recent.items() if len(times) >= limits[key]), default=0)
        if not wait:
            for key, times in recent.items():
                self._failed.pop(key, None)
                self._failed.note(key, [*times, now])
        return wait

    def forgive(self, name: str) -> None:
        """Forget the failures for this name. The limit on each address stays."""
        for key in [key for key in self._failed if not key.startswith("address ")]:
            if key.split(" ", 2 if key.startswith("both ") else 1)[-1] == name.lower():
                del self._failed[key]

    def succeeded(self, name: str, address: str) -> None:
        own, *shared = self._limits(name, address)
        self._failed.pop(own, None)
        for key in shared:
            del self._failed.get(key, [])[-1:]
