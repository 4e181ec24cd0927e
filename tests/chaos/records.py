"""The three records that are kept of a storm's calls: the history, queue_log and the CDRs."""

from dataclasses import dataclass
from typing import NamedTuple

from callwheel.lab.cdrs import Cdr, read_cdrs


class Entry(NamedTuple):
    """One line of queue_log."""

    pbx: str
    uniqueid: str
    flow: str
    agent: str
    event: str
    data: list[str]


@dataclass
class Records:
    history: list[dict]
    queue_log: list[Entry]
    cdrs: list[tuple[str, Cdr]]
    """Each with the name of its PBX."""


def pbx_folders(lab):
    return {name: lab.folder / ("pbx" if name == "lab" else name) for name in lab.layout.pbxs}


def read_records(lab):
    records = Records([dict(zip(row.names, row, strict=True)) for row in lab.history("SELECT * FROM calls")], [], [])
    for pbx, folder in pbx_folders(lab).items():
        records.cdrs += [(pbx, cdr) for cdr in read_cdrs(folder)]
        for line in (folder / "log/queue_log").read_text().split("\n")[:-1]:
            _time, uniqueid, flow, agent, event, *data = line.split("|")
            records.queue_log.append(Entry(pbx, uniqueid, flow, agent, event, data))
    return records
