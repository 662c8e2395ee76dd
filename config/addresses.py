"""The rule for every URL in the settings: nothing leaves this machine unless they say so."""

from __future__ import annotations

from collections.abc import Container
from urllib.parse import urlsplit

from .section import is_loopback


def check_address(url: str, schemes: Container[str], example: str, allow_remote: bool) -> None:
    address = urlsplit(url)
    if address.scheme not in schemes or not address.hostname or address.port == 0:
        raise ValueError(f"url must look like {example}")
    if not (allow_remote or is_loopback(address.hostname)):
        raise ValueError(f"{address.hostname} is not this machine, which needs allow_remote: true")
