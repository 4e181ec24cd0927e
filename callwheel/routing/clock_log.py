"""What the wall clock has done, in spells. A spell ends when the clock jumps or the machine restarts.

The log is stored, and answers two questions that the wall clock cannot be trusted with: how long the router was
stopped, and which history is really older than `retention`.
"""

from collections.abc import Sequence
from math import inf

from callwheel.store.redating import ClockStep
from callwheel.store.spells import Spell

JUMP = 60.0
"""Seconds. A spell goes on through smaller steps, until they add up to this."""
UNDONE_WITHIN = 86400.0
"""A jump forward was a mistake if it is taken back exactly within this time."""
CORRECTED_WITHIN = 900.0
"""It was also a mistake if a part of it is taken back within this time, as when a machine starts with a fast clock."""


class ClockLog:
    def __init__(self, saved: Sequence[Spell], boot: str, uptime: float, wall: float) -> None:
        """`boot` names this run of the machine, and `uptime` is its monotonic clock."""
        self._spells = list(saved)
        last = saved[-1] if saved else Spell(0, 0, 0, "", 0, 0, 0)
        self.is_unbroken = last.boot == boot and last.uptime <= uptime
        """Whether the monotonic clock tells how long ago the stored times were written."""
        if not self.is_unbroken:
            # If the wall clock is behind what was stored, we start from the stored time, and then step back.
            start = max(wall, last.seen_at)
            self._spells.append(Spell(last.serial + 1, start, 0, boot, uptime, start, last.steps))

    @property
    def current(self) -> Spell:
        return self._spells[-1]

    def advance(self, uptime: float) -> Spell:
        spell = self.current
        passed = uptime - spell.uptime
        self._spells[-1] = spell._replace(lasted=spell.lasted + passed, uptime=uptime, seen_at=spell.seen_at + passed)
        return self.current

    def step(self, by: float) -> ClockStep:
        """Call `advance` first."""
        spell = self.current
        stepped = spell._replace(seen_at=spell.seen_at + by, steps=spell.steps + 1)
        misdated_since = inf
        if abs(stepped.seen_at - spell.ended_at) <= JUMP:
            self._spells[-1] = stepped
        elif self._corrects_a_fast_clock(by):
            misdated_since = spell.began_at - JUMP / 2
            self._spells[-1] = stepped._replace(began_at=spell.began_at + by)
        else:
            self._spells.append(stepped._replace(serial=spell.serial + 1, began_at=stepped.seen_at, lasted=0))
        return ClockStep(by, self._spells[-2:], misdated_since)

    def _corrects_a_fast_clock(self, by: float) -> bool:
        """Whether this spell began with a jump forward, and the step takes back that jump or a part of it.

        All history that is dated within the spell was then made in it, and there is a gap to move it back into.
        """
        *earlier, spell = self._spells
        jumped_by = spell.began_at - max((one.ended_at for one in earlier), default=inf)
        left_over = jumped_by + by
        if by > 0 or jumped_by < JUMP or left_over < -JUMP:
            return False
        return spell.lasted < (UNDONE_WITHIN if left_over < JUMP else CORRECTED_WITHIN)

    def expired(self, retention: float) -> tuple[float, float]:
        """The history between these two times has really been kept for `retention`.

        We count back through the spells, so time that the clock jumped over does not count.
        """
        left, recent = retention, list[Spell]()
        for spell in reversed(self._spells):
            before = spell.ended_at - left
            if spell.lasted >= left:
                break
            left -= spell.lasted
            recent.append(spell)
        before = min(before, self.current.seen_at - retention)
        # A clock that was slow gave old dates to recent history.
        after = max((spell.ended_at + JUMP for spell in recent if spell.began_at < before), default=-inf)
        return after, before
