"""The router over HTTP: health for anyone on its port, and commands on its Unix socket alone."""

from collections.abc import Awaitable, Callable, Mapping

from aiohttp import web
from aiohttp.typedefs import Handler

from callwheel.operations import Operations
from callwheel.problem import Problem


def health_app(operations: Operations) -> web.Application:
    async def healthz(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readyz(_: web.Request) -> web.Response:
        trouble = operations.trouble
        return web.Response(status=503 if trouble else 200, text=f"{trouble or 'ready'}\n")

    app = web.Application()
    app.add_routes([web.get("/healthz", healthz), web.get("/readyz", readyz)])
    return app


@web.middleware
async def problems_as_text(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Problem as problem:
        return web.Response(status=422, text=str(problem))


def control_app(operations: Mapping[str, Callable[..., Awaitable[object]]]) -> web.Application:
    async def perform(request: web.Request) -> web.Response:
        if (operation := operations.get(request.match_info["name"])) is None:
            raise Problem("the running router is too old for this command: restart it")
        return web.json_response(await operation(**await request.json()))

    app = web.Application(middlewares=[problems_as_text])
    app.add_routes([web.post("/{name}", perform)])
    return app
