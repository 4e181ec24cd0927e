"""Whose address a request has, when it may have come through a proxy."""

from collections.abc import Collection
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from aiohttp import web


def _address(text: str) -> IPv4Address | IPv6Address | None:
    """Some proxies add the port, as in 192.0.2.7:4711 or [2001:db8::7]:4711."""
    host = text.strip()
    if host.startswith("["):
        host = host[1:].partition("]")[0]
    elif host.count(":") == 1:
        host = host.partition(":")[0]
    try:
        address = ip_address(host.partition("%")[0])
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def client_address(request: web.Request, proxies: Collection[IPv4Network | IPv6Network]) -> str:
    """Each proxy appends its own client to X-Forwarded-For.

    So the header is read from its end, and only as far as the named proxies wrote it. A client can forge the rest.
    """
    client = _address(request.remote or "")
    for hop in reversed(",".join(request.headers.getall("X-Forwarded-For", ())).split(",")):
        is_proxy = client is not None and any(client in network for network in proxies)
        if not is_proxy or (earlier := _address(hop)) is None:
            break
        client = earlier
    return str(client or "")
