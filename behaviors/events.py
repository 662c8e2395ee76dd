"""What leaves report. The controller applies each at once, and ignores one that has come too late."""

from __future__ import annotations

from concurrent.futures import Future
from dataclasses import dataclass

from store.records import TurnRecord

from .converse.overture import Overture


@dataclass(frozen=True)
class Transcribed:
    """The turn's draft has its words, or a rejection, or a fault in their place."""

    turn_id: str


@dataclass(frozen=True)
class ChoseSilence:
    turn_id: str


@dataclass(frozen=True)
class ChoseToReply:
    turn_id: str


@dataclass(frozen=True)
class ReplyStarted:
    turn_id: str


@dataclass(frozen=True)
class ReplyEnded:
    turn_id: str


@dataclass(frozen=True)
class ReplyFailed:
    turn_id: str
    reason: str


@dataclass(frozen=True)
class Volunteered:
    overture: Overture


@dataclass(frozen=True)
class Remembered:
    record: TurnRecord
    stored: Future[None] | None  # `None` for what is never kept: rejected audio, or a private person's turn


@dataclass(frozen=True)
class Seen:
    camera: str
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Sighted:
    camera: str
    entity: str
    label: str
    entered: bool


TurnEvent = Transcribed | ChoseSilence | ChoseToReply | ReplyStarted | ReplyEnded | ReplyFailed
Event = TurnEvent | Volunteered | Remembered | Seen | Sighted
