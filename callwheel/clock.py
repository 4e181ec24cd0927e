"""The router's clock. callwheel/routing/timekeeper.py keeps it in step with the machine's."""

import time

SMALLEST_STEP = 0.1
"""Seconds. Smaller steps are left until they add up to this."""


class Clock:
    """Wall-clock seconds that advance with the monotonic clock, and jump only when `step` is called.

    So the difference between two readings is a true length of time, unless there was a step between them. Whoever
    keeps a reading must listen to the Timekeeper for steps. To time something, use `time.monotonic` instead.
    """

    def __init__(self, offset: float | None = None) -> None:
        self.offset = time.time() - time.monotonic() if offset is None else offset
        """What this clock shows when the monotonic clock shows 0."""

    def __call__(self) -> float:
        return time.monotonic() + self.offset

    def step(self, by: float) -> None:
        self.offset += by

    def behind_by(self) -> float:
        """How far the machine's wall clock has been stepped away from this one, or 0 if it has not."""
        before, wall, after = self(), time.time(), self()
        # The process can be paused between two readings. That pause is no step.
        return wall - after if abs(wall - after) > SMALLEST_STEP + (after - before) else 0
