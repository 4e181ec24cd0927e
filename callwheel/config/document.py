"""A YAML file as plain text values, with the line of each, so that every mistake can be pointed at.

It is built from libyaml's events. Loading it would make 83 of 0123 and True of `on`, and could not stop
early at a limit.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from callwheel.config import mistake_limit
from callwheel.config.mistakes import Mistake, Mistakes, Where, explain
from callwheel.problem import Problem

MAX_BYTES = 8 << 20
MAX_VALUES = 1_000_000
MAX_DEPTH = 12
MAX_TEXT = 32 << 20
"""Characters in all the values, with the aliases written out."""
LONGEST_VALUE = 10_000
MOST_MISTAKES = 1000
HINT_WITHIN = 500
"""Characters of a bad line that are searched for a hint. The search is slow on a very long line."""

SYNTAX_HINTS = (
    (r"^ *\t", "YAML does not allow tabs here: use spaces"),
    ("\u00a0", "this line has a non-breaking space: type it again"),
    (r"[\[{].*\$\{", 'inside { } or [ ], put a variable in quotes: "${NAME}"'),
    (r"[\[{].*/\{number", "inside { } or [ ], put a value that has {number} in quotes"),
    (r"[:\[,-]\s*\*", 'put a value that starts with * in quotes: "*61"'),
    (r"^[^{]*: .*: ", "put a value that has a colon in quotes, and each key on a line of its own"),
)

Model = TypeVar("Model", bound=BaseModel)


class Anchored(NamedTuple):
    """A value that aliases may repeat, and what each of them adds to the file's size."""

    value: Any
    values: int
    text: int
    depth: int


