"""Users and their tokens. A login's session is a token too. Only hashes are stored."""

import asyncio
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from hashlib import sha256

from callwheel.access import hashing
from callwheel.access.attempts import Attempts
from callwheel.access.scope import Role, Who
from callwheel.config.mistakes import suggest
from callwheel.problem import Forbidden, Missing, Problem
from callwheel.store.holders import AGENT, is_key
from callwheel.store.records import TokenRecord, TokenRevoked, UserRecord, UserRemoved
from callwheel.store.store import Store

SHORTEST_PASSWORD = 10
SESSION_TIME = 14 * 3600
WALLBOARD_SESSION_TIME = 365 * 86400
"""A screen on the wall has no keyboard."""
MOST_SESSIONS = 200
"""For each user. Past this the oldest ends."""


def _digest(secret: str) -> str:
    """A token is long and random, so it needs no slow hash."""
    return sha256(secret.encode(errors="replace")).hexdigest()


def is_suspended(user: UserRecord) -> bool:
    """An agent's login is suspended while that agent is not in the file."""
    return user.role == Role.AGENT and is_key(user.agent)


def linked_agent(user: UserRecord) -> str | None:
    return None if is_key(user.agent) else user.agent


class Accounts:
    def __init__(
        self, users: Iterable[UserRecord], tokens: Iterable[TokenRecord], store: Store, now: Callable[[], float]
    ) -> None:
        self.users = {user.name: user for user in users}
        self.tokens = {token.hash: token for token in tokens}
        self._store = store
        self._now = now
        self.attempts = Attempts(time.monotonic)
        self.turn = asyncio.Lock()
        """Held from looking at a user until any change to them has been made."""

    def user(self, name: str) -> UserRecord:
        if name.lower() not in self.users:
            raise Missing(f"there is no user {name}; {suggest(name, self.users)}")
        return self.users[name.lower()]

    def holder(self, secret: str) -> Who | None:
        token = self.tokens.get(_digest(secret))
        if token is None or self._expired(token):
            return None
        user = self.users[token.user]
        if is_suspended(user):
            return None
        return Who(user.name, Role(user.role), tuple(user.groups.split()), linked_agent(user))

    def relink(self, kind: str, renames: Mapping[str, str]) -> defaultdict[str, list[UserRecord]]:
        """Give each user the new name of their agent, or of their groups. Returns the users who had each old name."""
        affected = defaultdict(list)
        for user in list(self.users.values()):
            links = ((user.agent or "") if kind == AGENT else user.groups).split()
            if renames.keys().isdisjoint(links):
                continue
            renamed = " ".join(dict.fromkeys(renames.get(name, name) for name in links))
            self.users[user.name] = user._replace(agent=renamed) if kind == AGENT else user._replace(groups=renamed)
            self._store.keep(self.users[user.name])
            for name in links:
                affected[name].append(user)
        return affected

    def _expired(self, token: TokenRecord) -> bool:
        return token.expires_at is not None and token.expires_at <= self._now()

    def clock_stepped(self, by: float) -> None:
        """Sessions and tokens keep the time that they have left."""
        for name, token in self.tokens.items():
            self.tokens[name] = token._replace(expires_at=token.expires_at and token.expires_at + by)

    def tokens_of(self, user: str) -> list[TokenRecord]:
        return [token for token in self.tokens.values() if token.user == user]

    async def save(self, user: UserRecord, password: str | None) -> None:
        """A new password ends their sessions and lifts their lockout.

        A suspended login that is put to a new use loses all of its tokens, which the leaver may still have.
        """
        was, ended = self.users.get(user.name), []
        if password is not None:
            if len(password) < SHORTEST_PASSWORD:
                raise Problem(f"a password has at least {SHORTEST_PASSWORD} characters")
            user = user._replace(hash=await hashing.hashed(password))
            ended = [token for token in self.tokens_of(user.name) if token.is_session]
        if was and is_suspended(was) and not is_suspended(user):
            if was.hash and password is None:
                raise Problem(f"{user.name} is the suspended login of a removed agent: give it a new --password too")
            ended = self.tokens_of(user.name)
        await self.revoke(ended, user)
        self.users[user.name] = user
        if password is not None:
            self.attempts.forgive(user.name)

    async def remove(self, user: UserRecord) -> None:
        await self.revoke(self.tokens_of(user.name), UserRemoved(user.name))
        del self.users[user.name]

    async def revoke(self, tokens: list[TokenRecord], *together: UserRecord | UserRemoved | TokenRecord) -> None:
        await self._store.commit(*(TokenRevoked(token.id) for token in tokens), *together)
        for token in tokens:
            self.tokens.pop(token.hash, None)

    async def issue(self, user: UserRecord, label: str, lasting: float | None, is_session: bool = False) -> str:
        """Returns the secret, which is never seen again."""
        name, now = secrets.token_hex(4), self._now()
        secret = f"cw_{name}_{secrets.token_urlsafe(32)}"
        token = TokenRecord(name, _digest(secret), user.name, label, is_session, now, lasting and now + lasting)
        sessions = sorted((one for one in self.tokens_of(user.name) if one.is_session), key=lambda one: -one.made_at)
        spent = {*filter(self._expired, sessions), *sessions[MOST_SESSIONS - 1 :]}
        await self.revoke(list(spent), token)
        self.tokens[token.hash] = token
        return secret

    async def log_in(self, name: str, password: str) -> tuple[str, int] | None:
        """The session's secret and its lifetime."""
        user = self.users.get(name.lower())
        if not await hashing.matches(user.hash if user else "", password) or user is None:
            return None
        async with self.turn:
            if self.users.get(user.name) is not user:
                return None
            if is_suspended(user):
                raise Forbidden("This login is suspended, because its agent was removed. Ask an admin.")
            lasting = WALLBOARD_SESSION_TIME if user.role == Role.WALLBOARD else SESSION_TIME
            return await self.issue(user, "", lasting, is_session=True), lasting

    async def log_out(self, secret: str) -> bool:
        """Returns whether a session has ended. A token of the API is not one."""
        token = self.tokens.get(_digest(secret))
        if token is None or not token.is_session:
            return False
        await self.revoke([token])
        return True
