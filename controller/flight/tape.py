"""What a recording holds: an opening, and then every input and every act in the order that they came."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, NaiveDatetime, with_config

from config.world import WorldSettings
from config.zones import Zone
from models.roles import Box, Detection, ToolCall, Transcript

MOST_SAMPLES = 30_000_000  # of all the sound that is kept only as a length
AS_JSON = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", allow_inf_nan=False, defer_build=True)

Length = Annotated[int, Field(ge=0, le=MOST_SAMPLES)]
Asker = int | str  # a turn's number, or a camera's id


@dataclass(frozen=True, slots=True)
class Tick:
    at: float
    kind: Literal["tick"] = "tick"


@dataclass(frozen=True, slots=True)
class Heard:
    """Frames of 10 ms from the microphone, with the echo already taken out."""

    at: float
    pcm: bytes
    levels: tuple[float, ...]
    voiced: tuple[bool, ...]
    kind: Literal["heard"] = "heard"


@dataclass(frozen=True, slots=True)
class Shown:
    """A small copy of a frame that went to the detector. It is empty where pictures may not be kept."""

    at: float
    camera: str
    taken_at: float
    jpeg: bytes
    movement: Box | None = None  # as the sentinel saw it
    kind: Literal["shown"] = "shown"


@dataclass(frozen=True, slots=True)
class Sent:
    """A typed turn, or a sound file of which only the measures are kept."""

    at: float
    words: str | None
    wants_sound: bool
    samples: Length = 0
    voiced_ms: int = 0
    voiced_rms: float = 0
    kind: Literal["sent"] = "sent"


@dataclass(frozen=True, slots=True)
class Offered:
    """What it wished to say unasked: each clause, and the length of its sound."""

    at: float
    purpose: Literal["reminder", "remark", "announcement"]
    needs_a_person: bool
    clauses: tuple[tuple[str, Length], ...]
    kind: Literal["offered"] = "offered"


@dataclass(frozen=True, slots=True)
class Muted:
    at: float
    muted: bool
    kind: Literal["muted"] = "muted"


@dataclass(frozen=True, slots=True)
class Working:
    """The parts that are healthy from here on."""

    at: float
    parts: frozenset[str]
    kind: Literal["working"] = "working"


@dataclass(frozen=True, slots=True)
class Played:
    """How far the loudspeaker has come in a reply."""

    at: float
    turn: int
    samples: Length
    kind: Literal["played"] = "played"


@dataclass(frozen=True, slots=True)
class Voice:
    samples: Length
    rate: Annotated[int, Field(ge=8000, le=192_000)]


@dataclass(frozen=True, slots=True)
class Failure:
    cause: str
    remedy: str


Value = bool | str | Transcript | ToolCall | Voice | tuple[Detection, ...] | Failure | None


@dataclass(frozen=True, slots=True)
class Answer:
    """From a model or a tool. A stream is one for each piece, and then one of `None`."""

    at: float
    part: str
    asker: Asker
    value: Value
    question: str = ""  # the clause or the tool, where the question is itself behaviour
    kind: Literal["answer"] = "answer"


@dataclass(frozen=True, slots=True)
class Withheld:
    """A tool was not to be had."""

    at: float
    turn: int
    tool: str
    reason: str
    kind: Literal["withheld"] = "withheld"


@dataclass(frozen=True, slots=True)
class Act:
    """No input, but what the controller did. A replay must do the same."""

    at: float
    who: str
    what: str
    kind: Literal["act"] = "act"


Entry = Tick | Heard | Shown | Sent | Offered | Muted | Working | Played | Answer | Withheld | Act


@dataclass(frozen=True)
class InView:
    camera: str
    seen_at: float
    people: tuple[Detection, ...]


@with_config(AS_JSON)
@dataclass(frozen=True)
class Opening:
    """A moment at rest, when this is all that has to be known."""

    at: float
    local_time: NaiveDatetime
    next_turn: int
    muted: bool
    working: frozenset[str]
    world: WorldSettings
    zones: tuple[Zone, ...]
    views: tuple[InView, ...]
    looking: tuple[Shown, ...]  # frames that the detector is still busy with


@dataclass(frozen=True)
class Tape:
    opening: Opening
    entries: tuple[Entry, ...]

    @property
    def seconds(self) -> float:
        return max((entry.at for entry in self.entries), default=self.opening.at) - self.opening.at

    @property
    def cameras(self) -> list[str]:
        shown = [each for each in (*self.opening.looking, *self.entries) if isinstance(each, Shown)]
        return sorted({*(each.camera for each in shown), *(view.camera for view in self.opening.views)})