class Document:
    def __init__(self, path: Path, content: bytes | None = None) -> None:
        """With `content`, the file as it would be if it held that."""
        self._path = path
        self._lines: dict[Where, int] = {(): 1}
        self._mistakes: list[tuple[int, str]] = []
        self._values = self._text = 0
        self._deepest = 0
        """The lowest level reached so far within the value that is being read."""
        self._anchors: dict[str | None, Anchored] = {}
        self.content = self._read() if content is None else content
        if len(self.content) > MAX_BYTES:
            raise Problem(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB")
        self.data = self._parse(self.content)

    def _read(self) -> bytes:
        try:
            with self._path.open("rb") as file:
                return file.read(MAX_BYTES + 1)
        except FileNotFoundError:
            raise Problem(
                f"{self._path} does not exist: name it with -c or $CALLWHEEL_CONFIG, or run `callwheel init`"
            ) from None
        except OSError as error:
            raise Problem(f"{self._path} cannot be read: {error.strerror}") from None

    def _parse(self, content: bytes) -> Any:
        events = yaml.parse(content, yaml.CBaseLoader)
        try:
            roots = [(line_of(one), self._value(one, events, ())) for one in events if isinstance(one, yaml.NodeEvent)]
        except yaml.reader.ReaderError as error:
            line = content[: error.position].count(b"\n") + 1
            raise self._problem(
                line, "this is not UTF-8 text: save the file as UTF-8, with no control characters"
            ) from None
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error, content) from None
        documents = [(line, data) for line, data in roots if data != ""]
        if len(documents) > 1:
            raise self._problem(documents[1][0], "a second document starts here: remove the --- above")
        return documents[0][1] if documents else {}

    def _problem(self, line: int, text: str) -> Problem:
        return Problem(f"{self._path}:{line}: {text}")

    def _syntax_error(self, error: yaml.MarkedYAMLError, content: bytes) -> Problem:
        """Never quotes the line, which may hold a secret."""
        *_, line = lines = [mark.line + 1 for mark in (error.context_mark, error.problem_mark) if mark]
        if "nesting depth" in str(error.problem):
            return self._too_large(line)
        text = b"".join(content.splitlines()[line - 1 : line])[:HINT_WITHIN].decode(errors="replace")
        hints = (hint for pattern, hint in SYNTAX_HINTS if re.search(pattern, text))
        since = f", from line {lines[0]} on" if lines[0] != line else ""
        hint = next(hints, f"check the indentation, brackets and quotes{since}")
        return self._problem(line, f"this is not valid YAML ({error.problem}): {hint}")

    def _too_large(self, line: int) -> Problem:
        limits = f"{MAX_VALUES:,} values, {MAX_TEXT >> 20} MB or {MAX_DEPTH} levels"
        return self._problem(line, f"the file is past the limit of {limits}, with its aliases written out")

    def _count(self, event: yaml.Event, values: int, text: int, depth: int) -> None:
        self._values += values
        self._text += text
        self._deepest = max(self._deepest, depth)
        if self._values > MAX_VALUES or self._text > MAX_TEXT or depth > MAX_DEPTH:
            raise self._too_large(line_of(event))

    def _value(self, event: yaml.NodeEvent, events: Iterator[yaml.Event], where: Where) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if (anchored := self._anchors.get(event.anchor)) is None:
                raise self._problem(line_of(event), 'put a value that starts with * in quotes, as in "*61"')
            self._count(event, anchored.values, anchored.text, len(where) + anchored.depth)
            return anchored.value
        if not event.anchor:
            return self._written_value(event, events, where)
        values, text, deepest = self._values, self._text, self._deepest
        self._deepest = 0
        value = self._written_value(event, events, where)
        size = self._values - values, self._text - text, self._deepest - len(where)
        self._anchors[event.anchor] = Anchored(value, *size)
        self._deepest = max(self._deepest, deepest)
        return value

    def _written_value(self, event: yaml.NodeEvent, events: Iterator[yaml.Event], where: Where) -> Any:
        if isinstance(event, yaml.ScalarEvent):
            if len(event.value) > LONGEST_VALUE:
                raise self._problem(line_of(event), f"this value is past the limit of {LONGEST_VALUE:,} characters")
            self._count(event, 1, len(event.value), len(where))
            return event.value
        self._count(event, 1, 0, len(where))
        if isinstance(event, yaml.MappingStartEvent):
            return self._mapping(events, where)
        items: list[Any] = []
        while isinstance(item := next(events), yaml.NodeEvent):
            self._lines[*where, len(items)] = line_of(item)
            items.append(self._value(item, events, (*where, len(items))))
        return items

    def _mapping(self, events: Iterator[Any], where: Where) -> dict[str, Any]:
        own: dict[str, Any] = {}
        sources: list[Any] = []
        while isinstance(event := next(events), yaml.NodeEvent):
            key, line = self._value(event, events, (*where, "")), line_of(event)
            fresh = isinstance(key, str) and key not in own
            if fresh:
                self._lines[*where, key] = line
            value = self._entry(key if fresh else "", events, where)
            if key == "<<" and not isinstance(value, str):
                sources += value if isinstance(value, list) else [value]
            elif fresh:
                own[key] = value
            elif isinstance(key, str):
                self._mistakes.append(
                    (line, f"{key} is on line {self._lines[*where, key]} already: remove or rename one")
                )
            else:
                self._mistakes.append((line, "a key must be a plain word"))
        merged: dict[str, Any] = {}
        for source in reversed(sources):  # The first source wins.
            merged |= source if isinstance(source, dict) else {}
        return merged | own

    def _entry(self, key: str, events: Iterator[Any], where: Where) -> Any:
        """What `<<` merges joins the mapping itself, so a chain of merges goes no deeper."""
        event = next(events)
        if key == "<<" and isinstance(event, yaml.AliasEvent):
            return self._value(event, events, where)
        if key == "<<" and isinstance(event, yaml.SequenceStartEvent) and not event.anchor:
            sources = []
            while isinstance(item := next(events), yaml.NodeEvent):
                sources.append(self._value(item, events, where if isinstance(item, yaml.AliasEvent) else (*where, key)))
            return sources
        return self._value(event, events, (*where, key))

    def part(self, key: str) -> "Document":
        """What stands under a top-level key, as a document of its own that keeps its lines."""
        part = copy(self)
        part.data = self.data[key]
        part._lines = {where[1:]: line for where, line in self._lines.items() if where[:1] == (key,)}
        return part

    def line_of(self, where: Where) -> int:
        while where not in self._lines:
            where = where[:-1]
        return self._lines[where]

    def validate(self, model: type[Model], crosscheck: Callable[[Any], Iterable[Mistake]]) -> Model:
        mistakes = list(islice(crosscheck(self.data), MOST_MISTAKES + 1))
        if len(mistakes) <= MOST_MISTAKES:
            too_many = Problem(f"{self._path} has too many mistakes, with its aliases written out, to list them")
            try:
                with mistake_limit.counting():
                    valid = model.model_validate(self.data)
            except mistake_limit.TooManyMistakes:
                raise too_many from None
            except ValidationError as error:
                if error.error_count() > mistake_limit.LIMIT:  # No validator counts unknown keys.
                    raise too_many from None
                mistakes += islice(explain(error, model), MOST_MISTAKES + 1)
        located = self._mistakes + [(self.line_of(mistake.where), str(mistake)) for mistake in mistakes]
        if located:
            lines = [f"{self._path}:{line}: {text}" for line, text in sorted(set(located))[:MOST_MISTAKES]]
            if len(located) > MOST_MISTAKES:
                lines.append(f"{self._path} has more than {MOST_MISTAKES:,} mistakes: mend these, and check it again")
            raise Mistakes("\n".join(lines), mistakes[:MOST_MISTAKES])
        return valid


def line_of(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1
