"""The Unix socket. Whoever may open it is an admin, under their name on this machine."""

import pwd
import socket
import struct
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from aiohttp import web

from callwheel.access.scope import Role, Who
from callwheel.problem import Problem
from callwheel.web.answers import as_json

Perform = Callable[[Who, str, Mapping[str, object]], Awaitable[Any]]


def local_admin(uid: int, on_behalf_of: str = "") -> Who:
    """sudo's word for who is behind it is taken only from root."""
    try:
        name = on_behalf_of if on_behalf_of and uid == 0 else pwd.getpwuid(uid).pw_name
    except KeyError:
        name = f"uid {uid}"
    return Who(name, Role.ADMIN, source="command line")


def commands_app(perform: Perform) -> web.Application:
    async def command(request: web.Request) -> web.Response:
        peer = request.get_extra_info("socket").getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        who = local_admin(struct.unpack("3i", peer)[1], request.query.get("user", ""))
        try:
            return as_json(await perform(who, request.match_info["name"], await request.json()))
        except Problem as problem:
            return web.Response(status=422, text=str(problem))

    app = web.Application(client_max_size=64 << 20)
    app.add_routes([web.post("/{name}", command)])
    return app
