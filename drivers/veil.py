"""A camera with parts of its picture blacked out. Every frame passes here before anything else sees it."""

from __future__ import annotations

import contextlib
import math
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager
from typing import Any

from config.zones import Box

from .camera import Frame


class Veiled:
    def __init__(self, camera: Any, boxes: Callable[[], tuple[Box, ...]]) -> None:
        self.watch = camera.watch
        self._camera, self._boxes = camera, boxes
        self._last: tuple[object, Frame] | None = None

    @property
    def description(self) -> str:
        return self._camera.description

    def latest(self) -> Frame | None:
        """Any thread may ask. A frame is copied once, and only if it has something to hide."""
        frame, boxes, last = self._camera.latest(), self._boxes(), self._last
        if not (frame and boxes):
            return frame
        if not last or last[0] != (frame, boxes):
            last = self._last = ((frame, boxes), _blanked(frame, boxes))
        return last[1]


@contextlib.asynccontextmanager
async def veiled(
    opener: Callable[[], AbstractAsyncContextManager[Any]], boxes: Callable[[], tuple[Box, ...]]
) -> AsyncIterator[Veiled]:
    async with opener() as camera:
        yield Veiled(camera, boxes)


def _blanked(frame: Frame, boxes: tuple[Box, ...]) -> Frame:
    image = frame.image.copy()
    height, width = image.shape[:2]
    for left, top, right, bottom in boxes:
        image[
            int(top * height) : math.ceil(bottom * height), int(left * width) : math.ceil(right * width)
        ] = 0
    return Frame(image, frame.at)
