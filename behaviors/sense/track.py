"""One person or thing in one camera's view, and all that is known of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from models.roles import Box, Image, Joints, Outline

from . import shapes
from .bearing import Bearing

_EMPTY = Bearing()


@dataclass(frozen=True)
class Track:
    id: str
    label: str  # the detector's proposal
    box: Box
    confidence: float
    first_seen: float
    last_seen: float
    outline: Outline = ()
    image: Image | None = field(default=None, compare=False, repr=False)  # where it was last seen
    surprise: float = 0  # how far it is from where it was expected, from 0 to 1
    steady: int = 0  # sightings running in one place
    beside: tuple[str, ...] = ()  # tracks of its label that it was seen with, and so cannot be

    # Added by later leaves.
    joints: Joints = ()
    bearing: Bearing = _EMPTY
    verdict: Literal["", "verified", "rejected"] = ""  # of a thing
    profile: str = ""  # the stored person or thing that it is shown as
    name: str = ""
    noun: str = ""
    text: str | None = None  # none until it has been read
    description: str = ""
    private: bool = False  # a person who asked not to be remembered
    presumed: bool = False  # private only because they may be such a person, until a face tells
    anonymous: bool = False  # a person who is only counted: identity is off, or they were forgotten

    @property
    def is_person(self) -> bool:
        return self.label == "person"

    @property
    def is_entity(self) -> bool:
        """A thing is only a proposal until it is verified or named."""
        return not (self.private or self.anonymous) if self.is_person else bool(self.profile)

    @property
    def called(self) -> str:
        return self.name or self.noun or self.label

    def cut_out(self) -> Image:
        assert self.image is not None
        return shapes.crop(self.image, self.box, self.outline)
