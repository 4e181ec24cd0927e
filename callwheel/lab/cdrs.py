"""The call detail records (CDRs) that the lab's PBX writes."""

import csv
from pathlib import Path
from typing import Any, NamedTuple

FILE = Path("log/cdr-custom/Master.csv")
"""Within the PBX's folder."""
TIMES = ("start", "answer", "end")


class Cdr(NamedTuple):
    """The fields have Asterisk's own names."""

    uniqueid: str
    linkedid: str
    clid: str
    src: str
    dst: str
    dcontext: str
    channel: str
    dstchannel: str
    lastapp: str
    lastdata: str
    disposition: str
    userfield: str
    start: float
    answer: float
    """0 if the call was never answered."""
    end: float


def read_cdrs(pbx_folder: Path) -> list[Cdr]:
    """Those written so far. Asterisk writes a call's records a moment after the call has ended."""
    if not (pbx_folder / FILE).exists():
        return []
    whole_lines = (pbx_folder / FILE).read_text(errors="replace").rpartition("\n")[0]
    records = []
    for row in csv.DictReader(whole_lines.splitlines(keepends=True), Cdr._fields):
        fields: dict[str, Any] = row | {name: float(row[name] or 0) for name in TIMES}
        records.append(Cdr(**fields))
    return records
