"""A YAML file as plain text values, with the line of each, so that every mistake can be pointed at."""

import re
from collections.abc import Callable, Iterable
from copy import copy
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode
from ruamel.yaml.reader import ReaderError

from callwheel.config.mistakes import Mistake, Where, explain
from callwheel.problem import Problem

MAX_BYTES = 8 << 20
MAX_VALUES = 1_000_000
MAX_DEPTH = 12

SYNTAX_HINTS = (
    (r"^ *\t|:\t", "YAML does not allow tabs here: use spaces"),
    (r"[\[{].*\$\{", 'inside { } or [ ], put a variable in quotes: "${NAME}"'),
    (r"[:\[,-]\s*\*", 'put a value that starts with * in quotes: "*61"'),
    (r": .*: ", "put a value that has a colon in quotes, and each key on a line of its own"),
)

Model = TypeVar("Model", bound=BaseModel)


class Document:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: dict[Where, int] = {(): 1}
        self._mistakes: list[tuple[int, str]] = []
        self._values = 0
        root = self._parse(self._read())
        self.data = {} if root is None else self._plain(root, ())

    def _read(self) -> bytes:
        try:
            with self._path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        except FileNotFoundError:
            raise Problem(f"{self._path} does not exist: name another file, or run `callwheel init`") from None
        except OSError as error:
            raise Problem(f"{self._path} cannot be read: {error.strerror}") from None
        if len(content) > MAX_BYTES:
            raise Problem(f"{self._path} is larger than the limit of {MAX_BYTES >> 20} MB")
        return content

    def _parse(self, content: bytes) -> Node | None:
        """Composed, not loaded: loading would make 83 of 0123, and True of `on`."""
        try:
            root: Node | None = YAML(typ="base", pure=True).compose(content)
        except ReaderError as error:
            line = content[: error.position].count(b"\n") + 1
            raise Problem(
                f"{self._path}:{line}: this is not UTF-8 text: save the file as UTF-8, with no control characters"
            ) from None
        except MarkedYAMLError as error:
            raise Problem(self._syntax_error(error, content)) from None
        except RecursionError:
            raise Problem(f"{self._path}:1: values are nested too deeply") from None
        return root

    def _syntax_error(self, error: MarkedYAMLError, content: bytes) -> str:
        """Never quotes the line, which may hold a secret."""
        line = error.problem_mark.line + 1
        text = b"".join(content.splitlines()[line - 1 : line]).decode(errors="replace")
        hints = (hint for pattern, hint in SYNTAX_HINTS if re.search(pattern, text))
        hint = next(hints, "check the indentation, brackets and quotes")
        if error.context_mark and error.context_mark.line + 1 != line:
            hint += f", from line {error.context_mark.line + 1} on"
        what = re.sub(r"(alias|tag handle) .*", r"\1", error.problem)
        return f"{self._path}:{line}: this is not valid YAML ({what}): {hint}"

    def _plain(self, node: Node, where: Where) -> Any:
        self._values += 1
        if self._values > MAX_VALUES or len(where) > MAX_DEPTH:
            raise Problem(
                f"{self._path}:{node.start_mark.line + 1}: the file is past the limit of {MAX_VALUES:,} values "
                f"or {MAX_DEPTH} levels, with its aliases written out"
            )
        if isinstance(node, ScalarNode):
            return node.value
        if isinstance(node, MappingNode):
            return self._mapping(node, where)
        for index, item in enumerate(node.value):
            self._lines[*where, index] = item.start_mark.line + 1
        return [self._plain(item, (*where, index)) for index, item in enumerate(node.value)]

    def _mapping(self, node: MappingNode, where: Where) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, ScalarNode):
                self._mistakes.append((line, "a key must be a plain word"))
            elif key.value == "<<" and not isinstance(value, ScalarNode):
                for source in [value] if isinstance(value, MappingNode) else value.value:
                    inherited = self._plain(source, (*where, "<<"))
                    merged = (inherited if isinstance(inherited, dict) else {}) | merged
            elif key.value in own:
                first = self._lines[*where, key.value]
                self._mistakes.append((line, f"{key.value} is on line {first} already: remove or rename one"))
            else:
                self._lines[*where, key.value] = line
                own[key.value] = self._plain(value, (*where, key.value))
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
