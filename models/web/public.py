"""Fetches from public addresses only.

The check stands where a socket is made. So it sees the address that is really connected to, at every
redirect, however the name was spelt and whatever it resolved to a moment before.
"""

from __future__ import annotations

import asyncio
import ipaddress
import socket
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver

from config.faults import Fault

SECONDS = 15
MOST_BYTES = 2 << 20  # once unpacked; the rest is left unread
MOST_REDIRECTS = 5
_READABLE = ("text/html", "application/xhtml+xml", "text/plain")
_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; egg-controller)", "Accept": ", ".join(_READABLE)}
_ANOTHER = "try another page"


@dataclass(frozen=True)
class Fetched:
    status: int
    content_type: str
    text: str | bytes  # bytes where the header names no character set, for the page to declare its own


def is_public(address: str) -> bool:
    parsed = ipaddress.IPv4Address(address)
    return parsed.is_global and not parsed.is_multicast


@dataclass(frozen=True)
class PublicWeb:
    """No cookie, proxy or credential is used. Tests substitute the resolver and the socket."""

    resolver: AbstractResolver | None = None
    new_socket: Callable[..., socket.socket] = socket.socket

    async def get(self, url: str, query: Mapping[str, str] | None = None) -> Fetched:
        """No fault quotes the address or the server, since either may be somebody's words."""
        try:
            async with (
                self._session() as session,
                session.get(url, params=query, max_redirects=MOST_REDIRECTS + 1) as response,
            ):
                return await _read(response)
        except asyncio.TimeoutError:
            raise Fault(f"The site did not answer within {SECONDS} s", _ANOTHER) from None
        except aiohttp.TooManyRedirects:
            raise Fault(f"The page redirects more than {MOST_REDIRECTS} times", _ANOTHER) from None
        except (aiohttp.NonHttpUrlClientError, ValueError):
            raise Fault("That leads to no http or https address", _ANOTHER) from None
        except aiohttp.ClientSSLError:
            raise Fault("The site's certificate cannot be trusted", _ANOTHER) from None
        except (aiohttp.ClientError, OSError):
            raise Fault("The site cannot be reached", f"check the network, or {_ANOTHER}") from None

    def _session(self) -> aiohttp.ClientSession:
        connector = aiohttp.TCPConnector(
            resolver=self.resolver,
            socket_factory=self._socket_for,
            happy_eyeballs_delay=None,  # racing addresses would swallow the refusal
        )
        return aiohttp.ClientSession(
            connector=connector,
            headers=_HEADERS,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(SECONDS),
        )

    def _socket_for(self, target: tuple[Any, ...]) -> socket.socket:
        family, kind, protocol, _, (address, *_) = target
        if family != socket.AF_INET:  # on to the site's next address
            raise OSError("A home's own IPv6 addresses cannot be told from the world's")
        if not is_public(address):
            raise Fault("That leads to an address that is not public", "only the public web can be read")
        return self.new_socket(family, kind, protocol)


async def _read(response: aiohttp.ClientResponse) -> Fetched:
    if not response.ok:
        raise Fault(f"The site answered {response.status}", _ANOTHER)
    if response.content_type not in _READABLE:
        raise Fault("That is not a page of text", _ANOTHER)
    body = b""
    while len(body) < MOST_BYTES and (more := await response.content.read(MOST_BYTES - len(body))):
        body += more
    try:
        text = body.decode(response.charset, "replace") if response.charset else body
    except LookupError:
        raise Fault("The page is in an unknown character set", _ANOTHER) from None
    return Fetched(response.status, response.content_type, text)
