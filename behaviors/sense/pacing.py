"""When one camera's next detector pass is due."""

from __future__ import annotations

import math

from drivers.camera import Frame
from models.roles import Box

from .sentinel import Sentinel
from .tracking import CONFIRMING_SIGHTINGS, GONE_AFTER_MISSES, GONE_AFTER_SECONDS

SAVED_PASSES = 10
ARRIVAL_SHARE = 0.4  # of the interval: at two passes a second, this leaves time for a second look
_ROUNDING_SECONDS = 1e-6


class Pacing:
    """At most `analysis_fps` on average. If `adaptive`, a still picture is looked at as alertness asks.

    After a surprise it keeps the full rate for as long as the tracker needs to confirm an entry or an exit.
    The first passes show a door or half a shoulder, so a few that stillness saved are spent on an arrival.
    """

    def __init__(self, analysis_fps: float, adaptive: bool) -> None:
        self._interval = 1 / analysis_fps
        self._sentinel = Sentinel() if adaptive else None
        self._frame_at: float | None = None
        self._frame_is_new = False
        self._looked_at = -math.inf
        self._paid_until = -math.inf  # when the passes so far would have ended at the full rate
        self._passes_owed = 0
        self._follow_until = -math.inf

    def why_not_due(
        self, frame: Frame, now: float, alertness: float, vacant: bool = False, in_doubt: bool = False
    ) -> str | None:
        """Ask a few times a second: this is also how the sentinel sees the room.

        `vacant`: nobody is in view. `in_doubt`: someone may be, and has yet to be confirmed.
        """
        if frame.at != self._frame_at:
            self._notice(frame, now)
        waited = now - self._looked_at + _ROUNDING_SECONDS
        following = in_doubt or self._passes_owed > 0 or self._looked_at < self._follow_until
        may_hurry = self._sentinel and following and self._paid_until - now < SAVED_PASSES * self._interval
        share = 0 if may_hurry and in_doubt else ARRIVAL_SHARE if may_hurry and vacant else 1
        if waited < share * self._interval:
            return "it has only just looked"
        if not self._frame_is_new:
            return "there is no new frame"
        if self._sentinel and not following and waited * alertness < self._interval:
            return "nothing has changed"
        return None

    @property
    def movement(self) -> Box | None:
        """In the frame last asked about."""
        return self._sentinel.movement if self._sentinel else None

    def looked(self, now: float) -> None:
        """A pass starts on the frame last asked about."""
        self._looked_at = now
        self._paid_until = max(self._paid_until, now) + self._interval
        self._frame_is_new = False
        self._passes_owed = max(0, self._passes_owed - 1)

    def _notice(self, frame: Frame, now: float) -> None:
        self._frame_at, self._frame_is_new = frame.at, True
        if self._sentinel and self._sentinel.surprised(frame.image, frame.at):
            self._passes_owed = max(CONFIRMING_SIGHTINGS, GONE_AFTER_MISSES)
            self._follow_until = now + GONE_AFTER_SECONDS
