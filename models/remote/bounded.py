"""A server that never stops sending must not fill the memory."""

from __future__ import annotations

from collections.abc import AsyncIterator

import httpx

MOST_BYTES = 32 << 20  # once unpacked


class TooLarge(Exception):
    pass


def bounded(response: httpx.Response) -> httpx.Response:
    """The same response, but reading too much of it raises `TooLarge`."""

    async def content() -> AsyncIterator[bytes]:
        size = 0
        async for chunk in response.aiter_bytes():
            if (size := size + len(chunk)) > MOST_BYTES:
                raise TooLarge
            yield chunk

    headers = response.headers.copy()
    headers.pop("content-encoding", None)
    return httpx.Response(response.status_code, headers=headers, content=content(), request=response.request)
