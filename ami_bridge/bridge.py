"""Stays logged in to one PBX: a full resync at each login, and a growing pause between failures."""

import asyncio
import ssl
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import structlog

from ami_bridge.link import Link, LinkError, Refused
from ami_bridge.session import Listener, Session

log = structlog.get_logger()

FIRST_PAUSE = 0.05
LONGEST_PAUSE = 1.0
PAUSE_AFTER_REFUSAL = 5.0
RECONCILE_EVERY = 10.0
LONGER_FOR_EACH_CALL = 0.02
"""Listing the channels costs both sides more as they grow."""


@dataclass(frozen=True)
class Login:
    address: tuple[str, int]
    username: str
    secret: str = field(repr=False)
    tls: bool = False
    tls_ca: Path | None = None

    def context(self) -> ssl.SSLContext | None:
        if not self.tls:
            return None
        try:
            context = ssl.create_default_context(cafile=self.tls_ca)
        except OSError as error:
            raise LinkError(f"the certificate {self.tls_ca} cannot be read: {error.strerror}") from None
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Which the authority that ast_tls_cert makes would fail.
        return context


class Bridge:
    def __init__(
        self,
        login: Login,
        listener: Listener,
        on_step: Callable[[set[str]], None],
        on_loss: Callable[[], None],
    ) -> None:
        self._login = login
        self._listener = listener
        self._on_step = on_step
        self._on_loss = on_loss
        self._link: Link | None = None
        self._session: Session | None = None
        self._trouble = "not connected yet"

    @property
    def session(self) -> Session | None:
        """None unless we are in step with the PBX at this instant."""
        return self._session if self._session and self._session.link.alive else None

    @property
    def trouble(self) -> str | None:
        if self.session:
            return None
        return self._session.link.ended.result() if self._session else self._trouble

    def use(self, login: Login) -> None:
        """A new secret waits for the next login, by when Asterisk may have been given it too."""
        moved, self._login = (login.address, login.tls) != (self._login.address, self._login.tls), login
        if moved and self._link:
            self._link.end("the PBX's address has changed")

    @property
    def is_connected(self) -> bool:
        """In step, or getting there."""
        return self._link is not None and self._link.alive and self._link.is_logged_in

    async def run(self) -> None:
        pause = FIRST_PAUSE
        while True:
            try:
                await self._stay()
            except Exception as error:
                unforeseen = {} if isinstance(error, LinkError) else {"exc_info": True}
                if self._session or str(error) != self._trouble:
                    log.error("out of step with the PBX", pbx=self._listener.claims.pbx, why=str(error), **unforeseen)
                self._trouble = str(error)
                longest = PAUSE_AFTER_REFUSAL if isinstance(error, Refused) else LONGEST_PAUSE
                pause = FIRST_PAUSE if self._session else min(2 * pause, longest)
            finally:
                self._session = None
                if self._link:
                    self._link.end(self._trouble)
            await asyncio.sleep(pause)

    async def _stay(self) -> None:
        login = self._login
        link = self._link = await Link.open(login.address, tls=await asyncio.to_thread(login.context))
        link.on_end = self._on_loss
        with closing(Session(link, self._listener)) as session:
            await link.log_in(login.username, login.secret)
            await self._keep_in_step(session)

    async def _keep_in_step(self, session: Session) -> None:
        link = session.link
        waiting = await session.resync()
        await session.rewatch()  # The file may have been reloaded meanwhile.
        if not link.alive:
            raise LinkError(link.ended.result())
        self._session = session
        log.info("in step with the PBX", pbx=self._listener.claims.pbx, waiting=len(waiting))
        self._on_step(waiting)
        while True:
            interval = RECONCILE_EVERY + LONGER_FOR_EACH_CALL * len(session.legs.calls)
            with suppress(TimeoutError):
                raise LinkError(await asyncio.wait_for(asyncio.shield(link.ended), interval))
            await session.reconcile()
