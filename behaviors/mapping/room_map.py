"""A map at rest: as the store keeps it, and as PLY. Reading one needs no compiler."""

from __future__ import annotations

import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..world.axes import Points, Pose

_VERTEX = np.dtype([("point", "<f4", 3), ("colour", "u1", 3)])


@dataclass(frozen=True, eq=False)
class RoomMap:
    voxel_metres: float
    home: Pose  # where the device stands; in a recording, the first camera
    basis: str  # what a live frame must share with the map to be added to it
    points: Points  # the centres of the occupied voxels
    colours: NDArray[np.uint8]  # their RGB
    blocks: NDArray[np.int64]
    odds: NDArray[np.int16]

    @classmethod
    def from_bytes(cls, content: bytes) -> RoomMap:
        with np.load(io.BytesIO(content)) as saved:
            return cls(**{name: array if array.ndim else array.item() for name, array in saved.items()})

    def to_bytes(self) -> bytes:
        np.savez_compressed(file := io.BytesIO(), **vars(self))
        return file.getvalue()

    def to_ply(self) -> bytes:
        """A coloured point for each occupied voxel. The panel's view reads the two comments."""
        vertices = np.empty(len(self.points), _VERTEX)
        vertices["point"], vertices["colour"] = self.points, self.colours
        header = [
            "ply",
            "format binary_little_endian 1.0",
            f"comment voxel_metres {self.voxel_metres}",
            f"comment home_pose {' '.join(map(str, self.home[:3].ravel().tolist()))}",
            f"element vertex {len(vertices)}",
            *(f"property float {axis}" for axis in "xyz"),
            *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
            "end_header\n",
        ]
        return "\n".join(header).encode() + vertices.tobytes()
