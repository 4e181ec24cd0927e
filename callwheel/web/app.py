"""The routes of the router's port."""

from collections.abc import Callable
from functools import partial

from aiohttp import web

from callwheel.assembly import Assembly
from callwheel.operations import OPERATIONS, perform
from callwheel.problem import Problem
from callwheel.web import assets, openapi
from callwheel.web.answers import add_headers, as_json, problems_as_json, refusal
from callwheel.web.arguments import arguments_of
from callwheel.web.downloads import download
from callwheel.web.guard import WHO, Guard, csrf_token
from callwheel.web.metrics import Metrics
from callwheel.web.openapi import API
from callwheel.web.stream import Streams


def _health(trouble: Callable[[], str | None]) -> list[web.RouteDef]:
    async def healthz(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readyz(_: web.Request) -> web.Response:
        why = trouble()
        return web.Response(status=503 if why else 200, text=f"{why or 'ready'}\n")

    return [web.get("/healthz", healthz), web.get("/readyz", readyz)]


def standby_app(trouble: Callable[[], str | None]) -> web.Application:
    async def elsewhere(_: web.Request) -> web.Response:
        return refusal(503, "this router stands by: the pages and the API are the leader's")

    app = web.Application()
    app.on_response_prepare.append(add_headers)
    app.add_routes([*_health(trouble), web.route("*", "/{anything:.*}", elsewhere)])
    return app


def public_app(parts: Assembly) -> web.Application:
    guard, metrics = Guard(parts), Metrics(parts)
    streams = Streams(parts, guard.who)

    async def login_page(_: web.Request) -> web.Response:
        return assets.login_page()

    async def main_page(request: web.Request) -> web.Response:
        return assets.main_page(csrf_token(request))

    async def document(_: web.Request) -> web.Response:
        return as_json(openapi.document())

    app = web.Application(middlewares=[problems_as_json, guard.check])
    app.on_response_prepare.append(add_headers)
    app.on_shutdown.append(streams.end)
    app.add_routes(
        [
            *_health(lambda: parts.exchange.trouble),
            web.get("/login", login_page),
            web.post("/login", guard.log_in),
            web.post("/logout", guard.log_out),
            web.get("/", main_page),
            *(web.get(path, assets.asset) for path in assets.PUBLIC | assets.STATIC),
            web.get("/metrics", metrics.serve),
            web.get(f"{API}/openapi.json", document),
            web.get(f"{API}/events", streams.serve, allow_head=False),
        ]
    )
    for name, operation in OPERATIONS.items():
        if operation.path:
            app.router.add_route(operation.method, API + operation.path, partial(_operate, parts, name))
    return app


async def _operate(parts: Assembly, name: str, request: web.Request) -> web.StreamResponse:
    operation = OPERATIONS[name]
    operation.admit(request[WHO])
    arguments = await arguments_of(request)
    form = arguments.pop("format", "json") if operation.columns else "json"
    if form not in ("json", "csv"):
        raise Problem("format is json or csv")
    if form == "json":
        return as_json(await perform(parts, request[WHO], name, arguments))
    return await download(
        request, name, operation.columns, lambda more: perform(parts, request[WHO], name, arguments | more)
    )
