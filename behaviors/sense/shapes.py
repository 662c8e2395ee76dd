"""Geometry of boxes and masks, all in shares of the image. Where there is no mask, the box is the mask."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from models.roles import Box, Image, Outline

GRID = 128  # masks are compared at this size
GREY = 127


class Shape(Protocol):
    @property
    def box(self) -> Box: ...

    @property
    def outline(self) -> Outline: ...


def area(box: Box) -> float:
    return max(0.0, box[2] - box[0]) * max(0.0, box[3] - box[1])


def shared_area(one: Box, other: Box) -> float:
    return area((max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3])))


def overlap(one: Box, other: Box) -> float:
    shared = shared_area(one, other)
    return shared / (area(one) + area(other) - shared) if shared else 0.0


def around(points: Iterable[tuple[float, float]], margin: float = 0) -> Box:
    xs, ys = zip(*points, strict=True)
    return (
        max(0, min(xs) - margin),
        max(0, min(ys) - margin),
        min(1, max(xs) + margin),
        min(1, max(ys) + margin),
    )


def corners(box: Box) -> Outline:
    left, top, right, bottom = box
    return (left, top), (right, top), (right, bottom), (left, bottom)


def polygon(shape: Shape) -> Outline:
    return shape.outline or corners(shape.box)


def mask_area(shape: Shape) -> float:
    return cv2.contourArea(np.array(polygon(shape), np.float32))


def mask_agreement(one: Outline, other: Outline) -> tuple[float, float, float]:
    """Intersection over union, the share of `one` inside `other`, and the share of `other` inside `one`."""
    first, second = (_filled(outline, GRID, GRID) for outline in (one, other))
    shared, size, other_size = (int(np.count_nonzero(mask)) for mask in (first & second, first, second))
    return shared / max(1, size + other_size - shared), shared / max(1, size), shared / max(1, other_size)


def relative_to(box: Box, outline: Outline) -> Outline:
    width, height = (max(side, 1e-6) for side in (box[2] - box[0], box[3] - box[1]))
    return tuple(((x - box[0]) / width, (y - box[1]) / height) for x, y in outline)


def placed_in(box: Box, outline: Outline) -> Outline:
    """The reverse of `relative_to`."""
    return tuple((box[0] + x * (box[2] - box[0]), box[1] + y * (box[3] - box[1])) for x, y in outline)


def crop(image: Image, box: Box, outline: Outline = ()) -> Image:
    """A copy of what is in the box, grey outside the outline."""
    height, width = image.shape[:2]
    left, top = min(int(box[0] * width), width - 1), min(int(box[1] * height), height - 1)
    right, bottom = max(math.ceil(box[2] * width), left + 1), max(math.ceil(box[3] * height), top + 1)
    piece = image[top:bottom, left:right].copy()
    if outline:
        piece[_filled(relative_to(box, outline), *piece.shape[:2]) == 0] = GREY
    return piece


def _filled(outline: Outline, height: int, width: int) -> NDArray[np.uint8]:
    mask = np.zeros((height, width), np.uint8)
    cv2.fillPoly(mask, [(np.array(outline) * (width, height)).astype(np.int32)], (1,))
    return mask
