"""Time. `now` is monotonic and drives every timeout; `wall` only labels records."""

from __future__ import annotations

import time
from typing import Protocol


class Clock(Protocol):
    def now(self) -> float: ...

    def wall(self) -> float: ...


class SystemClock:
    now = staticmethod(time.monotonic)
    wall = staticmethod(time.time)


class RecordingClock:
    """Seconds into a recording. It moves only when told to."""

    def __init__(self, began: float) -> None:
        self.began = began
        self.seconds = 0.0

    def now(self) -> float:
        return self.seconds

    def wall(self) -> float:
        return self.began + self.seconds
