"""What is made of a depth model's estimate: a frame to fuse, and where each track is."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from models.depth import Metres
from models.roles import Image, Outline

from ..world.axes import Points, Pose, bearings
from .frames import CERTAIN, DepthFrame, Pinhole

UNITS_PER_METRE = 1000
DOUBTFUL_STEP = 0.2  # a share of the depth; a pixel whose neighbours differ by this much has no confidence
LEAST_CONFIDENCE = 0.3
OUTLINE_MARGIN = 0.01  # of the picture's width, around what is left out


@dataclass(frozen=True)
class Place:
    distance: float  # metres, in a straight line
    bearing: float


class Estimate:
    def __init__(self, metres: Metres, image: Image, degrees_across: float, pose: Pose) -> None:
        self._metres = np.where(np.isfinite(metres) & (metres > 0), metres, np.float32(0))
        self._image, self._pose = image, pose
        height, width = metres.shape
        # The model's sides are whole patches, so its pixels are not quite square.
        square = Pinhole.spanning(degrees_across, width, height)
        stretch = height / width * image.shape[1] / image.shape[0]
        self._pinhole = Pinhole(square.fx, square.fy * stretch, square.cx, square.cy)
        across, down = self._pinhole.slopes(height, width)
        self._rays: Points = np.stack(np.broadcast_arrays(across, down[:, None], 1.0), axis=-1)

    def frame(self, max_range_metres: float, leaving_out: Iterable[Outline]) -> DepthFrame:
        metres = self._metres
        # The models give no confidence. They smear an edge into points in mid-air, so steps are doubted.
        step = cv2.morphologyEx(metres, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        confidence = 1 - step / (DOUBTFUL_STEP * np.maximum(metres, 1 / UNITS_PER_METRE))
        margin = max(1, round(2 * OUTLINE_MARGIN * metres.shape[1]))
        usable = (confidence >= LEAST_CONFIDENCE) & ~self._mask(leaving_out, margin)
        # A ray that ends out of range still clears, or a thing in front of a far wall would stay for ever.
        farthest = max_range_metres / np.linalg.norm(self._rays, axis=-1) - 1 / UNITS_PER_METRE
        colour = cv2.resize(self._image, metres.shape[::-1], interpolation=cv2.INTER_AREA)[..., ::-1]
        return DepthFrame(
            depth=(np.minimum(metres, farthest) * usable * UNITS_PER_METRE).astype(np.uint16),
            units_per_metre=UNITS_PER_METRE,
            colour=cast(Image, colour),
            confidence=(confidence * CERTAIN * (usable & (metres <= farthest))).astype(np.uint8),
            pinhole=self._pinhole,
            pose=self._pose,
        )

    def place(self, outline: Outline, leaving_out: Iterable[Outline]) -> Place | None:
        """Medians, since a mask takes in some of what is behind."""
        under = self._mask([outline]) & ~self._mask(leaving_out) & (self._metres > 0)
        if not under.any():
            return None
        middle = np.median(self._rays[under], axis=0) * np.median(self._metres[under])
        return Place(float(np.linalg.norm(middle)), float(bearings(self._pose[:3, :3] @ middle)))

    def _mask(self, outlines: Iterable[Outline], margin: int = 1) -> NDArray[np.bool_]:
        mask = np.zeros(self._metres.shape, np.uint8)
        for outline in outlines:
            corners = [(np.array(outline) * mask.shape[::-1]).astype(np.int32)]
            cv2.fillPoly(mask, corners, (1,))
            cv2.polylines(mask, corners, True, (1,), margin)
        return mask.astype(bool)
