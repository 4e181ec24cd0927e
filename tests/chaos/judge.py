"""Holds the history, queue_log and the CDRs against what the phones saw, call by call."""

import math
import re
from collections import defaultdict
from dataclasses import replace
from statistics import median

from tests.chaos.seen import Moment
from tests.chaos.site import AWAY, BEHIND_LOCAL, BEHIND_TRUNK, COLLEAGUE, PLAIN_AGENTS

LATE = 2.0
"""Seconds by which a record may lag behind the phones. The router notes a step when it hears of it, and it heeds an
AMI link that is up to 1.5 s behind. The rest is for a machine that is as busy as a storm makes it."""
EARLY = 0.2
"""The router follows no step of its clock under 0.1 s, and the PBX's times are rounded."""
USUALLY = 0.25
"""Half of all waits and talks in the history must be this close, so that LATE cannot hide a steady error."""

TALK_ENDINGS = ("COMPLETECALLER", "COMPLETEAGENT", "BLINDTRANSFER", "ATTENDEDTRANSFER")
WAIT_ENDINGS = ("ABANDON", "EXITWITHKEY", "EXITWITHTIMEOUT", "EXITEMPTY")
ACCOUNTS = {str(agent["number"]): name for name, agent in PLAIN_AGENTS.items()}
LOCAL = "Local/105@agents"
ELSEWHERE = "an agent on the other PBX"


def is_at(moment, at):
    return moment.began - EARLY <= at <= moment.seen + LATE


def error_of(seconds, start, end):
    """How far a length of time is from any that the phones allow between two moments."""
    return max(0, end.began - start.seen - seconds, seconds - (end.seen - start.began))


def visits_of(customer):
    """If Asterisk was killed, whatever was under way ended then."""
    killing = customer.cut_off
    if not killing:
        return customer.visits

    def completed(moment):
        return moment and Moment(moment.began, moment.seen or killing.seen)

    return [
        replace(
            one, arrived=completed(one.arrived), answered=completed(one.answered), ended=completed(one.ended or killing)
        )
        for one in customer.visits
    ]


def agent_of(cdr):
    """Whose phone the row's call was put through to, if anybody's."""
    channel = cdr.dstchannel
    if cdr.channel.startswith(LOCAL) and channel.startswith("PJSIP/105-"):  # The far half of their Local channel.
        return None
    if found := re.match(r"Local/to-(\w+)@", channel):
        return found[1]
    device = channel.rpartition("-")[0]
    others = {LOCAL: BEHIND_LOCAL, "PJSIP/trunk": BEHIND_TRUNK, "PJSIP/peer": ELSEWHERE}
    return others.get(device) or ACCOUNTS.get(device.removeprefix("PJSIP/"))


def is_leg_transferred(customer, first_row):
    """A phone that a ring_all rang transfers its leg, which writes no CDRs. So the first row covers both talks."""
    return (
        first_row.dstchannel.startswith("Local/to-")
        and customer.kind.startswith(("blind", "attended"))
        and "keys" not in customer.kind
    )


