"""Settings for the hardware that must be there, and for the links to the rest of the home."""

from __future__ import annotations

import os
from pathlib import Path
from typing import ClassVar, Literal
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from .addresses import check_address
from .faults import Fault
from .section import Section

Hardware = Literal["microphone", "loudspeaker", "respeaker", "camera", "gpu"]

_PATH = r"^/[\w./~-]*$"


class HardwareSettings(Section):
    required: tuple[Hardware, ...] = ()
    """Which of `microphone`, `loudspeaker`, `respeaker`, `camera` and `gpu` fail a check by their absence."""
    load_seconds: float = Field(default=300, ge=10, le=86_400)
    """How long `hwtest load` runs."""


class LinkSettings(Section):
    SCHEMES: ClassVar[tuple[str, ...]]
    EXAMPLE: ClassVar[str]

    url: str | None = None
    allow_remote: bool = False
    """Needed for a URL that is not on this machine."""
    send_transcripts: bool = False
    """Send what was said to the device, and its replies."""

    @model_validator(mode="after")
    def _stays_on_this_machine(self) -> LinkSettings:
        if self.url is None:
            return self
        if "@" in self.url or urlsplit(self.url).query:
            raise ValueError("url takes no user, password or query; secrets come from the environment")
        check_address(self.url, self.SCHEMES, self.EXAMPLE, self.allow_remote)
        return self


class MqttSettings(LinkSettings):
    SCHEMES, EXAMPLE = ("mqtt", "mqtts"), "mqtt://127.0.0.1:1883"

    url: str | None = None
    """The broker, as `mqtt://HOST:1883`, or `mqtts://HOST:8883` for TLS. MQTT is off without it."""
    username: str | None = None
    """The user name at the broker."""
    password_env: str | None = None
    """The environment variable that holds that user's password."""
    ca_file: Path | None = None
    """For `mqtts`, a certificate authority to trust in place of the system's."""
    discovery_prefix: str = Field(default="homeassistant", pattern=r"^[\w-]+(/[\w-]+)*$")
    """The topic under which Home Assistant looks for devices."""
    send_pictures: bool = False
    """Offer a button that sends one picture from the camera in focus."""

    @model_validator(mode="after")
    def _is_complete(self) -> MqttSettings:
        if self.password_env and not self.username:
            raise ValueError("password_env needs a username")
        if self.ca_file and self.url and urlsplit(self.url).scheme != "mqtts":
            raise ValueError("ca_file needs a url that begins with mqtts://")
        return self


class BridgeSettings(LinkSettings):
    SCHEMES, EXAMPLE = ("http", "https"), "http://127.0.0.1:8080"

    url: str | None = None
    """The base URL of a service that takes events. The bridge is off without it."""
    health_path: str = Field(default="/health", pattern=_PATH)
    """Asked with GET, to see that the service is up."""
    events_path: str = Field(default="/events", pattern=_PATH)
    """Each event is a POST to this."""
    api_key_env: str | None = None
    """The environment variable that holds the bearer token."""
    timeout_seconds: float = Field(default=4, gt=0, le=60)
    """How long the service may stay silent before a request fails."""


def secret(variable: str | None, setting: str) -> str | None:
    if variable and not os.environ.get(variable):
        raise Fault(f"The variable that {setting} names is not set", "put the secret in it, and start again")
    return os.environ[variable] if variable else None
