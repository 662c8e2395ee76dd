"""What one turn may bring."""

from __future__ import annotations

from config.faults import UsageFault

MAX_TEXT_CHARACTERS = 8000
MAX_RECORDING_SECONDS = 300


def checked_text(text: str) -> str:
    if not (text := text.encode(errors="replace").decode().strip()):
        raise UsageFault("There is nothing to answer", "give some words")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise UsageFault(f"The text is over {MAX_TEXT_CHARACTERS:,} characters", "send a shorter one")
    return text
