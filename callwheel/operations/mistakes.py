"""What a supervisor is told of the mistakes in their edit. The check is of the whole file, and speaks of all of it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from callwheel.access.scope import Scope
from callwheel.config.mistakes import suggest
from callwheel.problem import Problem

LOCATED = re.compile(r"(?P<part>\w+)\.(?P<rest>\S+): ")
UNKNOWN_NAME = re.compile(r"(?P<mistake>.*: there is no (?P<kind>\w+) (?P<name>[^\s;]+)[^;]*); .*")
UNKNOWN_SKILL = re.compile(r"(.*: no agent has the skill [^;]*); .*")
ELSEWHERE = "this would break something that is not yours to edit: ask an admin"


def _is_own(scope: Scope, part: str, rest: str) -> bool:
    """`rest` is an id and then keys, with dots between them. An id may have dots too, so the longest fits."""
    plan = scope.site.plan
    sections: dict[str, Mapping[str, object]] = {"agents": plan.agents, "groups": plan.groups, "flows": plan.flows}
    beginnings = (rest.rsplit(".", dots)[0] for dots in range(rest.count(".") + 1))
    name = next((name for name in beginnings if name in sections.get(part, ())), None)
    return name is not None and scope.may_edit(part, name)


def _for_supervisor(scope: Scope, line: str, choices: Mapping[str, Sequence[str]]) -> str:
    if (located := LOCATED.match(line)) and not _is_own(scope, located["part"], located["rest"]):
        return ELSEWHERE
    if unknown := UNKNOWN_NAME.fullmatch(line):
        return f"{unknown['mistake']}; {suggest(unknown['name'], choices.get(unknown['kind'], ()))}"
    return UNKNOWN_SKILL.sub(r"\1", line)


@contextmanager
def only_their_own(scope: Scope, suggestible: Callable[[Scope], Mapping[str, Sequence[str]]]) -> Iterator[None]:
    """`suggestible` gives the agents, groups and schedules that may be suggested to them."""
    try:
        yield
    except Problem as problem:
        if scope.groups is None:
            raise
        choices = suggestible(scope)
        lines = dict.fromkeys(_for_supervisor(scope, line, choices) for line in str(problem).splitlines())
        raise type(problem)("\n".join(lines)) from None
