"""Where the lab's parts listen: the router, and two Asterisks, which are the PBX and the phones."""

import random
import secrets
import socket
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import cycle
from typing import Self

from callwheel.config.values import Address


@dataclass(frozen=True)
class Node:
    """One Asterisk."""

    host: str
    sip: int
    ami: int
    rtp: tuple[int, int]
    bind: str | None = None
    """What it listens on, if not on `host`."""

    @property
    def console(self) -> Address:
        return Address(self.host, self.ami)


@dataclass(frozen=True)
class Layout:
    pbx: Node
    phones: Node
    agi: Address
    http: Address
    secret: str = field(default_factory=lambda: secrets.token_hex(16))
    router_bind: str | None = None
    """What the router listens on, if not on the host by which it is reached."""
    published: Address | None = None
    """Where softphones reach the PBX through a port mapping, if they do."""
    published_http: Address | None = None
    second: Node | None = None
    """Another PBX, which has every other phone."""
    standbys: tuple[Address, ...] = ()
    """The AGI addresses of other routers."""
    store: str | None = None

    @property
    def pbxs(self) -> dict[str, Node]:
        return {"lab": self.pbx} | ({"second": self.second} if self.second else {})

    def homes(self, accounts: Iterable[str]) -> dict[str, str]:
        """The PBX of each phone."""
        return dict(zip(accounts, cycle(self.pbxs)))

    @classmethod
    def on_loopback(cls) -> Self:
        """On a loopback address of its own, so that labs side by side cannot take each other's ports."""
        host = ".".join(["127", *(str(random.randint(1, 254)) for _ in range(3))])
        # Browsers refuse several ports below 7000.
        ports = (port for port in random.sample(range(7000, 10000), 3000) if _is_free(host, port))
        return cls(
            Node(host, next(ports), next(ports), (20000, 25999)),
            Node(host, next(ports), next(ports), (26000, 31999)),
            Address(host, next(ports)),
            Address(host, next(ports)),
        )

    def password(self, account: str) -> str:
        return blake2b(account.encode(), key=self.secret.encode(), digest_size=10).hexdigest()


def _is_free(host: str, port: int) -> bool:
    with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        try:
            tcp.bind((host, port))
            udp.bind((host, port))
        except OSError:
            return False
    return True
