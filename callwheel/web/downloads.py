"""An operation's rows as a CSV, with all of its pages."""

from collections.abc import Awaitable, Callable
from typing import Any

from aiohttp import web

from callwheel import sheets
from callwheel.problem import Problem

PAGE = 250


async def download(
    request: web.Request, name: str, columns: list[str], ask: Callable[[dict[str, object]], Awaitable[Any]]
) -> web.StreamResponse:
    page = await ask({})
    response = web.StreamResponse(
        headers={"Content-Disposition": f'attachment; filename="{name.partition("_")[2]}.csv"'}
    )
    response.content_type, response.charset = "text/csv", "utf-8"
    try:
        await response.prepare(request)
        await response.write((sheets.BOM + sheets.as_csv(page["rows"], columns)).encode())
        while page.get("next"):
            page = await ask({"after": page["next"], "limit": PAGE})
            await response.write(sheets.as_csv(page["rows"], columns, header=False).encode())
    except (ConnectionError, Problem):
        if request.transport:
            request.transport.abort()  # So that half a download is not taken for a whole one.
    return response
