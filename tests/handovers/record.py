"""Records the AMI streams that test_replays.py plays back: `python -m tests.handovers.record`.

Run it after a change to the table, to the dialplan's events, or to the headers that the router reads.
"""

import asyncio
import json
import re
import tempfile
from dataclasses import asdict
from pathlib import Path

from tests.handovers.scene import Moment
from tests.handovers.table import TABLE
from tests.handovers.theatre import Theatre

STREAMS = Path(__file__).with_name("streams")
RECORDED = (("22", "one ring"), ("16", "ring_all"))
REPLAYED = [row for row in TABLE if row.options.get("to") != "elsewhere"]
"""A redirect out of Callwheel leaves no trace in the events."""
PARTY = "(Uniqueid|Linkedid|CallerIDNum|CallerIDName)"
KEPT_HEADERS = {
    "AttendedTransfer": rf"Result|Dest\w+|\w+BridgeUniqueid|\w+Transferer(Unique|Linked)id|Transfer(ee|Target){PARTY}",
    "BlindTransfer": "Result|TransfererUniqueid|Extension|Context",
    "BridgeEnter": "Uniqueid|SwapUniqueid|BridgeUniqueid|BridgeNumChannels",
    "DialBegin": "(Dest)?(Uniqueid|Channel)|DialString|Exten|Context",
    "DialEnd": "(Dest)?(Uniqueid|Channel)|DialStatus|Context",
    "Hangup": "Uniqueid|Channel",
    "HangupRequest": "Uniqueid|Channel",
    "Newexten": f"{PARTY}|AppData",
    "UserEvent": f"{PARTY}|UserEvent|Claim|Group|At|Ended",
}
"""Only what the router reads, to keep the files small. Newexten stands for the call's request to the router."""


def channels_in(event):
    return {value for name, value in event.items() if name.endswith(("Uniqueid", "Linkedid")) and "Bridge" not in name}


def events_of(scene, events):
    """Those of the channels that entered its queues, and of all the channels that these ever met."""
    names = {queue.name for queue in scene.queues}
    channels = {event["Uniqueid"] for _, event in events if event.get("Queue") in names}
    while True:
        own = [(at, event) for at, event in events if channels & channels_in(event)]
        met = set().union(*(channels_in(event) for _, event in own))
        if met <= channels:
            return [(at, event) for at, event in own if event["Event"] in KEPT_HEADERS and "Queue" not in event]
        channels |= met


def shortened(name, value):
    """A uniqueid begins with the time, and a bridge's id is a UUID."""
    if "Bridge" in name and name.endswith("Uniqueid"):
        return value[:8]
    return value.rpartition(".")[2] if name.endswith(("Uniqueid", "Linkedid")) else value


def lines_of(scene, events):
    """First what the phones saw, and then one event on each line. Times count from the first event."""
    events = events_of(scene, events)
    start = events[0][0]
    seen = {}
    for queue in scene.queues:
        if queue.visit:
            seen[queue.name] = asdict(queue.visit) | {"caller": queue.caller or scene.customer_number}
            for name, moment in vars(queue.visit).items():
                if isinstance(moment, Moment):
                    seen[queue.name][name] = [round(moment.began - start, 3), round(moment.seen - start, 3)]
    yield {"row": scene.row.name, "withheld": scene.row.options.get("withheld", False), "seen": seen}
    for at, event in events:
        kept = {
            name: shortened(name, one)
            for name, one in event.items()
            if re.fullmatch(KEPT_HEADERS[event["Event"]], name)
        }
        yield [round(at - start, 3), event["Event"], kept]


async def record(version, strategy):
    with tempfile.TemporaryDirectory() as folder:
        theatre = Theatre(Path(folder), version, REPLAYED, strategy == "ring_all", "up", systems=["callwheel"])
        async with theatre.open():
            await theatre.play()
    lines = []
    for scene in theatre.scenes:
        if scene.mishap:
            raise scene.mishap
        lines += (json.dumps(line, separators=",:") + "\n" for line in lines_of(scene, theatre.tap.events))
    (STREAMS / f"{version}-{strategy.replace(' ', '_')}.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    for version, strategy in RECORDED:
        asyncio.run(record(version, strategy))
