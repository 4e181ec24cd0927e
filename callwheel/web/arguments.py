"""An operation's arguments, from a request's path and its query or body."""

from typing import Any

from aiohttp import web
from pydantic_core import from_json

from callwheel.problem import Problem

WITH_BODY = ("POST", "PUT", "PATCH")


async def body_of(request: web.Request) -> dict[str, Any]:
    if not (content := await request.read()):
        return {}
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(text="send JSON, with Content-Type: application/json")
    try:
        body = from_json(content, allow_inf_nan=False)
    except ValueError as error:
        raise Problem(f"the body is not JSON: {error}") from None
    if not isinstance(body, dict):
        raise Problem("the body must be a JSON object")
    return body


async def arguments_of(request: web.Request) -> dict[str, Any]:
    if request.method in WITH_BODY and request.query:
        raise Problem(f"give the arguments of a {request.method} in its body, not in the query")
    if len(request.query) > len(set(request.query)):
        raise Problem("give each argument once")
    given = await body_of(request) if request.method in WITH_BODY else dict(request.query)
    return given | dict(request.match_info)
