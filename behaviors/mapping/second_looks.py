"""When a camera is surveyed ahead of its turn, because the room has changed."""

from __future__ import annotations

import math
from dataclasses import dataclass

SAVED_FRAMES = 9  # enough to clear a settled voxel
GAP_SHARE = 1 / 12  # of the interval


@dataclass
class SecondLooks:
    """One camera's. It saves one frame each interval, so it takes at most twice its usual number."""

    disputed: bool = False  # its last frame went against the map, which has yet to give way
    _paid_until: float = -math.inf

    def is_due(self, now: float, interval: float, mapped_at: float, moved_at: float) -> bool:
        """Movement alone is often someone passing, so it is followed up only with nothing owed."""
        if self.disputed:
            return self._paid_until - now <= (SAVED_FRAMES - 1) * interval
        return mapped_at < moved_at <= now - GAP_SHARE * interval and self._paid_until <= now

    def spend(self, now: float, interval: float) -> None:
        self._paid_until = max(self._paid_until, now) + interval
