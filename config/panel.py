"""Where the panel is served."""

from __future__ import annotations

import ipaddress
from pathlib import Path

from pydantic import Field, field_validator, model_validator

from .section import Section, is_loopback


class TlsSettings(Section):
    enabled: bool = False
    """Serve the panel to the network too, over TLS, so that [phones](use.md#phones) can sign in."""
    host: str = "0.0.0.0"
    """The address that it listens on for that; `0.0.0.0` is all of this machine's."""
    port: int = Field(default=8789, ge=0, le=65535)
    """Its port; 0 picks a free one."""
    name: str | None = Field(default=None, max_length=253, pattern=r"^[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*$")
    """What phones call this machine, such as `egg.home.arpa`; its address if left out."""
    certificate: Path | None = None
    """A PEM certificate chain of your own. If left out, it makes and signs one itself."""
    key: Path | None = None
    """That certificate's private key, unless it is in the same file."""

    @field_validator("host")
    @classmethod
    def _an_address(cls, host: str) -> str:
        return str(ipaddress.ip_address(host))

    @model_validator(mode="after")
    def _key_has_a_certificate(self) -> TlsSettings:
        if self.key and not self.certificate:
            raise ValueError("a key needs its certificate")
        return self


class PanelSettings(Section):
    host: str = "127.0.0.1"
    """The loopback address that the panel listens on."""
    port: int = Field(default=8788, ge=0, le=65535)
    """Its port; 0 picks a free one."""
    tls: TlsSettings = TlsSettings()

    @field_validator("host")
    @classmethod
    def _loopback_only(cls, host: str) -> str:
        if not is_loopback(host):
            raise ValueError("plain HTTP stays on loopback, and the network needs panel.tls.enabled: true")
        return host

    @model_validator(mode="after")
    def _two_ports(self) -> PanelSettings:
        if self.tls.enabled and self.port == self.tls.port != 0:
            raise ValueError("port and tls.port must differ")
        return self
