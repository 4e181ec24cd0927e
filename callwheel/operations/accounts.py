"""Users and tokens. They are made from the command line alone."""

import re

from callwheel import shapes
from callwheel.access import trail
from callwheel.access.accounts import is_suspended, linked_agent
from callwheel.access.scope import Role, Scope
from callwheel.operations.catalogue import EVERYONE, Books, Text, operation
from callwheel.operations.deciding import seconds
from callwheel.problem import Missing, Problem
from callwheel.shapes import Done
from callwheel.store.holders import id_of, is_key
from callwheel.store.records import UserRecord

NAME = re.compile(r"[a-z0-9][a-z0-9_.@+-]{0,79}")


@operation("GET /me", EVERYONE)
async def me(_books: Books, scope: Scope) -> shapes.Me:
    """Who you are, with the site's time zone and reasons for a pause."""
    who, site = scope.who, scope.site
    return {
        "name": who.name,
        "role": who.role,
        "groups": [group for group in who.groups if not is_key(group)],
        "agent": who.agent,
        "timezone": str(site.plan.timezone),
        "reasons": list(site.reasons.values()),
    }


@operation("GET")
async def list_users(books: Books, _scope: Scope) -> list[shapes.ListedUser]:
    return [
        {
            "name": name,
            "role": user.role,
            "groups": user.groups.split(),
            "agent": user.agent if is_suspended(user) else linked_agent(user),
            "suspended": is_suspended(user),
        }
        for name, user in sorted(books.accounts.users.items())
    ]


def _described(user: UserRecord) -> dict[str, str]:
    return {"role": user.role, "groups": ", ".join(user.groups.split()) or "none", "agent": user.agent or "none"}


def _in_words(user: UserRecord) -> str:
    return "; ".join(f"{key} {value}" for key, value in _described(user).items())


def _suspension(user: UserRecord) -> str:
    return (
        f"{user.name} is the suspended login of a removed agent: bring them back with `callwheel agent restore "
        f"{id_of(user.agent or '')}`, or free the name with `callwheel user remove {user.name}`"
    )


def _checked(books: Books, scope: Scope, user: UserRecord, was: UserRecord | None = None) -> UserRecord:
    """A removed agent or group that the user had already may stay, for the day that it is restored."""
    scope = Scope(scope.who, books.site)  # A reload may have come while this waited for its turn.
    if user.role == Role.SUPERVISOR and not user.groups:
        raise Problem("say which groups they supervise, with --group")
    if user.role in (Role.ADMIN, Role.AGENT) and user.groups:
        raise Problem(f"--group is for a supervisor or a wallboard, not an {user.role}")
    if user.role == Role.AGENT and not user.agent:
        raise Problem("say which agent of the file they are, with --agent")
    if user.role == Role.WALLBOARD and linked_agent(user):
        raise Problem("a wallboard is no agent: leave out --agent")
    for group in user.groups.split():
        if not (was and is_key(group) and group in was.groups.split()):
            scope.group(group)
    if was and is_key(user.agent) and user.agent == was.agent:
        return user._replace(agent=None) if user.role == Role.WALLBOARD else user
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
        if taken := books.accounts.users.get(name.lower()):
            if is_suspended(taken):
                raise Problem(_suspension(taken))
            raise Problem(f"there is a user {name} already: change them with `callwheel user set`")
        user = _checked(books, scope, UserRecord(name.lower(), "", role, " ".join(groups), agent))
        await books.accounts.save(user, password)
    scope.changes.append(f"The user {user.name} is added: {_in_words(user)}")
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
        user = user if user == was else _checked(books, scope, user, was)
        await books.accounts.save(user, password)
    old, new = _described(was), _described(user)
    changes = [trail.change(f"The {key} of {user.name}", old[key], new[key]) for key in old if old[key] != new[key]]
    changes += [f"{user.name} has a new password"] * (password is not None)
    scope.changes += changes or [f"{user.name} stays as they were"]
    return {"notes": [f"But {_suspension(user)}."] * is_suspended(user)}


@operation("DELETE")
async def remove_user(books: Books, scope: Scope, name: Text) -> Done:
    async with books.accounts.turn:
        user = books.accounts.user(name)
        await books.accounts.remove(user)
    scope.changes.append(f"The user {user.name} is removed, with their tokens: {_in_words(user)}")
    return {"notes": []}


@operation("GET")
async def list_tokens(books: Books, _scope: Scope) -> list[shapes.Token]:
    return [
        {"id": one.id, "user": one.user, "label": one.label, "made_at": one.made_at, "expires_at": one.expires_at}
        for one in books.accounts.tokens.values()
        if not one.is_session
    ]


@operation("POST")
async def add_token(books: Books, scope: Scope, user: Text, label: Text = "", lasting: Text | None = None) -> str:
    if lasting is not None and not seconds(lasting):
        raise Problem("a token lasts longer than 0")
    async with books.accounts.turn:
        owner = books.accounts.user(user)
        if is_suspended(owner):
            raise Problem(_suspension(owner))
        secret = await books.accounts.issue(owner, label, seconds(lasting) if lasting else None)
    token, period = secret.split("_")[1], f"for {lasting}" if lasting else "until it is revoked"
    scope.changes.append(f"{owner.name} has the new token {token}, {period}")
    return secret


@operation("DELETE")
async def revoke_token(books: Books, scope: Scope, token: Text) -> Done:
    if not (found := [one for one in books.accounts.tokens.values() if one.id == token]):
        raise Missing("no token has that id: see `callwheel token list`")
    await books.accounts.revoke(found)
    scope.changes.append(f"The token {token} of {found[0].user} is revoked")
    return {"notes": []}
