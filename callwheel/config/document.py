"""A YAML file as plain text values, with the line of each, so that every mistake can be pointed at.

It is built from libyaml's events. Loading it would make 83 of 0123 and True of `on`, and could not stop
early at a limit.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from callwheel.config.mistakes import Mistake, Where, explain
from callwheel.problem import Problem

MAX_BYTES = 8 << 20
MAX_VALUES = 1_000_000
MAX_DEPTH = 12

SYNTAX_HINTS = (
    (r"^ *\t", "YAML does not allow tabs here: use spaces"),
    ("\u00a0", "this line has a non-breaking space: type it again"),
    (r"[\[{].*\$\{", 'inside { } or [ ], put a variable in quotes: "${NAME}"'),
    (r"[\[{].*/\{number", "inside { } or [ ], put a value that has {number} in quotes"),
    (r"[:\[,-]\s*\*", 'put a value that starts with * in quotes: "*61"'),
    (r"^[^{]*: .*: ", "put a value that has a colon in quotes, and each key on a line of its own"),
)

Model = TypeVar("Model", bound=BaseModel)


class Document:
    def __init__(self, path: Path, content: bytes | None = None) -> None:
        """With `content`, the file as it would be if it held that."""
        self._path = path
        self._lines: dict[Where, int] = {(): 1}
        self._mistakes: list[tuple[int, str]] = []
        self._values = 0
        self._anchors: dict[str | None, tuple[Any, int]] = {}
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
        text = b"".join(content.splitlines()[line - 1 : line]).decode(errors="replace")
        hints = (hint for pattern, hint in SYNTAX_HINTS if re.search(pattern, text))
        since = f", from line {lines[0]} on" if lines[0] != line else ""
        hint = next(hints, f"check the indentation, brackets and quotes{since}")
        return self._problem(line, f"this is not valid YAML ({error.problem}): {hint}")

    def _value(self, event: yaml.NodeEvent, events: Iterator[yaml.Event], where: Where) -> Any:
        before = self._values
        self._values += 1
        if self._values > MAX_VALUES or len(where) > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values or {MAX_DEPTH} levels"
            raise self._problem(line_of(event), f"the file is past the limit of {limits}, with its aliases written out")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._problem(line_of(event), 'put a value that starts with * in quotes, as in "*61"')
            value, size = self._anchors[event.anchor]
            self._values += size
            return value
        if isinstance(event, yaml.ScalarEvent):
            value = event.value
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(events, where)
        else:
            value = []
            while isinstance(item := next(events), yaml.NodeEvent):
                self._lines[*where, len(value)] = line_of(item)
                value.append(self._value(item, events, (*where, len(value))))
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _mapping(self, events: Iterator[Any], where: Where) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while isinstance(event := next(events), yaml.NodeEvent):
            key, line = self._value(event, events, (*where, "")), line_of(event)
            fresh = isinstance(key, str) and key not in own
            if fresh:
                self._lines[*where, key] = line
            value = self._value(next(events), events, (*where, key if fresh else ""))
            if key == "<<" and not isinstance(value, str):
                for source in value if isinstance(value, list) else [value]:
                    merged = (source if isinstance(source, dict) else {}) | merged
            elif fresh:
                own[key] = value
            elif isinstance(key, str):
                self._mistakes.append(
                    (line, f"{key} is on line {self._lines[*where, key]} already: remove or rename one")
                )
            else:
                self._mistakes.append((line, "a key must be a plain word"))
        return merged | own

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
        mistakes = list(crosscheck(self.data))
        try:
            valid = model.model_validate(self.data)
        except ValidationError as error:
            mistakes += explain(error, model)
        located = self._mistakes + [(self.line_of(mistake.where), str(mistake)) for mistake in mistakes]
        if located:
            raise Problem("\n".join(f"{self._path}:{line}: {text}" for line, text in sorted(set(located))))
        return valid


def line_of(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1
