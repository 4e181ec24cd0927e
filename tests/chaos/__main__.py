"""`make chaos`: one storm of every fault, and one without kills, in which the router's memory must stay flat."""

import asyncio
import shutil
import sys
import tempfile
import time
from pathlib import Path

import click

from tests.chaos.storm import FAULTS, HARMLESS, Storm

CHECKS = {
    "dropped": "no call is dropped, except by Asterisk's own restart",
    "double": "the router rings no agent twice at once",
    "held": "no agent is left held",
    "switch": "every acknowledged switch survives",
}


def passes(title, calls, seed, faults, calm):
    folder, began = Path(tempfile.mkdtemp(prefix="callwheel-chaos-")), time.monotonic()
    print(f"{title}: {calls:,} calls, seed {seed}", flush=True)
    storm = asyncio.run(asyncio.wait_for(Storm(folder, calls, seed, faults, calm=calm).run(), 300 + calls / 10))
    print(f"  {time.monotonic() - began:.0f}s; " + ", ".join(f"{kind} {n:,}" for kind, n in storm.tally.items()))
    verdicts = {text: storm.complaints[check] for check, text in CHECKS.items()}
    if faults == HARMLESS and storm.placed == calls:
        (_, early), *_, (_, late) = storm.memory.items()
        text = f"memory is flat: {early:.1f} MB after a tenth of the calls, {late:.1f} MB after all"
        verdicts[text] = ["it grew by more than 10%"] * (late > 1.1 * early)
    for text, complaints in verdicts.items():
        print("  FAILED" if complaints else "  ok    ", text, *complaints[:10], sep="\n    " if complaints else " ")
    if any(verdicts.values()):
        print(f"  The logs are in {folder}.")
        return False
    shutil.rmtree(folder)
    return True


@click.command()
@click.option("--calls", type=click.IntRange(100, 200_000), default=20_000)
@click.option("--seed", default=1)
def main(calls, seed):
    runs = [passes("Every fault", calls, seed, FAULTS, calm=3), passes("No kills", calls, seed, HARMLESS, calm=15)]
    sys.exit(not all(runs))


main()
