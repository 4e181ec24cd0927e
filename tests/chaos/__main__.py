"""`make chaos`: a storm of every fault; one without kills, in which memory must stay flat; and one on a cluster."""

import asyncio
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import click

from tests.chaos.cluster import ClusterFaults, ClusterStorm
from tests.chaos.faults import Faults
from tests.chaos.storm import Storm
from tests.chaos.traffic import KINDS, TRANSFERS

CHECKS = {
    "dropped": "no call is dropped, except by Asterisk's own restart",
    "double": "neither the router nor the fallback rings an agent who has a call",
    "held": "no agent is left held",
    "switch": "every acknowledged switch survives",
    "raised": "the router logs no exception",
    "history": "the history agrees with the phones",
    "queue_log": "queue_log agrees with the phones",
    "cdrs": "the CDRs agree with the phones",
}
STORMS = {
    "faults": (Storm, Faults.ALL, 3),
    "memory": (Storm, Faults.HARMLESS, 15),
    "cluster": (ClusterStorm, ClusterFaults.ALL, 3),
}


def print_counts(storm):
    traffic, records, errors = storm.traffic, storm.records, storm.judge.errors
    visits = [visit for customer in traffic.customers for visit in customer.visits]
    sections = {
        "calls": {kind: traffic.tally[kind] for kind in KINDS if kind not in TRANSFERS},
        "transfers": {kind: traffic.tally[kind] for kind in TRANSFERS},
        "of all these": {
            "rung by the fallback": traffic.hunted,
            "in the ring_all flow": sum(visit.flow == "all" for visit in visits),
        },
        "besides": {"live when Asterisk was killed": sum(bool(one.cut_off) for one in traffic.customers)},
        "faults": storm.fault_tally,
        "records": {"history": len(records.history), "queue_log": len(records.queue_log), "CDRs": len(records.cdrs)},
    }
    for heading, counts in sections.items():
        print(f"  {heading}:", "; ".join(f"{name} {count:,}" for name, count in counts.items()))
    print(f"  errors in the history's waits and talks: median {median(errors):.3f}s, most {max(errors):.2f}s")


@click.command()
@click.argument("name", type=click.Choice(list(STORMS)))
@click.option("--calls", type=click.IntRange(100, 200_000), default=20_000)
@click.option("--seed", default=1)
def main(name, calls, seed):
    kind, faults, calm = STORMS[name]
    folder, began = Path(tempfile.mkdtemp(prefix="callwheel-chaos-")), time.monotonic()
    print(f"{name}: {calls:,} calls, seed {seed}; the logs are in {folder} unless it passes", flush=True)
    storm = asyncio.run(asyncio.wait_for(kind(folder, calls, seed, faults, calm=calm).run(), 400 + calls / 10))
    print(f"  it took {time.monotonic() - began:.0f}s")
    print_counts(storm)
    verdicts = {text: storm.complaints[check] for check, text in CHECKS.items()}
    if name == "memory" and len(storm.traffic.customers) == calls:
        early, *_, late = storm.memory.values()
        text = f"memory is flat: {early:.1f} MB after a tenth of the calls, {late:.1f} MB after all"
        verdicts[text] = ["it grew by more than 10%"] * (late > 1.1 * early)
    if name == "cluster":
        text = f"the standby takes over in time, at worst in these seconds: {storm.faults.takeovers}"
        verdicts[text] = storm.faults.slow
    for text, complaints in verdicts.items():
        print("  FAILED" if complaints else "  ok    ", text, *complaints[:10], sep="\n    " if complaints else " ")
    if any(verdicts.values()):
        sys.exit(1)
    shutil.rmtree(folder)


main()
