"""Traffic from app_queue's queue_log, read as far as it is sound."""

import fileinput
import gzip
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from callwheel.config.site import Site
from callwheel.problem import Problem
from callwheel.simulation.traffic import MOST_CALLS, Duty, Seen, Shift, Traffic, from_records
from callwheel.spelling import spell
from engine.claims import Origin
from engine.words import Result

LONGEST_LINE = 4096
LONGEST_CALL = 86400
MOST_KINDS = 20

ENDS = {
    *("COMPLETEAGENT", "COMPLETECALLER", "TRANSFER", "BLINDTRANSFER", "ATTENDEDTRANSFER"),
    *("ABANDON", "EXITEMPTY", "EXITWITHKEY", "EXITWITHTIMEOUT", "WITHDRAW"),
}
SHIFTS = dict.fromkeys(("UNPAUSE", "UNPAUSEALL", "ADDMEMBER", "AGENTLOGIN"), Duty.ON) | dict.fromkeys(
    ("PAUSE", "PAUSEALL", "REMOVEMEMBER", "AGENTLOGOFF"), Duty.OFF
)
LEFT = {"ABANDON": Result.ABANDONED, "EXITWITHKEY": Result.KEY}
USED = {"ENTERQUEUE", "CONNECT", "RINGNOANSWER", *ENDS, *SHIFTS}
IRRELEVANT = {"QUEUESTART", "CONFIGRELOAD", "RINGCANCELED", "PENALTY", "RINGINUSE", "AGENTDUMP", "SYSCOMPAT", "DID"}


class Line(NamedTuple):
    at: float
    call: str
    queue: str
    member: str
    event: str
    data: tuple[str, ...]


def _read(path: Path, skipped: Counter[str]) -> Iterator[Line]:
    try:
        with fileinput.hook_compressed(str(path), "r", encoding="utf-8-sig", errors="replace") as file:
            while text := file.readline(LONGEST_LINE):
                at, *fields = map(str.strip, text.split("|"))
                if not at and not fields:
                    continue
                if len(fields) < 4 or not re.fullmatch(r"[0-9]{9,10}(\.[0-9]+)?", at):
                    skipped["lines that are cut short, or not a queue_log's"] += 1
                elif fields[3] in USED:
                    yield Line(float(at), fields[0], fields[1], fields[2], fields[3], tuple(fields[4:]))
                elif fields[3] not in IRRELEVANT:
                    kind = f"lines of the unknown event {fields[3][:40]}"
                    skipped[
                        kind if kind in skipped or len(skipped) < MOST_KINDS else "lines of other unknown events"
                    ] += 1
    except (EOFError, zlib.error, gzip.BadGzipFile):
        skipped[f"ends of files: {path.name} is cut short or damaged, and was read up to there"] += 1
    except OSError as error:
        raise Problem(f"{path} cannot be read: {error.strerror or error}") from None


def _in_order(paths: Sequence[Path], skipped: Counter[str]) -> list[Line]:
    """Rotated files come in any order, and may overlap."""
    files, lines, known = [list(_read(path, skipped)) for path in paths], [], set[Line]()
    for file in sorted(filter(None, files), key=lambda file: (file[0].at, file[-1].at)):
        fresh = [line for line in file if line not in known]
        skipped["lines that another file has too"] += len(file) - len(fresh)
        lines += fresh
        known.update(fresh if len(files) > 1 else ())
    return sorted(lines, key=lambda line: line.at)


def logged(paths: Sequence[Path], site: Site) -> Traffic:
    skipped, rings, shifts = Counter[str](), defaultdict[str, Counter[str]](Counter), []
    flows = {name.lower(): name for name in site.plan.flows}
    agents = {word: name for name, one in site.plan.agents.items() for word in (one.number, site.names[name], name)}
    under_way: dict[tuple[str, str], list[Line]] = {}
    passes: list[list[Line]] = []
    orphans = set()
    log = _in_order(paths, skipped)
    for line in log:
        key = line.call, line.queue
        agent = agents.get(line.member or "|") or agents.get(re.sub(r"^\w+/|[@/].*", "", line.member) or "|")
        if line.event in SHIFTS:
            shifts += [Shift(line.at, agent, SHIFTS[line.event])] if agent else []
        elif line.event == "ENTERQUEUE":
            passes.append(lines := [line])
            under_way[key] = lines
        elif key not in under_way:
            orphans.add(key)
        elif line.event in ENDS:
            under_way.pop(key).append(line)
        else:
            rings[agent or line.member][_verdict(line)] += 1
            under_way[key] += [line] * (line.event == "CONNECT")
    skipped["calls whose beginning is in no file"] = len(orphans - {(one[0].call, one[0].queue) for one in passes})
    seen, dice = [], Random(0)
    for lines in passes:
        if (flow := flows.get(re.sub(r"[^\w.-]", "_", lines[0].queue.lower()))) is None:
            skipped[f"calls of the queue {lines[0].queue[:60]}, for which the file has no flow"] += 1
        elif len(lines) == 1 or lines[-1].at - lines[0].at > LONGEST_CALL:
            skipped["calls whose end is in no file"] += 1
        else:
            seen.append(_seen(lines, flow, site.country, dice.random()))
    source = paths[0].name if len(paths) == 1 else f"{len(paths)} queue_log files"
    if not 0 < len(seen) <= MOST_CALLS:
        why = "".join(f"\nSkipped {count:,} {what}." for what, count in (+skipped).most_common(5))
        raise Problem(f"{source} has {len(seen):,} calls to simulate, of at most {MOST_CALLS:,}.{why}")
    firsts = {shift.agent: shift for shift in reversed(shifts)}
    shifts += [Shift(0, agent, Duty.OFF) for agent, first in firsts.items() if first.duty is Duty.ON]
    traffic = from_records(source, (log[0].at, log[-1].at), seen, rings, shifts)
    traffic.skipped = +skipped
    traffic.assumed_of_agents.append(
        "An agent is OFF from a pause or removal in any queue until an unpause or addition, and otherwise ON."
    )
    return traffic


def _verdict(ring: Line) -> str:
    if ring.event == "CONNECT":
        return "answered"
    return "refused" if ring.data and ring.data[0].isdecimal() and len(ring.data[0]) < 4 else "missed"  # Under 1000 ms.


def _seen(lines: list[Line], flow: str, country: str | None, fraction: float) -> Seen:
    """The log has whole seconds, and calls do not come in step."""
    entered, first, last = lines[0], lines[1], lines[-1]
    origin = Origin(flow, spell(country, entered.data[1]) if len(entered.data) > 1 else None)
    call = Seen(entered.at + fraction, origin, flow, first.at - entered.at, LEFT.get(first.event))
    if first.event != "CONNECT":
        return call
    pickup = min(call.wait, float(first.data[2])) if len(first.data) > 2 and first.data[2].isdecimal() else None
    return call._replace(talk=last.at - first.at if last.event in ENDS else None, pickup=pickup)
