"""What goes into the world model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from . import ontology


@dataclass(frozen=True)
class Snapshot:
    picture: bytes = field(repr=False)  # JPEG
    people: tuple[str, ...] = ()  # who may be in it


@dataclass(frozen=True)
class Observed:
    """What one source says of one subject. Only what the ontology allows can be built."""

    subject: str  # a track's id, which is its entity's once it has one; or `ROOM`
    kind: str  # such as person or cup
    source: str  # a camera's id, or a model's role
    held: float  # since when it is so
    values: Mapping[str, ontology.Value]  # by predicate
    confidence: float = 1
    snapshot: Snapshot | None = None  # of where it stands

    def __post_init__(self) -> None:
        for predicate, value in self.values.items():
            ontology.check(self.subject, self.kind, predicate, value)


@dataclass(frozen=True)
class WorldRecord:
    time: float  # when it was learned
    observed: tuple[Observed, ...]
    in_view: tuple[str, ...] | None = None  # if given, no other subject is in view any more
