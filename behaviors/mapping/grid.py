"""One grid of clamped log-odds and colours. Only the blocks that a ray has reached take memory."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from config.faults import UsageFault

from ..world.axes import Points, Pose
from . import kernels
from .frames import DepthFrame, Pinhole
from .kernels import BLOCK, SIDE
from .room_map import RoomMap

MOST_BLOCKS = 400_000  # 1 GB
MOST_BLOCKS_IN_VIEW = 1_000_000
MOST_BLOCKS_ACROSS = 512  # beyond this, single precision would not keep a ray in its box
_COARSER = "choose larger voxels or a shorter range"
# A ray from a voxel's very corner would run along edges, and belong to no voxel in particular.
_OFF_THE_EDGES = np.array([0.0011, 0.0017, 0.0029])


class Grid:
    def __init__(self, voxel_metres: float, max_range_metres: float) -> None:
        self.voxel_metres = voxel_metres
        self.max_range_metres = max_range_metres
        self._slots: dict[tuple[int, ...], int] = {}  # from a block's x, y and z to its row
        # Enough for a room. They are filled, and not left for the system to zero page by page later.
        self._odds = np.full((2048, BLOCK), 0, np.int16)
        self._colours = np.full((2048, BLOCK, 3), 0, np.uint8)
        self._marks = np.full((8192, BLOCK), 0, np.uint8)
        self._make_tallies(1 << 15)

    @property
    def blocks(self) -> NDArray[np.int64]:
        return np.array(list(self._slots), np.int64).reshape(-1, 3)

    @property
    def odds(self) -> NDArray[np.int16]:
        """A row for each block. Above 0 is occupied, below is free, and 0 is unknown."""
        return self._odds[: len(self._slots)]

    @property
    def colours(self) -> NDArray[np.uint8]:
        return self._colours[: len(self._slots)]

    def centres(self, chosen: NDArray[np.bool_]) -> Points:
        """Of the voxels that a mask over `odds` picks."""
        slots, voxels = np.nonzero(chosen)
        within = np.stack(np.unravel_index(voxels, (SIDE,) * 3), axis=1)
        return (self.blocks[slots] * SIDE + within + 0.5) * self.voxel_metres

    def as_map(self, home: Pose, basis: str = "") -> RoomMap:
        occupied = self.odds > 0
        points, colours = self.centres(occupied), self.colours[occupied]
        return RoomMap(self.voxel_metres, home, basis, points, colours, self.blocks, self.odds)

    def go_on_from(self, saved: RoomMap) -> None:
        """For an empty grid."""
        self._slots_of(saved.blocks)
        self.odds[:] = saved.odds
        self.colours[saved.odds > 0] = saved.colours

    def integrate(self, frame: DepthFrame, stride: int = 1) -> None:
        """Each voxel changes once: up if a pixel lies in it, else down if a ray crosses it."""
        eye = frame.pose[:3, 3] / self.voxel_metres
        eye_cell = np.floor(eye).astype(np.int64)
        tallies = self._tally(frame, stride, eye_cell)
        if not len(tallies):
            return

        # Rays are marked in a dense box of whole blocks around the eye and all their ends.
        ends, box = np.empty((3, len(tallies)), np.int32), np.empty((2, 3), np.int64)
        kernels.box_around(tallies, eye_cell, ends, box)
        xs, ys, zs = box[1].tolist()
        marks = self._blank_marks(xs, ys, zs)
        within = np.minimum(np.maximum(eye - eye_cell, _OFF_THE_EDGES), 1 - _OFF_THE_EDGES)
        origin = (eye_cell - box[0] * SIDE + within).astype(np.float32)
        steps = np.array([[ys * zs * BLOCK, SIDE * SIDE], [zs * BLOCK, SIDE], [BLOCK, 1]], np.uint32)
        places = np.empty(len(tallies), np.uint32)
        kernels.mark_rays(origin, ends, max(xs, ys, zs) * SIDE, steps, marks.reshape(-1), places)

        listed = np.empty((4, len(marks)), np.int64)
        marked = listed[:, : kernels.marked_blocks(marks, box, listed)]
        slots = np.full(len(marks), -1)
        slots[marked[0]] = self._slots_of(marked[1:].T)
        kernels.update(marks, slots, places, tallies, self._odds, self._colours)

    def _tally(self, frame: DepthFrame, stride: int, eye_cell: NDArray[np.int64]) -> NDArray[np.int64]:
        """Voxels are counted from the eye's, so single precision is enough however far it has travelled."""
        depth, colour, confidence = (
            np.require(image[::stride, ::stride], requirements=("C", "W"))
            for image in (frame.depth, frame.colour, frame.confidence)
        )
        across, down = (
            slope[::stride].astype(np.float32) for slope in frame.pinhole.slopes(*frame.depth.shape)
        )
        pose = np.column_stack([frame.pose[:3, :3], frame.pose[:3, 3] - eye_cell * self.voxel_metres])
        pixels = depth, colour.reshape(len(colour), -1), confidence
        scales = np.array([frame.units_per_metre, 1 / self.voxel_metres, self.max_range_metres], np.float32)
        while True:
            self._table.fill(0)
            count = kernels.tally_pixels(
                *pixels, across, down, pose.astype(np.float32), *scales, self._table, self._tallies
            )
            if count >= 0:
                return self._tallies[:count]
            self._make_tallies(4 * len(self._tallies))

    def _make_tallies(self, rows: int) -> None:
        self._tallies = np.full((rows, kernels.PIXELS + 1), 0, np.int64)
        self._table = np.full(2 * rows, 0, np.int32)

    def _blank_marks(self, *shape: int) -> NDArray[np.uint8]:
        if (blocks := math.prod(shape)) > MOST_BLOCKS_IN_VIEW or max(shape) > MOST_BLOCKS_ACROSS:
            span = " by ".join(f"{side * SIDE:,}" for side in shape)
            raise UsageFault(f"One frame spans {span} voxels, which is too many", _COARSER)
        if blocks > len(self._marks):
            self._marks = np.zeros((blocks, BLOCK), np.uint8)
        return self._marks[:blocks]

    def _slots_of(self, blocks: NDArray[np.int64]) -> list[int]:
        known = self._slots
        slots = [known.setdefault(block, len(known)) for block in zip(*blocks.T.tolist(), strict=True)]
        if len(known) > MOST_BLOCKS:
            raise UsageFault("The map would take over 1 GB", _COARSER)
        if len(known) > len(self._odds):
            more = min(2 * len(known), MOST_BLOCKS) - len(self._odds)
            self._odds = np.pad(self._odds, ((0, more), (0, 0)))
            self._colours = np.pad(self._colours, ((0, more), (0, 0), (0, 0)))
        return slots


def warm_up() -> None:
    """Compile the kernels, or load them from the cache, so that no frame's time includes that."""
    pixel = np.ones((1, 1, 3), np.uint8)
    Grid(1, 2).integrate(DepthFrame(np.ones((1, 1), np.uint16), 1, pixel, pixel[..., 0], Pinhole(1, 1, 0, 0)))
