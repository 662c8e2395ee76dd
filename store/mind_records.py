"""What reminders bring to the store."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Wish:
    """A reminder that someone asks for. Every condition that is given must hold."""

    text: str
    due: float | None = None
    person: str = ""  # a name; else whoever asked, if their face is known; else anybody
    place: str = ""  # a zone's name or a camera's id


@dataclass(frozen=True)
class ReminderEnded:
    id: str
    state: Literal["given", "cancelled"]
