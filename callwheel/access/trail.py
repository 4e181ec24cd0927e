"""Entries of the audit trail."""

import json
from collections.abc import Iterable, Mapping
from secrets import token_hex

from callwheel.store.records import AUDIT_WORDS, AuditRecord
from engine.commands import SwitchRecord

ON_OR_OFF = {True: "ON", False: "OFF"}


def entry(
    at: float, who: str, source: str, action: str, sentences: Iterable[str], details: Mapping[str, object] = {}
) -> AuditRecord:
    """A caller's number goes in `details["caller"]`, where `erase` finds it, and never in the sentences."""
    words = " ".join(sentence if sentence.endswith(".") else f"{sentence}." for sentence in sentences)
    return AuditRecord(at, token_hex(4), who, source, action, json.dumps({**details, AUDIT_WORDS: words}))


def change(subject: str, old: object, new: object) -> str:
    return f"{subject} stays {new}" if old == new else f"{subject} goes from {old} to {new}"


def switched(old: SwitchRecord, new: SwitchRecord) -> str:
    def in_words(switch: SwitchRecord) -> str:
        return ON_OR_OFF[switch.is_on] + (f" ({switch.reason})" if switch.reason and not switch.is_on else "")

    return change(new.agent, in_words(old), in_words(new))
