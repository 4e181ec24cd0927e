"""The log: readable on a terminal, JSON otherwise, and written by a thread of its own."""

import logging
import os
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from threading import Event, Thread
from typing import TextIO, cast

import structlog
from aiohttp.http import HttpProcessingError
from structlog.typing import Processor

BACKLOG = 20_000
LAST_LINES_TIME = 2.0


class Sink:
    """A log that nobody reads loses lines; it never holds up a call."""

    def __init__(self) -> None:
        self._lines: deque[str] = deque(maxlen=BACKLOG)
        self._wanted, self._closing = Event(), False
        self._writer = Thread(target=self._run, daemon=True)
        self._writer.start()

    def write(self, text: str) -> None:
        self._lines.append(text)
        if not self._wanted.is_set():
            self._wanted.set()

    def flush(self) -> None:
        """The thread does, as soon as it can."""

    def _run(self) -> None:
        while self._lines or not self._closing:
            self._wanted.wait()
            self._wanted.clear()
            text = "".join([self._lines.popleft() for _ in range(len(self._lines))]).encode(errors="replace")
            with suppress(OSError):
                while text:
                    text = text[os.write(sys.stderr.fileno(), text) :]

    def close(self) -> None:
        self._closing = True
        self._wanted.set()
        self._writer.join(LAST_LINES_TIME)


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A request that is not HTTP has had its 400. Its traceback would quote its headers."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | ConnectionError))


@contextmanager
def logging_to_stderr() -> Iterator[None]:
    renderers: list[Processor] = (
        [structlog.dev.ConsoleRenderer(sort_keys=False, exception_formatter=structlog.dev.plain_traceback)]
        if sys.stderr.isatty()
        else [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
    )
    stamps: list[Processor] = [structlog.stdlib.add_log_level, structlog.processors.TimeStamper(fmt="iso")]
    with closing(Sink()) as sink:
        factory = structlog.WriteLoggerFactory(cast(TextIO, sink))
        structlog.configure([*stamps, *renderers], logger_factory=factory, cache_logger_on_first_use=True)
        libraries = logging.StreamHandler(sink)
        bare = structlog.stdlib.ProcessorFormatter.remove_processors_meta
        libraries.setFormatter(
            structlog.stdlib.ProcessorFormatter(processors=[bare, *renderers], foreign_pre_chain=stamps)
        )
        logging.basicConfig(level=logging.WARNING, handlers=[libraries])
        logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
        yield
