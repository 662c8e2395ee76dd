"""The person and object detector, in a child process that gives way to speech."""

from __future__ import annotations

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import cast

import cv2

from config.settings import VisionSettings

from . import weights
from .roles import Detection, Detector, Image
from .worker import Worker

MODEL = "detr-resnet-50"
ENGINE = "models.builtin.detr_engine:Detr"
NICENESS = 10
INPUT_PIXELS = 512 * 288  # time follows area, and below this it starts to invent things
STRIDE = 32


@asynccontextmanager
async def open_detector(settings: VisionSettings) -> AsyncIterator[Detector]:
    worker = Worker(ENGINE, weights.folder(MODEL), settings.confidence_threshold, niceness=NICENESS)
    async with worker:
        yield _HostedDetector(worker, f"{MODEL} ({await worker.call('describe')})")


class _HostedDetector:
    def __init__(self, worker: Worker, description: str) -> None:
        self._worker = worker
        self.description = description

    async def detect(self, image: Image) -> Sequence[Detection]:
        """Most confident first. The frame is shrunk here, so that little has to cross to the child."""
        return await self._worker.call("detect", await asyncio.to_thread(_to_input_size, image))

    async def watch(self, fresh: Callable[[], None]) -> None:
        await self._worker.watch(fresh)


def _to_input_size(image: Image) -> Image:
    height, width = image.shape[:2]
    scale = math.sqrt(INPUT_PIXELS / (width * height))
    size = [max(1, round(side * scale / STRIDE)) * STRIDE for side in (width, height)]
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return cast(Image, cv2.resize(image, size, interpolation=method))
