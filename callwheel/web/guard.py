"""Nothing is served without a login, but for what is needed to get one and the two health checks."""

import hmac
from math import ceil

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler

from callwheel.access import trail
from callwheel.access.scope import Who
from callwheel.assembly import Assembly
from callwheel.problem import Forbidden, Problem
from callwheel.web import assets
from callwheel.web.answers import as_json, refusal
from callwheel.web.arguments import body_of
from callwheel.web.proxies import client_address

log = structlog.get_logger()

COOKIE = "callwheel_session"
OPEN = {"/healthz", "/readyz", "/login", *assets.PUBLIC}
MOST_AT_ONCE = 20
"""Logins whose passwords are waiting to be checked."""


def secret_of(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else request.cookies.get(COOKIE, "")


def csrf_token(request: web.Request) -> str:
    """Another site can have a browser send our cookie, but cannot read this from our page."""
    return hmac.digest(secret_of(request).encode(errors="replace"), b"csrf", "sha256").hex()


class Guard:
    def __init__(self, parts: Assembly) -> None:
        self._parts = parts
        self._attempts = parts.accounts.attempts
        self._checking = 0

    def who(self, request: web.Request) -> Who | None:
        who = self._parts.accounts.holder(secret_of(request))
        return who and who._replace(source=self._address(request))

    def _address(self, request: web.Request) -> str:
        return client_address(request, self._parts.site.proxies)

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path in OPEN:
            return await handler(request)
        if (who := self.who(request)) is None:
            wants_page = request.method == "GET" and request.path == "/"
            response = assets.login_page(401) if wants_page else refusal(401, "log in, or send a bearer token")
            response.headers["WWW-Authenticate"] = "Bearer"
            return response
        by_cookie = secret_of(request) == request.cookies.get(COOKIE)
        given = request.headers.get("X-CSRF-Token", "").encode(errors="replace")
        if (
            by_cookie
            and request.method not in ("GET", "HEAD")
            and not hmac.compare_digest(given, csrf_token(request).encode())
        ):
            raise Forbidden("this did not come from Callwheel's own page: load it again")
        request[WHO] = who
        return await handler(request)

    async def log_in(self, request: web.Request) -> web.Response:
        """It takes JSON alone, which no other site can make a browser post."""
        given, address = await body_of(request), self._address(request)
        name, password = given.get("name"), given.get("password")
        if not isinstance(name, str) or not isinstance(password, str) or len(name) + len(password) > 300:
            raise Problem("give a name and a password")
        name = name.strip()
        if wait := 1 if self._checking >= MOST_AT_ONCE else self._attempts.begin(name, address):
            response = refusal(429, f"Too many attempts. Try again in {ceil(wait / 60)} min.")
            response.headers["Retry-After"] = str(ceil(wait))
            return response
        self._checking += 1
        try:
            session = await self._parts.accounts.log_in(name, password)
        except Forbidden:
            self._record(
                name.lower(), address, "login_failed", f"A login as {name.lower()} is refused: it is suspended"
            )
            raise
        finally:
            self._checking -= 1
        if session is None:
            # A name that is nobody's may be a password in the wrong field.
            user = name.lower() if name.lower() in self._parts.accounts.users else None
            log.warning("login refused", user=user, address=address)
            words = f"A login as {user} is refused: wrong password" if user else "A login is refused: unknown name"
            self._record(user or "", address, "login_failed", words)
            return refusal(401, "Wrong name or password.")
        self._attempts.succeeded(name, address)
        secret, lasting = session
        self._record(name.lower(), address, "log_in", f"{name.lower()} logs in")
        response = as_json({})
        secure = request.secure or request.headers.get("Origin", "").startswith("https:")
        response.set_cookie(COOKIE, secret, max_age=lasting, httponly=True, samesite="Lax", secure=secure)
        return response

    def _record(self, name: str, address: str, action: str, words: str) -> None:
        self._parts.store.keep(trail.entry(self._parts.now(), name, address, action, [words]))

    async def log_out(self, request: web.Request) -> web.Response:
        if await self._parts.accounts.log_out(secret_of(request)):
            who = request[WHO]
            self._record(who.name, who.source, "log_out", f"{who.name} logs out")
        response = as_json({})
        response.del_cookie(COOKIE)
        return response


WHO = web.RequestKey("who", Who)
