"""What one turn may bring."""

from __future__ import annotations

from config.faults import UsageFault
from config.settings import Settings

MAX_TEXT_CHARACTERS = 8000
MAX_RECORDING_SECONDS = 300
MAX_PHOTOS = 4
PLAIN_QUESTION = "What is in this photo?"


def checked_text(text: str) -> str:
    if not (text := text.encode(errors="replace").decode().strip()):
        raise UsageFault("There is nothing to answer", "give some words")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise UsageFault(f"The text is over {MAX_TEXT_CHARACTERS:,} characters", "send a shorter one")
    return text


def check_photos(settings: Settings, count: int) -> None:
    if count > MAX_PHOTOS:
        raise UsageFault(f"A turn takes at most {MAX_PHOTOS} photos", "send them a few at a time")
    if settings.vlm.backend == "none":
        raise UsageFault("A photo needs a vision model, and vlm.backend is none", "set it to auto")
