"""A camera with parts of its picture blacked out. Every frame passes here before anything else sees it."""

from __future__ import annotations

import contextlib
import math
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import AbstractAsyncContextManager
from typing import Any

from config.settings import CameraSettings
from config.zones import Box, Framing, Zones

from .camera import Frame


class Veiled:
    def __init__(self, camera: Any, settings: CameraSettings, zones: Zones, is_device: bool) -> None:
        self._camera, self._settings, self._zones, self._is_device = camera, settings, zones, is_device
        self._last: tuple[object, Frame] | None = None
        self._fits = True

    @property
    def description(self) -> str:
        return self._camera.description

    @property
    def framing(self) -> Framing | None:
        return (frame := self._camera.latest()) and self._framing_of(frame)

    async def watch(self, fresh: Callable[[], None]) -> None:
        """A stream that changes its size goes stale, and opening it again names the cause."""
        await self._camera.watch(lambda: fresh() if self._fits else None)

    def latest(self) -> Frame | None:
        """Any thread may ask. A frame is copied once, and only if it has something to hide."""
        frame, boxes, last = self._camera.latest(), self._zones.private(self._settings.id), self._last
        if not (frame and boxes):
            return frame
        if not last or last[0] != (frame, boxes):
            if self._is_device and self._zones.misfit(self._settings.id, self._framing_of(frame)):
                self._fits = False
                return None
            last = self._last = ((frame, boxes), _blanked(frame, boxes))
        return last[1]

    def _framing_of(self, frame: Frame) -> Framing:
        height, width = frame.image.shape[:2]
        return Framing(width=width, height=height, rotation_degrees=self._settings.rotation_degrees)


@contextlib.asynccontextmanager
async def veiled(
    opener: Callable[[], AbstractAsyncContextManager[Any]],
    settings: CameraSettings,
    zones: Zones,
    is_device: bool,
    live: Callable[[], Collection[str]],
) -> AsyncIterator[Veiled]:
    """A device stays shut while a private zone may have slipped. A replay has no say in its picture."""
    if is_device:
        await zones.admit(settings.id, live())
    async with opener() as bare:
        camera = Veiled(bare, settings, zones, is_device)
        if is_device and (framing := camera.framing) and (fault := zones.misfit(settings.id, framing)):
            raise fault
        yield camera


def _blanked(frame: Frame, boxes: tuple[Box, ...]) -> Frame:
    image = frame.image.copy()
    height, width = image.shape[:2]
    for left, top, right, bottom in boxes:
        image[
            int(top * height) : math.ceil(bottom * height), int(left * width) : math.ceil(right * width)
        ] = 0
    return Frame(image, frame.at)
