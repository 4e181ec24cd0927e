"""Users and tokens. They are made from the command line alone."""

import re

from callwheel import shapes
from callwheel.access.scope import Role, Scope
from callwheel.operations.catalogue import EVERYONE, Books, Text, operation
from callwheel.operations.deciding import seconds
from callwheel.problem import Missing, Problem
from callwheel.shapes import Done
from callwheel.store.records import UserRecord

NAME = re.compile(r"[a-z0-9][a-z0-9_.@+-]{0,79}")


@operation("GET /me", EVERYONE)
async def me(_books: Books, scope: Scope) -> shapes.Me:
    """Who you are, with the site's time zone and reasons for a pause."""
    who, site = scope.who, scope.site
    return {
        "name": who.name,
        "role": who.role,
        "groups": list(who.groups),
        "agent": who.agent,
        "timezone": str(site.plan.timezone),
        "reasons": list(site.reasons.values()),
    }


@operation("GET")
async def list_users(books: Books, _scope: Scope) -> list[shapes.User]:
    return [
        {"name": name, "role": user.role, "groups": user.groups.split(), "agent": user.agent}
        for name, user in sorted(books.accounts.users.items())
    ]


def _checked(scope: Scope, user: UserRecord) -> UserRecord:
    if user.role == Role.SUPERVISOR and not user.groups:
        raise Problem("say which groups they supervise, with --group")
    if user.role in (Role.ADMIN, Role.AGENT) and user.groups:
        raise Problem(f"--group is for a supervisor or a wallboard, not an {user.role}")
    if user.role == Role.AGENT and not user.agent:
        raise Problem("say which agent of the file they are, with --agent")
    if user.role == Role.WALLBOARD and user.agent:
        raise Problem("a wallboard is no agent: leave out --agent")
    for group in user.groups.split():
        scope.group(group)
    return user._replace(agent=scope.agent(user.agent) if user.agent else None)


@operation("POST")
async def add_user(
    books: Books, scope: Scope, name: Text, role: Role, groups: list[Text], agent: Text | None, password: Text | None
) -> Done:
    if not NAME.fullmatch(name.lower()):
        raise Problem("a user's name is up to 80 of a-z, 0-9, and _ . @ + - after the first")
    if role is Role.AGENT and not agent and name in scope.site.plan.agents:
        agent = name
    async with books.accounts.turn:
        if name.lower() in books.accounts.users:
            raise Problem(f"there is a user {name} already: change them with `callwheel user set`")
        await books.accounts.save(
            _checked(scope, UserRecord(name.lower(), "", role, " ".join(groups), agent)), password
        )
    return {"notes": []}


@operation("POST")
async def set_user(
    books: Books,
    scope: Scope,
    name: Text,
    role: Role | None,
    groups: list[Text],
    agent: Text | None,
    password: Text | None,
) -> Done:
    """What is not given stays as it is, but for groups that a new role cannot have."""
    async with books.accounts.turn:
        was = books.accounts.user(name)
        kept = "" if role in (Role.ADMIN, Role.AGENT) else was.groups
        user = UserRecord(
            was.name, was.hash, role or was.role, " ".join(groups) or kept, was.agent if agent is None else agent
        )
        await books.accounts.save(user if user == was else _checked(scope, user), password)
    return {"notes": []}


@operation("DELETE")
async def remove_user(books: Books, _scope: Scope, name: Text) -> Done:
    async with books.accounts.turn:
        await books.accounts.remove(books.accounts.user(name))
    return {"notes": []}


@operation("GET")
async def list_tokens(books: Books, _scope: Scope) -> list[shapes.Token]:
    return [
        {"id": one.id, "user": one.user, "label": one.label, "made_at": one.made_at, "expires_at": one.expires_at}
        for one in books.accounts.tokens.values()
        if not one.is_session
    ]


@operation("POST")
async def add_token(books: Books, _scope: Scope, user: Text, label: Text = "", lasting: Text | None = None) -> str:
    if lasting is not None and not seconds(lasting):
        raise Problem("a token lasts longer than 0")
    async with books.accounts.turn:
        return await books.accounts.issue(books.accounts.user(user), label, seconds(lasting) if lasting else None)


@operation("DELETE")
async def revoke_token(books: Books, _scope: Scope, token: Text) -> Done:
    if not (found := [one for one in books.accounts.tokens.values() if one.id == token]):
        raise Missing("no token has that id: see `callwheel token list`")
    await books.accounts.revoke(found)
    return {"notes": []}
