"""One router's time as leader, as the rest of it needs to know of it. On SQLite it is the router's whole life."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from callwheel import shapes

SURE_FOR = 1.5
"""After the lock was last seen to be ours. A successor waits as long for a PBX that it cannot fence."""


@dataclass
class Term:
    epoch: int = 0
    """0 where there is no election."""
    addresses: Mapping[str, str] = field(default_factory=dict)
    """Ours among the file's `routers`, by the IP address that a PBX knows us by; or under "", whichever that is."""
    confirmed_at: float = field(default_factory=time.monotonic)
    routers: list[shapes.Router] = field(default_factory=list)
    highest_seen: int = 0
    why_over: str | None = None
    on_end: list[Callable[[], object]] = field(default_factory=list)

    @property
    def is_sure(self) -> bool:
        return not self.epoch or time.monotonic() - self.confirmed_at < SURE_FOR

    def address(self, seen_as: str) -> str:
        return self.addresses.get(seen_as) or self.addresses.get("", "")

    def outranked(self, epoch: int) -> None:
        self.highest_seen = max(self.highest_seen, epoch)
        self.end(f"a leader of epoch {epoch} has taken over")

    def end(self, why: str) -> None:
        if self.why_over is None:
            self.why_over = why
            for act in self.on_end:
                act()
