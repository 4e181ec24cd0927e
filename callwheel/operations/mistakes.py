"""What a supervisor is told of the mistakes in their edit.

The check is of the whole file, and speaks of all of it. So a supervisor is shown the words of a mistake only if it is
in an entry of theirs, and is marked as made from that entry alone. A new kind of mistake is hidden until it is marked.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from callwheel.access.scope import Scope
from callwheel.config.mistakes import Mistake, Mistakes, Where, suggest
from callwheel.problem import Problem

ELSEWHERE = "this would break something that is not yours to edit: ask an admin"
DOES_NOT_FIT = "this does not fit the rest of the file: ask an admin"


def _is_own(scope: Scope, where: Where) -> bool:
    match where:
        case ("agents" | "groups" | "flows" as part, str(name), *_):
            return scope.may_edit(part, name)
    return False


def _for_supervisor(scope: Scope, mistake: Mistake, choices: Mapping[str, Sequence[str]]) -> str:
    if not _is_own(scope, mistake.where):
        return ELSEWHERE
    match mistake.unknown:
        case ("skill", name):
            text = f"no agent has the skill {name}"
        case (kind, name):
            text = f"there is no {kind} {name} under {kind}s; {suggest(name, choices.get(kind, ()))}"
        case _:
            text = mistake.text if mistake.is_local else DOES_NOT_FIT
    return str(Mistake(mistake.where, text))


@contextmanager
def only_their_own(scope: Scope, suggestible: Callable[[Scope], Mapping[str, Sequence[str]]]) -> Iterator[None]:
    """`suggestible` gives the agents, groups and schedules that may be suggested to them."""
    try:
        yield
    except Mistakes as problem:
        if scope.groups is None:
            raise
        choices = suggestible(scope)
        lines = dict.fromkeys(_for_supervisor(scope, mistake, choices) for mistake in problem.mistakes)
        raise Problem("\n".join(lines) or ELSEWHERE) from None
