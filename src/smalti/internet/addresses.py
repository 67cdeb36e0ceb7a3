"""Keeps a model from reaching this machine or its network through a URL."""

import asyncio
import ipaddress
import re
import socket

import httpx

from smalti import settings
from smalti.errors import InvalidArgument, NotAllowed, ToolError

_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*:(?!\d)")  # with digits after it, it is a host and its port
_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")


def web_address(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip() if _SCHEME.match(text.strip()) else f"https://{text.strip()}")
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 65536:
            return url
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise InvalidArgument(f"{text!r} is not an http or https address.")


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        # These forms carry an IPv4 address, which is where the packets end up.
        inner = (
            ip.ipv4_mapped
            or ip.sixtofour
            or (ipaddress.IPv4Address(ip.packed[12:]) if ip in _NAT64 else None)
        )
        if inner:
            return is_public(str(inner))
        if ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


async def permitted_addresses(url: httpx.URL) -> list[str]:
    """Connect to these, not to the name, which may resolve differently a moment later."""
    port = url.port or (443 if url.scheme == "https" else 80)
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, port, type=socket.SOCK_STREAM)
    except OSError as error:
        raise ToolError(f"The host {url.host} was not found. Check the address, and the network.") from error
    addresses = list(dict.fromkeys(str(place[0]) for *_, place in found))
    allowed = (settings.text("PRIVATE_HOSTS") or "").lower().replace(",", " ").split()
    if not all(map(is_public, addresses)) and not {"*", url.host, f"{url.host}:{port}"}.intersection(allowed):
        raise NotAllowed(
            f"{url.host} is a private or loopback address. The user can allow it in SMALTI_PRIVATE_HOSTS."
        )
    return addresses
