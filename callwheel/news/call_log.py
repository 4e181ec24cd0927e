"""One line in the log for each call, and for each change that people make."""

from collections import defaultdict

import structlog

from callwheel.lengths import seconds_between
from engine.commands import (
    CallRecord,
    Entered,
    LoginRecord,
    MembershipRecord,
    OfferRecord,
    OverrideRecord,
    Record,
    SwitchRecord,
)
from engine.reasons import in_words

log = structlog.get_logger()

CHANGES = LoginRecord, MembershipRecord, OverrideRecord


class CallLog:
    def __init__(self) -> None:
        self._offers: defaultdict[str, list[OfferRecord]] = defaultdict(list)

    def note(self, record: Record | Entered) -> None:
        if isinstance(record, OfferRecord) and record.outcome:
            self._offers[record.id.call].append(record)
        elif isinstance(record, SwitchRecord):
            log.info("agent switched", agent=record.agent, to="ON" if record.is_on else "OFF", reason=record.reason)
        elif isinstance(record, CHANGES):
            log.info(type(record).__name__.removesuffix("Record").lower(), **record._asdict())
        elif isinstance(record, CallRecord) and record.result:
            self._summarise(record)

    def _summarise(self, call: CallRecord) -> None:
        offers = self._offers.pop(call.id, [])
        talk = next((offer for offer in offers if offer.answered_at), None)
        log.info(
            "call",
            call=call.id,
            number=call.origin.number,
            label=call.origin.label,
            caller=call.origin.caller,
            flow=call.flow,
            group=call.group,
            result=str(call.result),
            agent=call.agent,
            wait=seconds_between(call.arrived_at, call.answered_at or call.ended_at, digits=3),
            talk=seconds_between(call.answered_at, call.ended_at, digits=3) if call.answered_at else 0.0,
            rung=[f"{offer.id.agent}:{offer.outcome}" for offer in offers],
            why=in_words(talk.reason if talk else call.reason),
            uniqueid=call.origin.uniqueid,
        )
