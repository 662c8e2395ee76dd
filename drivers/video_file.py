"""A recording that plays on the caller's clock, for replay."""

from __future__ import annotations

from pathlib import Path
from typing import cast

from . import captures
from .camera import Frame, Image

_ROUNDING_SECONDS = 1e-6


class VideoFile:
    def __init__(self, path: Path | str) -> None:
        self._capture = captures.open_file(Path(path), str(path))
        self.frames = 0
        self.ended = False
        self._frame: Frame | None = None
        self._next_at = 0.0  # one frame is always grabbed ahead, since only that tells its time

    def advance_to(self, seconds: float) -> None:
        """Pass every frame up to that time in the recording. There is no going back."""
        while not self.ended and self._next_at <= seconds + _ROUNDING_SECONDS:
            decoded, image = self._capture.retrieve()
            if decoded:
                self._frame = Frame(cast(Image, image), self._next_at)
            self.frames += 1
            self.ended = not self._capture.grab()
            self._next_at = captures.frame_time(self._capture, self._next_at)

    def latest(self) -> Frame | None:
        return self._frame

    def close(self) -> None:
        self.ended = True
        self._capture.release()
