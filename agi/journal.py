"""Reads and trims the dialplan's journal of calls. AMI could do so only with the right to do anything."""

from collections.abc import Sequence

from agi.conversation import Conversation
from agi.session import Session, command
from asterisk_conf.claim import finite
from asterisk_conf.journal import FAMILY, KEY, OVERFLOW, SIZE

PAGE = 15_000
"""Characters of keys in one reply. It must fit in a Session's buffer, as must READ_AT_ONCE notes."""
READ_AT_ONCE = 8
DELETED_AT_ONCE = 20


class Journal:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._exchange = Conversation(session).exchange
        self.opened_at = finite(session.headers["agi_arg_2"])
        """By the PBX's clock."""

    def close(self) -> None:
        self._session.close()

    async def _evaluate(self, expression: str, *channel: str) -> str | None:
        """None if there is no such channel."""
        reply = await self._exchange(command("GET FULL VARIABLE", expression, *channel))
        return reply.partition("(")[2].removesuffix(")") if reply.startswith("result=1") else None

    async def keys(self, offset: int) -> tuple[list[str], bool]:
        """A page of the sorted keys, from so many characters into their list, and whether it is the last page."""
        # A new note can move the list, so that the offset falls inside a key, whose tail would pass for a whole key.
        # So we begin one character early, and drop everything before the first comma.
        listed = await self._evaluate(f"${{DB_KEYS({FAMILY}):{max(offset - 1, 0)}:{PAGE}}}") or ""
        whole_keys = listed.partition(",")[2] if offset else listed
        return [key for key in whole_keys.split(",") if KEY.fullmatch(key)], len(listed) < PAGE

    async def read(self, keys: Sequence[str]) -> dict[str, str]:
        """The notes that exist. The dialplan keeps tabs out of them."""
        notes: dict[str, str] = {}
        for start in range(0, len(keys), READ_AT_ONCE):
            some = keys[start : start + READ_AT_ONCE]
            values = await self._evaluate("\t".join(f"${{DB({FAMILY}/{key})}}" for key in some)) or ""
            notes |= {key: value for key, value in zip(some, values.split("\t"), strict=False) if value}
        return notes

    async def delete(self, keys: Sequence[str]) -> None:
        for start in range(0, len(keys), DELETED_AT_ONCE):
            some = keys[start : start + DELETED_AT_ONCE]
            await self._evaluate("".join(f"${{DB_DELETE({FAMILY}/{key}):0:1}}" for key in some))

    async def has_channel(self, uniqueid: str) -> bool:
        return await self._evaluate("1", uniqueid) is not None

    async def recount(self, notes: int) -> bool:
        """Tell the dialplan how many notes are left. Returns whether it has had to leave any out."""
        await self._exchange(command("DATABASE PUT", *SIZE.split("/"), str(notes)))
        if not await self._evaluate(f"${{DB({OVERFLOW}):0:1}}"):
            return False
        await self._exchange(command("DATABASE DEL", *OVERFLOW.split("/")))
        return True
