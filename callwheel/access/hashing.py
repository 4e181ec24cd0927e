"""argon2, for passwords and PINs: one at a time in a thread, so that guessing cannot starve calls of the CPU."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

_hasher = PasswordHasher(memory_cost=19 * 1024, time_cost=2, parallelism=1)
_thread = ThreadPoolExecutor(1)


async def hashed(secret: str) -> str:
    return await asyncio.wrap_future(_thread.submit(_hasher.hash, secret))


async def matches(known: str, secret: str) -> bool:
    """With no hash to match it takes as long, which would otherwise tell who has an account."""
    if not known:
        await hashed(secret)
        return False
    try:
        return await asyncio.wrap_future(_thread.submit(_hasher.verify, known, secret))
    except VerificationError:
        return False
