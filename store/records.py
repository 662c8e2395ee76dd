"""What goes into the store and what comes back. Each record that goes in is written in one transaction.

Times are wall-clock seconds since the epoch. They label records and order nothing.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Hit:
    """One remembered item."""

    id: str
    source_id: str | None
    time: float
    speaker: str
    text: str
    score: float


@dataclass(frozen=True)
class Tag:
    """Something that belongs to a turn: a `tool`, `memory`, `correction`, `sound` or `audio`."""

    kind: str
    text: str
    evidence_id: str | None = None


@dataclass(frozen=True)
class TurnRecord:
    id: str
    time: float
    source: str  # voice, recording or typed
    heard: str
    reply: str  # only what was delivered
    outcome: str  # the turn machine's final state
    reason: str = ""  # why it was not answered
    evidence: tuple[Hit, ...] = ()  # what was recalled into the prompt
    timings_ms: Mapping[str, int] = field(default_factory=dict)
    tags: tuple[Tag, ...] = ()
    present: tuple[str, ...] = ()  # ids of the entities in view
    direction_degrees: float | None = None
    addressed: bool = True  # False for talk that was not meant for the device: it is never recalled
    audio: bytes | None = field(default=None, repr=False)  # the admitted utterance, as FLAC


@dataclass(frozen=True)
class ActionRecord:
    """A proposal that reached the gate, and what became of it."""

    time: float
    kind: str
    target: str
    outcome: str  # done, refused or failed
    reason: str = ""
    turn_id: str | None = None


@dataclass(frozen=True)
class SightingRecord:
    """An entity came into a camera's view, or left it."""

    time: float
    camera: str
    entity: str  # a new id makes a new entity
    label: str
    entered: bool


@dataclass(frozen=True)
class SoundRecord:
    """A classified sound. It may arrive before or after its turn, and shows among that turn's tags."""

    time: float
    turn_id: str
    label: str
    confidence: float
    present: tuple[str, ...] = ()


Record = TurnRecord | ActionRecord | SightingRecord | SoundRecord
