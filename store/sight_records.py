"""What the eyes put into the store. An entity's id is that of the track in which it was first seen."""

from __future__ import annotations

from dataclasses import dataclass, field

Corners = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Likeness:
    model: str
    vector: bytes = field(repr=False)  # a unit vector, as float32
    picture: bytes = field(repr=False)  # JPEG


@dataclass(frozen=True)
class Match:
    """The entity is one that was known already."""

    entity: str
    reason: str


@dataclass(frozen=True)
class FaceRecord:
    time: float
    entity: str | None  # none for someone who asked not to be remembered; only the vector is kept then
    likeness: Likeness
    match: Match | None = None


@dataclass(frozen=True)
class Finding:
    """What the vision model made of a proposal."""

    proposal: str
    noun: str
    appearance: str
    agrees: bool
    confidence: float
    text_regions: tuple[str, ...] = ()


@dataclass(frozen=True)
class ObjectRecord:
    time: float
    entity: str | None  # none for a proposal that was rejected
    finding: Finding
    likeness: Likeness
    people: tuple[str, ...] = ()  # who may be in the picture
    has_twin: bool = False  # it was seen beside one that looks the same
    match: Match | None = None


@dataclass(frozen=True)
class ReviewRecord:
    time: float
    entity: str
    supported: bool  # its picture still shows its noun
    match: Match | None = None


@dataclass(frozen=True)
class AuditRecord:
    """The vision model's opinion of a step that geometry or a face decided. It changes nothing."""

    time: float
    entity: str
    occasion: str
    account: str


@dataclass(frozen=True)
class TextFragment:
    text: str
    confidence: float
    corners: Corners  # as shares of the crop
    engine: str


@dataclass(frozen=True)
class ReadingRecord:
    time: float
    camera: str
    holder: str | None  # the track whose mask holds the text
    fragments: tuple[TextFragment, ...]
    picture: bytes = field(repr=False)
    people: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return " ".join(fragment.text for fragment in self.fragments)


SightRecord = FaceRecord | ObjectRecord | ReviewRecord | AuditRecord | ReadingRecord
