"""When one camera's next detector pass is due."""

from __future__ import annotations

import math

from drivers.camera import Frame

from .sentinel import Sentinel
from .tracking import CONFIRMING_SIGHTINGS, GONE_AFTER_MISSES, GONE_AFTER_SECONDS

_ROUNDING_SECONDS = 1e-6


class Pacing:
    """Never above `analysis_fps`. If `adaptive`, a still picture is looked at only as alertness asks.

    After a surprise it keeps the full rate for as long as the tracker needs to confirm an entry or an exit.
    """

    def __init__(self, analysis_fps: float, adaptive: bool) -> None:
        self._interval = 1 / analysis_fps
        self._sentinel = Sentinel() if adaptive else None
        self._frame_at: float | None = None
        self._frame_is_new = False
        self._looked_at = -math.inf
        self._passes_owed = 0
        self._follow_until = -math.inf

    def why_not_due(self, frame: Frame, now: float, alertness: float) -> str | None:
        """Ask a few times a second: this is also how the sentinel sees the room."""
        if frame.at != self._frame_at:
            self._notice(frame, now)
        waited = now - self._looked_at + _ROUNDING_SECONDS
        if waited < self._interval:
            return "it has only just looked"
        if not self._frame_is_new:
            return "there is no new frame"
        following = self._passes_owed > 0 or self._looked_at < self._follow_until
        if self._sentinel and not following and waited * alertness < self._interval:
            return "nothing has changed"
        return None

    def looked(self, now: float) -> None:
        """A pass starts on the frame last asked about."""
        self._looked_at = now
        self._frame_is_new = False
        self._passes_owed = max(0, self._passes_owed - 1)

    def _notice(self, frame: Frame, now: float) -> None:
        self._frame_at, self._frame_is_new = frame.at, True
        if self._sentinel and self._sentinel.surprised(frame.image, frame.at):
            self._passes_owed = max(CONFIRMING_SIGHTINGS, GONE_AFTER_MISSES)
            self._follow_until = now + GONE_AFTER_SECONDS
