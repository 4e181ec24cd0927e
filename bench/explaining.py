"""How long `why` and `simulate` take, from the shell."""

import json
import subprocess
import sys
import time
from pathlib import Path

from bench.history import call_centre
from bench.rig import Rig
from bench.rows import ROUNDS, Row, under
from callwheel import control


def _timed(ready: Rig, words: str) -> float:
    began = time.perf_counter()
    subprocess.run(
        [Path(sys.executable).with_name("callwheel"), *words.split()], cwd=ready.folder, check=True, capture_output=True
    )
    return time.perf_counter() - began


def time_commands(ready: Rig) -> list[Row]:
    calls = [control.ask(ready.file, "list_calls", until=f"{days}d", limit=1)["rows"][0] for days in range(1, 29, 3)]
    asked = [1000 * _timed(ready, f"why {call[key]}") for call in calls for key in ("id", "uniqueid", "caller")]
    (ready.folder / "day.yaml").write_text(json.dumps({"pbx": {"main": {}}} | call_centre(500)))
    rates = " ".join(f"--calls-per-hour flow{number}={100_000 / 24 / 5:.3f}" for number in range(5))
    day = [_timed(ready, f"simulate -c day.yaml {rates} --hours 24 --talk 7m --patience 2m") for _ in range(ROUNDS)]
    return [
        under("callwheel why, from the shell", asked, 200),
        under("simulating 100,000 calls for 500 agents", day, 10, "s"),
    ]
