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
from callwheel.simulation.traffic import Duty, Seen, Shift, Traffic, check_count, from_records
from callwheel.spelling import spell
from engine.claims import Origin
from engine.plan import NEVER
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


def _count(skipped: Counter[str], kind: str, the_rest: str) -> None:
    skipped[kind if kind in skipped or len(skipped) < MOST_KINDS else the_rest] += 1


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
                    _count(skipped, f"lines of the unknown event {fields[3][:40]}", "lines of other unknown events")
    except (EOFError, zlib.error, gzip.BadGzipFile):
        skipped[f"the end of {path.name}, which is cut short or damaged"] += 1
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


def logged(paths: Sequence[Path], site: Site, period: tuple[float, float] = (0, NEVER)) -> Traffic:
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
        if not agent and (line.event in SHIFTS or line.event in ("CONNECT", "RINGNOANSWER")):
            kind = f"pauses and answer rate of {line.member[:60]}, which is no agent's id, name or number (lines)"
            _count(skipped, kind, "pauses and answer rates of other members who are no agents (lines)")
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
    for lines in (one for one in passes if period[0] <= one[0].at < period[1]):
        if (flow := flows.get(re.sub(r"[^\w.-]", "_", lines[0].queue.lower()))) is None:
            kind = f"calls of the queue {lines[0].queue[:60]}, since no flow has that id"
            _count(skipped, kind, "calls of other queues for which there is no flow")
        elif len(lines) == 1 or lines[-1].at - lines[0].at > LONGEST_CALL:
            skipped["calls whose end is in no file"] += 1
        else:
            seen.append(_seen(lines, flow, site.country, dice.random()))
    source = paths[0].name if len(paths) == 1 else f"{len(paths)} queue_log files"
    why = "".join(f"\nSkipped {what}: {count:,}" for what, count in (+skipped).most_common(5))
    check_count(
        source,
        len(seen),
        f"{' in that period' * bool(period[0])} for the flows {', '.join(flows.values())[:200]}.{why}",
    )
    firsts = {shift.agent: shift for shift in reversed(shifts)}
    shifts += [Shift(0, agent, Duty.OFF) for agent, first in firsts.items() if first.duty is Duty.ON]
    traffic = from_records(source, (max(log[0].at, period[0]), min(log[-1].at, period[1])), seen, rings, shifts)
    traffic.skipped = +skipped
    traffic.assumed_of_agents.append(
        "An agent is OFF from a pause or removal in any queue until an unpause or addition, and from the start if "
        "such a return is their first line. Otherwise they are ON."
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
