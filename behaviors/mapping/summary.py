"""The map in a few words. They go into every prompt, so they are rounded enough to stay the same."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ..world.axes import Points, Pose, bearings
from .grid import Grid

DIRECTIONS = ("ahead", "ahead left", "left", "behind left", "behind", "behind right", "right", "ahead right")
LEVEL_METRES = (-0.5, 0.1)  # in y, which points down. Lower would be the table that the device stands on
LEAST_VOXELS = 3  # fewer in one direction may be noise
LEAST_CHANGE_SQUARE_METRES = 0.1
MOST_NEAREST = 5


def summarise(grid: Grid, home: Pose, before: NDArray[np.int16] | None = None) -> str:
    """`before` is a copy of the grid's odds from before the latest frame."""

    def seen_from_home(chosen: NDArray[np.bool_]) -> Points:
        return (grid.centres(chosen) - home[:3, 3]) @ home[:3, :3]

    free = np.count_nonzero(grid.odds < 0) * grid.voxel_metres**3
    sentences = [f"About {float(f'{free:.2g}'):g} cubic metres are free."]
    if nearest := _nearest(seen_from_home(grid.odds > 0)):
        sentences.append(f"Nearest things: {nearest}.")
    if before is not None:
        now = grid.odds[: len(before)]  # what was unknown is a discovery, and no change
        for verb, changed in (("appeared", (before < 0) & (now > 0)), ("went", (before > 0) & (now <= 0))):
            counts = np.bincount(_directions(seen_from_home(changed)), minlength=1)
            if counts.max() >= _least_change(grid):
                sentences.append(f"Something {verb}: {DIRECTIONS[counts.argmax()]}.")
    return " ".join(sentences)


def is_disputed(grid: Grid, before: NDArray[np.int16]) -> bool:
    """The latest frame saw through what is still occupied, or saw something in what is still free."""
    now = grid.odds[: len(before)]
    against = ((now < before) & (now > 0)) | ((now > before) & (now < 0))
    return bool(np.count_nonzero(against) >= _least_change(grid))


def _least_change(grid: Grid) -> float:
    return max(LEAST_VOXELS, LEAST_CHANGE_SQUARE_METRES / grid.voxel_metres**2)


def _nearest(points: Points) -> str:
    points = points[(points[:, 1] >= LEVEL_METRES[0]) & (points[:, 1] <= LEVEL_METRES[1])]
    distances, directions = np.hypot(points[:, 0], points[:, 2]), _directions(points)
    found = [
        (np.sort(there)[LEAST_VOXELS - 1], name)
        for number, name in enumerate(DIRECTIONS)
        if len(there := distances[directions == number]) >= LEAST_VOXELS
    ]
    return ", ".join(f"{metres:.1f} m {name}" for metres, name in sorted(found)[:MOST_NEAREST])


def _directions(points: Points) -> NDArray[np.int64]:
    return np.round(bearings(points) / 360 * len(DIRECTIONS)).astype(np.int64) % len(DIRECTIONS)
