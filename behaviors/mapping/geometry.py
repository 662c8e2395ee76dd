"""The map's axes, and a depth frame in them.

They are a camera's own, at yaw 0: x to the right, y down and z ahead, in metres. Yaw and bearing rise
counter-clockwise seen from above, so a positive one is to the left.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]  # a row of x, y and z for each
Pose = NDArray[np.float64]  # 4 by 4, from the camera to the map
CERTAIN = 255


def turned(yaw_degrees: float) -> Pose:
    sine, cosine = math.sin(math.radians(yaw_degrees)), math.cos(math.radians(yaw_degrees))
    return np.array([[cosine, 0, -sine, 0], [0, 1, 0, 0], [sine, 0, cosine, 0], [0, 0, 0, 1]], float)


def bearings(points: Points) -> NDArray[np.float64]:
    """In degrees, from -180 to 180."""
    return np.degrees(np.arctan2(-points[..., 0], points[..., 2]))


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
