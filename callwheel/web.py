"""The router over HTTP: health for anyone on its port, and commands on its Unix socket alone."""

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


def control_app(operations: Operations) -> web.Application:
    async def status(_: web.Request) -> web.Response:
        return web.json_response(operations.status())

    async def switch(request: web.Request) -> web.Response:
        return web.json_response({"notes": await operations.switch(**await request.json())})

    async def reload(_: web.Request) -> web.Response:
        return web.json_response({"notes": await operations.reload()})

    async def wrapup(request: web.Request) -> web.Response:
        await operations.wrapup(**await request.json())
        return web.json_response({})

    async def recheck(_: web.Request) -> web.Response:
        return web.json_response({"trouble": await operations.recheck()})

    async def flush(_: web.Request) -> web.Response:
        return web.json_response({"store": str(await operations.flush())})

    app = web.Application(middlewares=[problems_as_text])
    app.add_routes(
        web.post(f"/{handler.__name__}", handler) for handler in (status, switch, reload, wrapup, recheck, flush)
    )
    return app
