"""What every section of the settings is built on."""

from __future__ import annotations

import ipaddress

from pydantic import BaseModel, ConfigDict


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, coerce_numbers_to_str=True
    )


class Switch(Section):
    enabled: bool = True
    """Whether this feature runs."""
