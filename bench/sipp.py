"""SIPp as the phones, and its trace as the stopwatch."""

import re
import shutil
import signal
from dataclasses import dataclass
from pathlib import Path

from callwheel.config.values import Address
from callwheel.lab.processes import Child
from callwheel.problem import Problem

SCENARIOS = Path(__file__).with_name("scenarios")


@dataclass(frozen=True)
class Message:
    at: float
    method: str
    user: str
    """Whom the INVITE of its dialog was for."""
    dialog: str


class Sipp(Child):
    def __init__(self, scenario: str, folder: Path, address: Address, *options: object) -> None:
        if not shutil.which("sipp"):
            raise Problem("SIPp is missing: run `make bench`, or install Debian's sip-tester")
        self._trace = folder / f"{scenario}.trace"
        self._names = folder / f"{scenario}.names"
        self._trace.unlink(missing_ok=True)
        command = [
            *("sipp", "-sf", SCENARIOS / f"{scenario}.xml", "-nostdin", "-aa", "-timeout", "600"),
            *("-i", address.host, "-p", address.port, "-bind_local", "-ci", address.host, "-mi", address.host),
            *("-trace_shortmsg", "-shortmessage_file", self._trace, "-trace_logs", "-log_file", self._names, *options),
            *("-buff_size", 8 << 20),
        ]
        super().__init__(f"SIPp as the {scenario}", list(map(str, command)), folder / f"{scenario}.log")

    @property
    def finished(self) -> bool:
        return self.process is None or self.process.poll() is not None

    async def quit(self) -> None:
        await self.stop(signal.SIGINT)

    def first_rings(self) -> dict[str, float]:
        """By the caller's name."""
        names = dict(re.findall(r'(\S+) +"(\d+)"', self._names.read_text()))
        return {names[ring.dialog]: ring.at for ring in reversed(self.requests("INVITE")) if ring.dialog in names}

    def requests(self, method: str) -> list[Message]:
        """Those sent or received, without retransmissions."""
        users: dict[str, str] = {}
        found: dict[str, Message] = {}
        for line in self._trace.read_text().splitlines() if self._trace.exists() else ():
            fields = line.split("\t")
            if len(fields) == 7:
                _, _, at, _, dialog, _, first_line = fields
                verb, _, target = first_line.partition(" ")
                users.setdefault(dialog, target.removeprefix("sip:").partition("@")[0])
                if verb == method:
                    found.setdefault(dialog, Message(float(at), verb, users[dialog], dialog))
        return list(found.values())
