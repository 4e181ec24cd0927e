"""Where the lab's parts listen: the router, and two Asterisks, which are the PBX and the phones."""

import random
import secrets
import socket
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import cycle
from typing import Self

from callwheel.config.values import Address

PORTS = range(7000, 8800)
"""Browsers refuse several ports below these. Above them are SIPp's control ports (from 8888), the lab's RTP ports,
and the ports that the kernel gives to outgoing connections."""

_chance = random.SystemRandom()
"""Two programs that have set the same seed must still get different addresses."""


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
        host = ".".join(["127", *(str(_chance.randint(1, 254)) for _ in range(3))])
        ports = _free_ports(host)
        return cls(
            Node(host, next(ports), next(ports), (20000, 25999)),
            Node(host, next(ports), next(ports), (26000, 31999)),
            Address(host, next(ports)),
            Address(host, next(ports)),
        )

    def spare_address(self) -> Address:
        """One more address beside the PBX, free for TCP and UDP, and not one that a part of the lab will take."""
        nodes = (*self.pbxs.values(), self.phones)
        taken = {port for node in nodes for port in (node.sip, node.ami)}
        taken |= {address.port for address in (self.agi, self.http, *self.standbys)}
        return Address(self.pbx.host, next(port for port in _free_ports(self.pbx.host) if port not in taken))

    def password(self, account: str) -> str:
        return blake2b(account.encode(), key=self.secret.encode(), digest_size=10).hexdigest()


def _free_ports(host: str) -> Iterator[int]:
    return (port for port in _chance.sample(PORTS, len(PORTS)) if _is_free(host, port))


def _is_free(host: str, port: int) -> bool:
    with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        try:
            tcp.bind((host, port))
            udp.bind((host, port))
        except OSError:
            return False
    return True
