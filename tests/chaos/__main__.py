"""`make chaos`: a storm of every fault; one without kills, in which memory must stay flat; and one on a cluster."""

import asyncio
import shutil
import sys
import tempfile
import time
from pathlib import Path

import click

from tests.chaos import cluster
from tests.chaos.storm import FAULTS, HARMLESS, Storm

CHECKS = {
    "dropped": "no call is dropped, except by Asterisk's own restart",
    "double": "no router rings an agent who is being rung",
    "held": "no agent is left held",
    "switch": "every acknowledged switch survives",
}
STORMS = {
    "faults": (Storm, FAULTS, 3),
    "memory": (Storm, HARMLESS, 15),
    "cluster": (cluster.ClusterStorm, cluster.FAULTS, 3),
}


@click.command()
@click.argument("name", type=click.Choice(list(STORMS)))
@click.option("--calls", type=click.IntRange(100, 200_000), default=20_000)
@click.option("--seed", default=1)
def main(name, calls, seed):
    kind, faults, calm = STORMS[name]
    folder, began = Path(tempfile.mkdtemp(prefix="callwheel-chaos-")), time.monotonic()
    print(f"{name}: {calls:,} calls, seed {seed}; the logs are in {folder} unless it passes", flush=True)
    storm = asyncio.run(asyncio.wait_for(kind(folder, calls, seed, faults, calm=calm).run(), 400 + calls / 10))
    print(f"  {time.monotonic() - began:.0f}s; " + ", ".join(f"{kind} {n:,}" for kind, n in storm.tally.items()))
    verdicts = {text: storm.complaints[check] for check, text in CHECKS.items()}
    if name == "memory" and storm.placed == calls:
        (_, early), *_, (_, late) = storm.memory.items()
        text = f"memory is flat: {early:.1f} MB after a tenth of the calls, {late:.1f} MB after all"
        verdicts[text] = ["it grew by more than 10%"] * (late > 1.1 * early)
    if name == "cluster":
        verdicts[f"the standby takes over in time, at worst in these seconds: {storm.takeovers}"] = storm.complaints[
            "slow"
        ]
    for text, complaints in verdicts.items():
        print("  FAILED" if complaints else "  ok    ", text, *complaints[:10], sep="\n    " if complaints else " ")
    if any(verdicts.values()):
        sys.exit(1)
    shutil.rmtree(folder)


main()
