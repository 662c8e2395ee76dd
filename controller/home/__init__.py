"""Links to the rest of the home. Each is a part behind a recovery machine, and off unless it has a URL."""

from __future__ import annotations

import secrets
from pathlib import Path
from typing import TYPE_CHECKING

from config.private_files import write_private

from ..recovery import Patience
from . import bridge, mqtt
from .news import News

if TYPE_CHECKING:
    from ..commands import Commands

LINKS = ("mqtt", "bridge")
LINK = Patience(open_seconds=30, first_retry_seconds=1, longest_retry_seconds=30)
NAME_FILE = "device.name"


def add_links(commands: Commands) -> None:
    """Only a controller that serves has them, so a replay or a lone `ask` tells the home nothing."""
    settings, controller = commands.settings, commands.controller
    if not (settings.mqtt.url or settings.bridge.url):
        return
    device = settings.device_name or _made_up_name(settings.data_dir)
    if settings.mqtt.url:
        controller.parts.add("mqtt", lambda: mqtt.connected(settings.mqtt, device, commands), LINK)
    if settings.bridge.url:
        news = News(controller, settings.bridge.send_transcripts)
        controller.listeners.append(news.note)  # for good, so that turns wait out an outage
        controller.parts.add("bridge", lambda: bridge.connected(settings.bridge, device, news), LINK)


def _made_up_name(data_dir: Path) -> str:
    """Kept for good. The host's name will not do, since boards flashed alike share it."""
    path = data_dir / NAME_FILE
    if not path.exists():
        write_private(path, f"egg-{secrets.token_hex(3)}")
    return path.read_text().strip()
