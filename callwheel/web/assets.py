"""The pages' files. Those in `public` are what the login page needs."""

from functools import cache
from importlib.resources import files
from pathlib import PurePath

from aiohttp import web

TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def _listed(folder: str) -> set[str]:
    names = (file.name for file in (files(__package__) / folder).iterdir())
    return {f"/{folder}/{name}" for name in names if PurePath(name).suffix in TYPES.keys() - {".html"}}


PUBLIC, STATIC = _listed("public"), _listed("static")


@cache
def _text(path: str) -> str:
    return (files(__package__) / path[1:]).read_text("utf-8")


async def asset(request: web.Request) -> web.Response:
    return web.Response(text=_text(request.path), content_type=TYPES[PurePath(request.path).suffix])


def login_page(status: int = 200) -> web.Response:
    return web.Response(status=status, text=_text("/public/login.html"), content_type="text/html")


def main_page(csrf_token: str) -> web.Response:
    return web.Response(text=_text("/static/index.html").replace("CSRF_TOKEN", csrf_token), content_type="text/html")
