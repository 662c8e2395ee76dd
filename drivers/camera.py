"""A live camera, of which only the newest frame is kept."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from config.faults import Fault
from config.settings import CameraSettings

from . import captures, v4l2
from .threaded import ThreadedDevice

Image = NDArray[np.uint8]  # height, width, BGR
_Camera = TypeVar("_Camera", bound="Camera")

WATCHED_SECONDS = 2.0
UNWATCHED_FRAME_SECONDS = 0.25
UNDECODABLE_SECONDS = 2.5
JPEG_QUALITY = 80
_CHECK_SECONDS = 0.1

_ROTATIONS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


@dataclass(frozen=True, eq=False)
class Frame:
    image: Image
    at: float


def to_jpeg(image: Image, max_width: int) -> bytes:
    height, width = image.shape[:2]
    if width > max_width:
        size = (max_width, max(1, round(height * max_width / width)))
        image = cast(Image, cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


class Camera(ThreadedDevice):
    """A V4L2 device, a network stream, or a video file that plays at its own rate and loops.

    Every frame is taken from the source, so none can queue. While nobody asks, few are converted to pixels.
    """

    def __init__(self, settings: CameraSettings, now: Callable[[], float]) -> None:
        self._settings = settings
        self._now = now
        self._name = f"Camera {settings.id}"
        self._file: Path | None = None
        self._frame: Frame | None = None
        self._asked_at = -math.inf
        self._first_read_due = math.inf

    async def __aenter__(self: _Camera) -> _Camera:
        watchdog = asyncio.create_task(self._abandon_a_late_first_read())
        try:
            return await super().__aenter__()
        finally:
            watchdog.cancel()

    def latest(self) -> Frame | None:
        """The newest frame, upright, or None unless the camera is open. Any thread may ask."""
        self._asked_at = self._now()
        return self._frame

    def _open(self) -> None:
        source = self._settings.source
        if "://" in source:
            kind, self._capture = "network stream", captures.open_stream(source, self._name)
        elif device := v4l2.device_path(source):
            kind, size = str(device), self._settings.capture_size
            self._capture = captures.open_device(device, self._name, size, self._read_first)
        else:
            self._file = Path(source).expanduser()
            kind = self._file.name
            self._play_from_start(self._file)
        width = self._capture.get(cv2.CAP_PROP_FRAME_WIDTH)
        height = self._capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
        self.description = f"{kind}, {width:.0f}x{height:.0f}"
        self._decoded_at = self._now()
        self._publish(self._decoded_at)

    def _read_first(self, capture: cv2.VideoCapture) -> bool:
        self._first_read_due = self._now() + captures.READ_SECONDS
        grabbed = capture.grab()
        self._first_read_due = math.inf
        return grabbed

    async def _abandon_a_late_first_read(self) -> None:
        """A read that is stuck in the kernel ignores OpenCV's timeout. Only the read is held to one,
        since a sound camera can be slow to open."""
        while self._first_read_due == math.inf or self._now() < self._first_read_due:  # noqa: ASYNC110
            await asyncio.sleep(_CHECK_SECONDS)
        self._error = captures.no_picture(self._name)
        self._stopping.set()
        self._opened.set()

    def _step(self) -> None:
        if self._file:
            self._play_next(self._file)
        elif not self._capture.grab():
            raise Fault(f"{self._name} stopped sending video", "check its cable, power and network")
        now = self._now()
        watched = now - self._asked_at < WATCHED_SECONDS
        if watched or self._frame is None or now - self._frame.at >= UNWATCHED_FRAME_SECONDS:
            self._publish(now)

    def _close(self) -> None:
        self._frame = None
        self._capture.release()

    def _publish(self, at: float) -> None:
        try:
            decoded, image = self._capture.retrieve()
        except cv2.error:  # an MJPEG frame with no bytes in it
            decoded = False
        if not decoded:  # one damaged frame is no reason to reopen
            if at - self._decoded_at > UNDECODABLE_SECONDS:
                raise Fault(f"{self._name} sends only damaged pictures", "replug it, or try another cable")
            return
        self._decoded_at = at
        if self._settings.rotation_degrees:
            image = cv2.rotate(image, _ROTATIONS[self._settings.rotation_degrees])
        self._frame = Frame(cast(Image, image), at)

    def _play_from_start(self, file: Path) -> None:
        self._capture = captures.open_file(file, f"{self._name}'s source")
        self._position = 0.0
        self._due = time.monotonic()

    def _play_next(self, file: Path) -> None:
        """A file stands in for a device, so it keeps real time whatever the injected clock does."""
        if not self._capture.grab():
            self._stopping.wait(1 / self._capture.get(cv2.CAP_PROP_FPS))
            self._play_from_start(file)
            return
        previous, self._position = self._position, captures.frame_time(self._capture, self._position)
        self._due = max(self._due + self._position - previous, time.monotonic())
        self._stopping.wait(self._due - time.monotonic())
