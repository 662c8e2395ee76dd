"""The device's axes, which the cameras, the microphone, the world model and the map all share.

They are a camera's own, at yaw 0: x to the right, y down and z ahead, in metres. Yaw and bearing are 0
straight ahead and rise counter-clockwise seen from above, so a positive one is to the left.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]  # a row of x, y and z for each
Pose = NDArray[np.float64]  # 4 by 4, from a camera to the device


def turned(yaw_degrees: float) -> Pose:
    sine, cosine = math.sin(math.radians(yaw_degrees)), math.cos(math.radians(yaw_degrees))
    return np.array([[cosine, 0, -sine, 0], [0, 1, 0, 0], [sine, 0, cosine, 0], [0, 0, 0, 1]], float)


def bearings(points: Points) -> NDArray[np.float64]:
    """In degrees, from -180 to 180."""
    return np.degrees(np.arctan2(-points[..., 0], points[..., 2]))
