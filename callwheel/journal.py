"""The log: readable on a terminal, JSON otherwise, with one line for each call."""

import asyncio
import logging
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import QueueHandler, QueueListener
from queue import Full, Queue

import structlog
from structlog.typing import Processor

from engine.commands import CallRecord, OfferRecord, Record
from engine.reasons import in_words

log = structlog.get_logger()

BACKLOG = 20_000
SUMMARISE_AFTER = 0.02
"""A call often ends just as its agent is handed the next one, which goes first."""


class DroppingHandler(QueueHandler):
    """A log that nobody reads loses lines; it never holds up a call."""

    def enqueue(self, record: logging.LogRecord) -> None:
        with suppress(Full):
            super().enqueue(record)


@contextmanager
def logging_to_stderr() -> Iterator[None]:
    renderers: list[Processor] = (
        [structlog.dev.ConsoleRenderer(sort_keys=False, exception_formatter=structlog.dev.plain_traceback)]
        if sys.stderr.isatty()
        else [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
    )
    stamps: list[Processor] = [structlog.stdlib.add_log_level, structlog.processors.TimeStamper(fmt="iso")]
    structlog.configure(
        processors=[*stamps, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        cache_logger_on_first_use=True,
    )
    lines: Queue[logging.LogRecord] = Queue(BACKLOG)
    handler = DroppingHandler(lines)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *renderers],
            foreign_pre_chain=stamps,
        )
    )
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    for chatty in ("alembic", "panoramisk"):
        logging.getLogger(chatty).setLevel(logging.WARNING)
    writer = QueueListener(lines, logging.StreamHandler())
    writer.start()
    try:
        yield
    finally:
        with suppress(Full):
            writer.stop()


class CallJournal:
    def __init__(self) -> None:
        self._offers: defaultdict[str, list[OfferRecord]] = defaultdict(list)
        self._ended: list[CallRecord] = []

    def note(self, record: Record) -> None:
        if isinstance(record, OfferRecord) and record.outcome:
            self._offers[record.id.call].append(record)
        elif isinstance(record, CallRecord) and record.result:
            if not self._ended:
                asyncio.get_running_loop().call_later(SUMMARISE_AFTER, self.flush)
            self._ended.append(record)

    def flush(self) -> None:
        ended, self._ended = self._ended, []
        for call in ended:
            offers = self._offers.pop(call.id, [])
            ended_at = call.ended_at or call.arrived_at
            talked = call.answered_at and call.agent and offers
            log.info(
                "call",
                call=call.id,
                number=call.origin.number,
                caller=call.origin.caller,
                flow=call.flow,
                group=call.group,
                result=str(call.result),
                agent=call.agent,
                wait=round((call.answered_at or ended_at) - call.arrived_at, 3),
                talk=round(ended_at - (call.answered_at or ended_at), 3),
                rung=[f"{offer.id.agent}:{offer.outcome}" for offer in offers],
                why=in_words(offers[-1].reason if talked else call.reason),
                uniqueid=call.origin.uniqueid,
            )
