"""Adds one live frame to the saved map. It runs in a child, so the controller never loads the compiler."""

from __future__ import annotations

from ..world.axes import turned
from .frames import DepthFrame
from .grid import Grid
from .room_map import RoomMap
from .summary import is_disputed, summarise


class Fusion:
    def __init__(self, voxel_metres: float, max_range_metres: float, basis: str, saved: bytes | None) -> None:
        self._grid, self._basis = Grid(voxel_metres, max_range_metres), basis
        if saved and (earlier := RoomMap.from_bytes(saved)).basis == basis:
            self._grid.go_on_from(earlier)

    def add(self, frame: DepthFrame, stride: int) -> tuple[bytes, str, bool]:
        """The map to save, its summary, and whether the map still goes against this frame."""
        grid, home, before = self._grid, turned(0), self._grid.odds.copy()
        grid.integrate(frame, stride)
        content = grid.as_map(home, self._basis).to_bytes()
        return content, summarise(grid, home, before), is_disputed(grid, before)
