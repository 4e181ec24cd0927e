"""The routes of the router's port."""

from functools import partial

from aiohttp import web

from callwheel import sheets
from callwheel.assembly import Assembly
from callwheel.operations import OPERATIONS, perform
from callwheel.problem import Problem
from callwheel.web import assets, openapi
from callwheel.web.answers import add_headers, as_json, problems_as_json
from callwheel.web.arguments import arguments_of
from callwheel.web.guard import WHO, Guard, csrf_token
from callwheel.web.metrics import Metrics
from callwheel.web.openapi import API
from callwheel.web.stream import Streams


def public_app(parts: Assembly) -> web.Application:
    guard, metrics = Guard(parts), Metrics(parts)
    streams = Streams(parts, guard.who)

    async def healthz(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readyz(_: web.Request) -> web.Response:
        trouble = parts.pbx.trouble
        return web.Response(status=503 if trouble else 200, text=f"{trouble or 'ready'}\n")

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
            web.get("/healthz", healthz),
            web.get("/readyz", readyz),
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
    # A CSV has every page.
    arguments |= {"limit": 250} if "after" in operation.arguments.model_fields else {}
    page, columns = await perform(parts, request[WHO], name, arguments), operation.columns
    response = web.StreamResponse(
        headers={"Content-Disposition": f'attachment; filename="{name.partition("_")[2]}.csv"'}
    )
    response.content_type, response.charset = "text/csv", "utf-8"
    try:
        await response.prepare(request)
        await response.write((sheets.BOM + sheets.as_csv(page["rows"], columns)).encode())
        while page.get("next"):
            page = await perform(parts, request[WHO], name, arguments | {"after": page["next"]})
            await response.write(sheets.as_csv(page["rows"], columns, header=False).encode())
    except (ConnectionError, Problem):
        if request.transport:
            request.transport.abort()  # So that half a download is not taken for a whole one.
    return response
