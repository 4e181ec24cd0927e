"""The list of operations, and what is done around each: its role and arguments are checked, and a change is audited.

An operation is `async def name(parts, scope, **arguments)`. Its signature is its schema, and its docstring its manual.
"""

import inspect
import json
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from callwheel.access import trail
from callwheel.access.accounts import Accounts
from callwheel.access.scope import Role, Scope, Who
from callwheel.access.tenures import Tenures
from callwheel.config.site import Site
from callwheel.problem import Forbidden, Problem
from callwheel.shapes import COLUMNS
from callwheel.spelling import spell
from callwheel.store.engines import StoreError
from callwheel.store.holders import Holders
from callwheel.store.records import AuditRecord
from callwheel.store.store import Store

ADMINS = (Role.ADMIN,)
SUPERVISORS = (*ADMINS, Role.SUPERVISOR)
STAFF = (*SUPERVISORS, Role.AGENT)
WATCHERS = (*SUPERVISORS, Role.WALLBOARD)
EVERYONE = tuple(Role)

SECRETS = {"password", "pin", "erased"}
"""Arguments that the audit trail leaves out."""

Text = Annotated[str, Field(max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")]
Value = TypeVar("Value")
Run = TypeVar("Run", bound=Callable[..., Awaitable[Any]])


class Books(Protocol):
    """What can be had with no router running. The router's own `Assembly` is one too."""

    @property
    def site(self) -> Site: ...

    @property
    def store(self) -> Store: ...

    @property
    def accounts(self) -> Accounts: ...

    @property
    def tenures(self) -> Tenures: ...

    @property
    def holders(self) -> Holders: ...

    @property
    def now(self) -> Callable[[], float]: ...

    async def ask_history(self, question: Callable[..., Value], *arguments: object) -> Value: ...

    async def look_up(self, question: Callable[..., Value], *arguments: object) -> Value: ...


@dataclass
class Operation:
    run: Callable[..., Awaitable[Any]]
    roles: tuple[Role, ...]
    method: str
    path: str
    """Under /api/v1. One with none is for the command line alone."""
    columns: list[str]
    """Of its answer's `rows`, if they can be had as CSV."""
    changes: bool

    @cached_property
    def arguments(self) -> type[BaseModel]:
        _parts, _scope, *own = inspect.signature(self.run).parameters.values()
        fields: dict[str, Any] = {
            one.name: (one.annotation, ... if one.default is one.empty else one.default) for one in own
        }
        return create_model(self.run.__name__, __config__=ConfigDict(extra="forbid"), **fields)

    @property
    def answer(self) -> Any:
        return self.run.__annotations__["return"]

    @property
    def needs_router(self) -> bool:
        return next(iter(self.run.__annotations__.values())) is not Books

    def admit(self, who: Who) -> None:
        if who.role not in self.roles:
            raise Forbidden(f"this is not for the role {who.role}")


OPERATIONS: dict[str, Operation] = {}


def operation(route: str, roles: tuple[Role, ...] = ADMINS, changes: bool = True) -> Callable[[Run], Run]:
    """`route` is a method, and perhaps a path. A GET changes nothing."""

    def listed(run: Run) -> Run:
        method, _, path = route.partition(" ")
        OPERATIONS[run.__name__] = Operation(
            run, roles, method, path, COLUMNS.get(run.__name__, []), changes and method != "GET"
        )
        return run

    return listed


async def perform(parts: Books, who: Who, name: str, given: Mapping[str, object]) -> Any:
    if (chosen := OPERATIONS.get(name)) is None:
        raise Problem(f"the running router has no operation {name}: restart it, if it is of another release")
    chosen.admit(who)
    try:
        arguments = chosen.arguments.model_validate(given)
    except ValidationError as error:
        raise Problem("; ".join(_in_words(**detail) for detail in error.errors()[:5])) from None
    scope, is_done = Scope(who, parts.site), False
    try:
        answer = await chosen.run(parts, scope, **dict(arguments))
        is_done = True
    finally:
        if chosen.changes and (is_done or scope.changes):  # One that fails may have changed something first.
            with suppress(StoreError):  # Its record is tried again with the others.
                given = arguments.model_dump(exclude_defaults=True)
                parts.store.keep(audit_record(parts, who, name, scope.changes, given))
                await parts.store.commit()
    return answer


def _in_words(loc: tuple[object, ...], type: str, msg: str, **_: object) -> str:
    said = "write one line, with no control characters" if type == "string_pattern_mismatch" else msg
    return f"{json.dumps(str(loc[0]))[1:-1] if loc else 'arguments'}: {said}"


def audit_record(parts: Books, who: Who, action: str, changes: list[str], given: Mapping[str, Any]) -> AuditRecord:
    """Callers' numbers go in only where `erase` will find them."""
    details = {name: value for name, value in given.items() if name not in SECRETS}
    if "caller" in details:
        details["caller"] = spell(parts.site.country, details["caller"])
    if "priority_callers" in details.get("changes", ()):
        details["changes"] = details["changes"] | {"priority_callers": "…"}
    return trail.entry(parts.now(), who.name, who.source, action, changes, details)
