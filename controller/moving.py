"""What follows the controller to a new data directory."""

from __future__ import annotations

from pathlib import Path

from config import preferences, zones
from config.private_files import write_private
from store.database import FILE_NAME


def bring_along(old: Path, new: Path) -> None:
    """A fresh memory must not uncover a private zone or lift a mute. A directory in use keeps its own."""
    if not (new / FILE_NAME).exists():
        for name in (zones.FILE, preferences.FILE):
            if (old / name).exists():
                write_private(new / name, (old / name).read_text("utf-8-sig"))