class Judge:
    """Only a customer who was cut off by the killing of Asterisk is excused. Their records may be missing, or have
    unknown times, but they may not be doubled or have a false time."""

    def __init__(self, customers, clock_offsets=(0,)):
        self._customers, self._clock_offsets = customers, clock_offsets
        self._by_channel = {channel: customer for customer in customers for channel in customer.channels}
        self._by_number = {customer.number: customer for customer in customers}
        self.errors = []
        """Of each wait and talk in the history, in seconds."""

    def complaints(self, records):
        return {
            "history": list(self._of_history(records.history)),
            "queue_log": list(self._of_queue_log(records.queue_log)),
            "cdrs": list(self._of_cdrs(records.cdrs)),
        }

    def _owner(self, pbx, uniqueids, numbers):
        by_channel = (self._by_channel.get((pbx, uniqueid)) for uniqueid in uniqueids)
        by_number = (self._by_number.get(number.replace("+44", "0")) for number in numbers)
        return next(filter(None, (*by_channel, *by_number)), None)

    def _visit_by_visit(self, owned, faults_of):
        """`owned` has the records of each customer and flow, in order. Those under None are nobody's."""
        for customer in self._customers:
            visits = visits_of(customer)
            for flow in dict.fromkeys(visit.flow for visit in visits):
                seen, recorded = [one for one in visits if one.flow == flow], owned.pop((customer, flow), [])
                if (
                    customer.cut_off and customer.kind == "callback"
                ):  # The request outlives Asterisk, and is made again.
                    seen, recorded = seen[:1], recorded[:1]
                if customer.was_dropped:
                    continue
                if len(recorded) > len(seen) or (len(recorded) < len(seen) and not customer.cut_off):
                    faults = [f"has {len(recorded)} records, not {len(seen)}"]
                else:
                    faults = [
                        fault for pair in zip(seen, recorded, strict=False) for fault in faults_of(customer, *pair)
                    ]
                yield from (f"{customer.number} ({customer.kind}) in flow {flow} {fault}" for fault in faults)
        yield from (f"no phone saw this call: {record}" for records in owned.values() for record in records)

    @staticmethod
    def _differences(customer, **pairs):
        """Each is what was recorded, and what the phones saw."""
        for name, (recorded, seen) in pairs.items():
            if recorded != seen and not customer.cut_off:
                yield f"has the {name} {recorded}, not {seen}"

    @staticmethod
    def _false_length(customer, name, seconds, start, end, rounded_down=False):
        if seconds is None:
            if start and not customer.cut_off:
                yield f"has no {name}"
        elif not start or not end:
            yield f"has a {name} that never was"
        elif min(error_of(one, start, end) for one in (seconds, seconds + rounded_down)) > LATE:
            yield f"has a {name} of {seconds:.1f}s, not {end.began - start.seen:.1f} to {end.seen - start.began:.1f}s"

    # The history

    def _of_history(self, rows):
        owned = defaultdict(list)
        for row in sorted(rows, key=lambda row: row["callback"]):
            owned[self._owner(row["pbx"], [row["uniqueid"]], [row["caller"]]), row["flow"]].append(row)
        self.errors = []
        yield from self._visit_by_visit(owned, self._of_row)
        if self.errors and median(self.errors) > USUALLY:
            yield f"half of the waits and talks are wrong by {median(self.errors):.2f}s or more"

    def _of_row(self, customer, visit, row):
        yield from self._differences(
            customer,
            result=(row["result"], visit.result),
            agent=(row["agent"], visit.agent),
            caller=(row["caller"].replace("+44", "0"), customer.number),
        )
        if row["result"] is None:
            yield "is still open"
        arrived, answered, ended = row["arrived_at"], row["answered_at"], row["ended_at"]
        # A callback keeps the turn of the call that asked for it, and so its arrival.
        since = visits_of(customer)[0].arrived if visit.is_callback else visit.arrived
        if not any(is_at(since, arrived - offset) for offset in self._clock_offsets):
            yield f"has an arrival that is {arrived - since.began:+.1f}s out, by any clock that a router had"
        was_answered = answered is not None or (visit.answered and row["result"] == "answered")
        wait_end = answered if was_answered else ended
        wait = None if wait_end is None else wait_end - arrived
        talk = None if None in (answered, ended) else ended - answered
        for name, seconds, start, end in (
            ("wait", wait, since, visit.answered if was_answered else visit.ended),
            ("talk", talk, visit.answered, visit.ended),
        ):
            yield from self._false_length(customer, name, seconds, start, end)
            if seconds is not None and start and end:
                self.errors.append(error_of(seconds, start, end))

    # queue_log

    def _of_queue_log(self, entries):
        calls = defaultdict(list)
        for entry in entries:
            if entry.uniqueid != "NONE":
                calls[entry.pbx, entry.uniqueid, entry.flow].append(entry)
        owned = defaultdict(list)
        for (pbx, uniqueid, flow), lines in calls.items():
            callers = [line.data[1] for line in lines if line.event == "ENTERQUEUE"]
            owned[self._owner(pbx, [uniqueid], callers), flow].append(lines)
        yield from self._visit_by_visit(owned, self._of_lines)

    def _of_lines(self, customer, visit, lines):
        steps = [line for line in lines if line.event not in ("RINGNOANSWER", "RINGCANCELED")]
        events = [line.event for line in steps]
        ending = events[-1] if events and events[-1] in visit.endings_if_unwatched else visit.ending
        expected = ["ENTERQUEUE", *["CONNECT"] * bool(visit.answered), ending]
        yield from self._differences(customer, events=(events, expected))
        if customer.cut_off and len(set(events)) < len(events):
            yield f"has the events {events}"
        since = visits_of(customer)[0].arrived if visit.is_callback else visit.arrived

        def false_length(name, text, start, end):
            return self._false_length(customer, name, int(text) if text else None, start, end, rounded_down=True)

        for line in steps:
            if line.event == "ENTERQUEUE":
                # As with Queue(), a call that an agent begins has their number when it enters.
                if not visit.consulted_by:
                    yield from self._differences(customer, caller=(line.data[1].replace("+44", "0"), customer.number))
            elif line.event in WAIT_ENDINGS:
                yield from false_length("wait", line.data[-1], since, visit.ended)
            else:
                yield from self._differences(customer, agent=(line.agent, visit.agent or "NONE"))
                yield from false_length("wait", line.data[0 if line.event == "CONNECT" else -3], since, visit.answered)
                if line.event in TALK_ENDINGS:
                    yield from false_length("talk", line.data[-2], visit.answered, visit.ended)

    # The CDRs

    def _of_cdrs(self, cdrs):
        owned = defaultdict(list)
        for pbx, cdr in cdrs:
            # These are the phones' own calls, and a PBX's part in ringing a phone for the other.
            if not re.match("outside|unpark-|pickup-", cdr.dst) and cdr.dcontext != "callwheel-trunk":
                owned[self._owner(pbx, [cdr.uniqueid, cdr.linkedid], [cdr.src, cdr.dst])].append(cdr)
        for customer in self._customers:
            faults = self._of_customers_cdrs(customer, sorted(owned[customer], key=lambda cdr: (cdr.start, cdr.end)))
            yield from (f"{customer.number} ({customer.kind}) {fault}" for fault in faults)
        yield from (f"no phone saw this call: {cdr}" for cdr in owned[None])

    def _of_customers_cdrs(self, customer, cdrs):
        """Asterisk writes a row for each pair of channels. Each talk must have one, which is answered."""
        if customer.was_dropped:
            return
        visits = visits_of(customer)
        rows = [cdr for cdr in cdrs if cdr.disposition == "ANSWERED" and self._is_of_a_talk(customer, cdr)]
        talks = [visit for visit in visits if visit.answered]
        if customer.cut_off:
            if len(rows) > len(talks) and customer.kind != "callback":
                yield f"has {len(rows)} answered rows for {len(talks)} talks"
            return
        if len(talks) == 2 and rows and is_leg_transferred(customer, rows[0]):
            talks = talks[:1]
        if len(rows) != len(talks):
            yield f"has {len(rows)} answered rows for {len(talks)} talks"
            return
        for visit, row in zip(talks, rows, strict=True):
            yield from self._of_talks_cdr(customer, visit, row)
        for visit in visits:
            if not visit.answered and not any(is_at(visit.ended, cdr.end) for cdr in cdrs):
                yield "has no row that ends when the caller left"
        if len(talks) == len(visits) and not customer.kind.startswith("park"):
            for cdr in cdrs:
                is_empty = cdr.disposition == "ANSWERED" and not cdr.dstchannel
                if is_empty and (cdr.uniqueid, cdr.src) == (cdr.linkedid, customer.number):
                    yield f"has an answered row with no talk, in {cdr.lastapp}"

    @staticmethod
    def _is_of_a_talk(customer, cdr):
        agent, consulter = agent_of(cdr), customer.visits[-1].consulted_by
        if customer.kind.startswith("park") and agent == COLLEAGUE:  # That talk is in no flow.
            return False
        if agent == AWAY:  # Asterisk sometimes marks a ring that was picked up as answered.
            return False
        return bool(agent) and not (consulter and cdr.channel.startswith(f"PJSIP/{consulter}-"))

    def _of_talks_cdr(self, customer, visit, cdr):
        if visit.is_callback:
            yield from self._differences(customer, number=(cdr.dst.replace("+44", "0"), customer.number))
        else:
            yield from self._differences(customer, caller=(cdr.src, customer.number))
            if (agent := agent_of(cdr)) != ELSEWHERE:
                yield from self._differences(customer, agent=(agent, visit.agent or COLLEAGUE))
        # As with Queue(), a row counts the caller's wait as answered, and so begins at any time up to the talk.
        talk_began = max(visit.answered.seen, customer.visits[0].ended.seen if visit.consulted_by else 0)
        if not is_at(Moment(customer.visits[0].arrived.began, talk_began), cdr.answer):
            yield f"has a row that is answered {cdr.answer - visit.answered.began:+.1f}s from the talk"
        ended = replace(visit.ended)
        if visit.ending == "ATTENDEDTRANSFER":  # By keys, the two are parted as soon as the second call begins.
            ended.began = customer.visits[-1].arrived.began
        if cdr.dstchannel.startswith("Local/") and visit.ending.endswith("TRANSFER"):
            ended.seen = math.inf  # The phone transfers its Local channel, which stays with the caller to the end.
        if not is_at(ended, cdr.end):
            yield f"has a row that ends {cdr.end - visit.ended.began:+.1f}s from the talk's end"
