"""Puts what is wrong with a file in words that say how to mend it."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import islice
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from callwheel.problem import Problem

Where = tuple[str | int, ...]

GLUED = re.compile(r"[:=].*|(?<=^secret).+", re.DOTALL)
"""A value that has become part of its key, for want of `: `. It may be a secret, so it is never repeated."""

SHAPES = {
    "model_type": "this needs keys and values below it",
    "dict_type": "this needs keys and values below it",
    "list_type": "this must be a list, such as [a, b]",
    "string_type": "this must be a single value: if it has a colon, drop that or put it in quotes",
    "bool_parsing": "write true or false",
    "bool_type": "write true or false",
    "too_short": "this cannot be empty",
}


class Mistake(NamedTuple):
    where: Where
    text: str
    is_local: bool = False
    """Whether the text is made from this entry alone, so that whoever may edit the entry may read it."""
    unknown: tuple[str, str] | None = None
    """The kind and the name of what the entry refers to, if the mistake is that there is no such thing."""

    def __str__(self) -> str:
        keys = (step for step in self.where if isinstance(step, str) and step != "[key]")
        path = ".".join(GLUED.sub("", key) for key in keys).replace(".numbers.number", ".numbers")
        return f"{path}: {self.text}" if path else self.text


class Mistakes(Problem):
    """The file does not pass the check. The text may speak of any part of it."""

    def __init__(self, text: str, mistakes: Iterable[Mistake] = ()) -> None:
        super().__init__(text)
        self.mistakes = list(mistakes)


def suggest(word: str, choices: Iterable[str], most_compared: int = 2000) -> str:
    listed = list(islice(choices, most_compared))
    if close := get_close_matches(word.lower(), listed, n=1):
        return f"did you mean {close[0]}?"
    if not listed:
        return "there are none yet"
    return "choose from " + ", ".join(listed[:20]) + (", …" if len(listed) > 20 else "")


def explain(error: ValidationError, model: type[BaseModel]) -> Iterator[Mistake]:
    for detail in error.errors(include_url=False):
        yield Mistake(detail["loc"], _in_words(detail, model), is_local=True)


def _in_words(detail: ErrorDetails, model: type[BaseModel]) -> str:
    where, kind = detail["loc"], detail["type"]
    if kind == "extra_forbidden" and GLUED.search(str(where[-1])):
        return "put a colon and a space between the key and its value"
    if kind == "extra_forbidden":
        return f"unknown key; {suggest(str(where[-1]), _keys_at(model, where[:-1]))}"
    if kind == "missing":
        return f"this is missing: add a line `{where[-1]}: …`"
    if kind == "value_error":
        return str(detail["ctx"]["error"])
    if kind == "model_type":
        return f"{SHAPES[kind]}: {', '.join(_keys_at(model, where))}"
    return SHAPES.get(kind, detail["msg"])


def _keys_at(model: type[BaseModel], where: Where) -> list[str]:
    """A step that is no key of the model is an id or a position, below which the model is the same."""
    inside_collection = False
    for step in where:
        if inside_collection or step not in model.model_fields:
            inside_collection = False
            continue
        annotation = model.model_fields[str(step)].annotation
        inside_collection = getattr(annotation, "__origin__", None) in (dict, list)
        model = _model_in(annotation) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
