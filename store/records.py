"""What goes into the store and what comes back. Each record that goes in is written in one transaction.

Times are wall-clock seconds since the epoch. They label records and order nothing.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from .mind_records import ReminderEnded, Wish
from .photo_records import LookRecord
from .sight_records import SightRecord
from .trails import TrailRecord
from .world.records import WorldRecord

MOST_NAME_CHARACTERS = 100
MOST_TEXT_CHARACTERS = 20_000


@dataclass(frozen=True)
class Hit:
    """One remembered item."""

    id: str
    source_id: str | None
    time: float
    speaker: str
    text: str
    score: float
    kind: str = "said"  # said by a person, a note that it was asked to keep, or its own reply
    superseded: bool = False  # a correction has replaced it


@dataclass(frozen=True)
class Naming:
    """A person gives their name."""

    name: str
    entity: str | None = None  # whose; the turn's speaker if left out


@dataclass(frozen=True)
class Note:
    """Something to remember, as a sentence. A later note on the same subject and attribute supersedes it."""

    text: str
    subject: str = ""  # the name of a person or thing; the speaker if left out
    attribute: str = ""  # such as `location`
    value: str = ""  # such as `the blue drawer`


@dataclass(frozen=True)
class Correction:
    replaces: str  # the id of the hit that was wrong
    note: Note


Fact = Naming | Note | Correction | Wish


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
    source: str  # voice, recording or typed; unasked if the device began it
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
    speaker: str | None = None  # an entity's id, if known
    history: tuple[str, ...] = ()  # ids of the turns in the prompt; forgetting one takes this reply too
    facts: tuple[Fact, ...] = ()  # what the model's memory tools asked to keep
    looks: tuple[LookRecord, ...] = ()
    photo_request: str | None = None  # the id of the one that it tried to answer
    consulted: tuple[str, ...] = ()  # ids of the documents in the prompt; forgetting one takes this reply too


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


@dataclass(frozen=True)
class ImportRecord:
    """One line of a past conversation. Importing it again changes nothing."""

    time: float
    speaker: str
    text: str
    source_id: str | None = None


Record = (
    TurnRecord
    | ReminderEnded
    | ActionRecord
    | SightingRecord
    | SoundRecord
    | SightRecord
    | WorldRecord
    | TrailRecord
)
