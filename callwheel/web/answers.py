"""What every answer on the router's port has in common."""

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic_core import to_json

from callwheel.problem import Conflict, Forbidden, Missing, Problem, Unavailable

STATUSES = {Forbidden: 403, Missing: 404, Conflict: 409, Unavailable: 503, Problem: 422}

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Server": "Callwheel",
}


def as_json(value: object, status: int = 200) -> web.Response:
    return web.Response(body=to_json(value), status=status, content_type="application/json")


def refusal(status: int, why: str) -> web.Response:
    return as_json({"error": why.encode(errors="replace").decode()}, status)


@web.middleware
async def problems_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Problem as problem:
        return refusal(next(status for kind, status in STATUSES.items() if isinstance(problem, kind)), str(problem))
    except web.HTTPClientError as error:
        response = refusal(error.status, error.text or error.reason)
        if allowed := error.headers.get("Allow"):
            response.headers["Allow"] = allowed
        return response


async def add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
