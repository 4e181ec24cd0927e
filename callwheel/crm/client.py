"""Signed POSTs."""

import hmac
import time
from functools import cached_property

import aiohttp

from callwheel.config.schema import Service

LONGEST_ANSWER = 16384


class Failed(Exception):
    """Its text never holds the address, which may have a key in it."""


def signature(secret: str, at: int, body: bytes) -> str:
    return f"t={at},v1={hmac.digest(secret.encode(), b'%d.%s' % (at, body), 'sha256').hex()}"


class Client:
    def __init__(self, connections: int) -> None:
        self._connections = connections

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        connector = aiohttp.TCPConnector(limit=0, limit_per_host=self._connections)
        return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())

    async def post(self, service: Service, text: str, seconds: float) -> bytes:
        """The start of a 2xx answer. A redirect is not followed: it would hand callers' numbers to a stranger."""
        body, limit = text.encode(), aiohttp.ClientTimeout(total=seconds)
        signed = signature(service.secret, int(time.time()), body)
        headers = {"Content-Type": "application/json", "Callwheel-Signature": signed}
        try:
            async with self._session.post(
                service.url, data=body, headers=headers, timeout=limit, allow_redirects=False
            ) as response:
                if response.status // 100 != 2:
                    raise Failed(f"it answered {response.status}")
                answer = b""
                while len(answer) < LONGEST_ANSWER and (more := await response.content.read(LONGEST_ANSWER)):
                    answer += more
                return answer
        except TimeoutError:
            raise Failed(f"it did not answer within {seconds:g}s") from None
        except (aiohttp.ClientError, ValueError) as error:
            raise Failed(f"it cannot be reached ({getattr(error, 'strerror', None) or type(error).__name__})") from None

    async def close(self) -> None:
        if "_session" in vars(self):
            await self._session.close()
