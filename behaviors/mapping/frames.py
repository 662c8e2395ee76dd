"""A depth frame, and the lens that took it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..world.axes import Pose

CERTAIN = 255


@dataclass(frozen=True)
class Pinhole:
    """In pixels."""

    fx: float
    fy: float
    cx: float
    cy: float

    @classmethod
    def spanning(cls, degrees_across: float, width: int, height: int) -> Pinhole:
        focal = width / 2 / math.tan(math.radians(degrees_across) / 2)
        return cls(focal, focal, (width - 1) / 2, (height - 1) / 2)

    def slopes(self, height: int, width: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """x over z for each column, and y over z for each row."""
        return (np.arange(width) - self.cx) / self.fx, (np.arange(height) - self.cy) / self.fy


@dataclass(frozen=True, eq=False)
class DepthFrame:
    depth: NDArray[np.uint16]  # along z; 0 is no reading
    units_per_metre: float
    colour: NDArray[np.uint8]  # RGB
    confidence: NDArray[np.uint8]  # up to `CERTAIN`; at 0 the ray only clears what it crosses
    pinhole: Pinhole
    pose: Pose = field(default_factory=lambda: np.eye(4))
