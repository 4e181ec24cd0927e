"""Steps one router's wall clock, with Debian's libfaketime. Its monotonic clock and the machine's do not change.

clock = FakeClock(tmp_path)
site = await start(prepare=clock.prepare)  # Or `clock.control(lab.router)`, before the router starts.
clock.set(+600)  # Ten minutes fast.
clock.set(0)  # Correct again.
"""

import time
from pathlib import Path


class FakeClock:
    def __init__(self, folder, name="clock"):
        self._file = folder / f"{name}.faketime"
        self.set(0)

    def set(self, offset):
        """Make the clock this many seconds fast, or slow if the offset is negative. It holds across restarts."""
        self.offset = offset
        draft = self._file.with_suffix(".draft")
        draft.write_text(f"{offset:+.3f}\n")
        draft.replace(self._file)  # In one step, since the router reads the file whenever it reads the time.

    def now(self):
        return time.time() + self.offset

    def control(self, child):
        """Run a lab's child process on this clock, from its next start. `time.sleep` fails in such a process."""
        libraries = list(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
        assert libraries, "libfaketime is not installed: run `make testing-tools`"
        settings = {
            "LD_PRELOAD": libraries[0],
            "FAKETIME_TIMESTAMP_FILE": self._file,
            "FAKETIME_NO_CACHE": 1,
            "FAKETIME_DONT_FAKE_MONOTONIC": 1,
            "FAKETIME_FORCE_MONOTONIC_FIX": 0,
            "NO_FAKE_STAT": 1,
        }
        child.command = ["env", *(f"{name}={value}" for name, value in settings.items()), *child.command]

    async def prepare(self, lab, _stack):
        """For the `prepare` argument of the SIP tests' `start`."""
        self.control(lab.router)
