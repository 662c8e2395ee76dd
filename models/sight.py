"""What may be asked of the models that look more closely than the detector."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from .roles import Backend, Box, Image, Outline

Vector = NDArray[np.float32]  # of unit length
Answer = TypeVar("Answer", bound=BaseModel)


class VisionModel(Backend, Protocol):
    compares: bool  # it can be asked about two pictures

    async def ask(self, form: type[Answer], images: Sequence[Image], label: str = "") -> Answer:
        """Fill in a form. An answer that does not fit it is a fault.

        A field's description is its question, about `{label}`. Its title is a plainer one, for small models.
        """


class Segmenter(Backend, Protocol):
    async def outline(self, image: Image, box: Box) -> Outline: ...


class SceneProposer(Backend, Protocol):
    async def propose(self, image: Image) -> Sequence[str]:
        """What kind of scene this may be, likeliest first."""


@dataclass(frozen=True, eq=False)
class Face:
    box: Box
    quality: float  # from 0 to 1
    vector: Vector


class FaceFinder(Backend, Protocol):
    model: str  # vectors of different models cannot be compared

    async def faces(self, image: Image) -> Sequence[Face]: ...


class InstanceEmbedder(Backend, Protocol):
    model: str

    async def embed(self, image: Image) -> Vector: ...


@dataclass(frozen=True)
class Line:
    text: str
    confidence: float
    corners: Outline  # clockwise from the top left
    engine: str


class TextReader(Backend, Protocol):
    async def find(self, image: Image) -> Sequence[Outline]:
        """The four corners of each place that may hold a line of text."""

    async def read(self, image: Image, places: Sequence[Outline]) -> Sequence[Line]:
        """One line for each place, however weak."""


class TextRefiner(Backend, Protocol):
    async def refine(self, image: Image) -> tuple[str, float]:
        """The text in a crop, and the confidence."""


def unit(vector: NDArray[Any]) -> Vector:
    flat = np.ravel(vector).astype(np.float32)
    return flat / max(float(np.linalg.norm(flat)), 1e-9)
