"""The detector and the pose model, each in a child process that gives way to speech."""

from __future__ import annotations

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import cast

import cv2

from config.settings import VisionSettings

from . import weights
from .roles import Detection, Detector, Image
from .worker import Worker

MODEL = "detr-resnet-50"
NICENESS = 10
DETR_CONFIDENCE = 0.9
YOLO_CONFIDENCE = 0.45
INPUT_PIXELS = 512 * 288  # time follows area, and below this DETR starts to invent things
STRIDE = 32
YOLO_SIDE = 640


@asynccontextmanager
async def open_detector(settings: VisionSettings) -> AsyncIterator[Detector]:
    name, threshold = settings.detector_model, settings.confidence_threshold
    if name.endswith(".pt"):
        async with open_yolo(name, threshold or YOLO_CONFIDENCE) as detector:
            yield detector
        return
    engine = "models.builtin.detr_engine:Detr"
    async with Worker(
        engine, weights.folder(name), threshold or DETR_CONFIDENCE, niceness=NICENESS
    ) as worker:
        yield _HostedDetector(worker, name, await worker.call("describe"), _to_detr_size)


@asynccontextmanager
async def open_yolo(name: str, threshold: float = YOLO_CONFIDENCE) -> AsyncIterator[Detector]:
    """Any Ultralytics checkpoint that finds boxes, masks or poses."""
    checkpoint = weights.checkpoint(name)
    async with Worker("models.builtin.yolo_engine:Yolo", checkpoint, threshold, niceness=NICENESS) as worker:
        yield _HostedDetector(worker, checkpoint.stem, await worker.call("describe"), _to_yolo_size)


@dataclass
class _Batch:
    task: asyncio.Task[list[list[Detection]]] = field(init=False)
    images: list[Image] = field(default_factory=list)
    waiters: int = 0


class _HostedDetector:
    """Frames that arrive together, or while the child is busy, go to it as one batch.

    A batch that nobody waits for any more is stopped.
    """

    def __init__(self, worker: Worker, name: str, hardware: str, resize: Callable[[Image], Image]) -> None:
        self._worker, self._resize = worker, resize
        self._next: _Batch | None = None
        self._busy = asyncio.Lock()
        self.description = f"{name} ({hardware})"

    @property
    def model_seconds(self) -> float:
        """What the last batch took inside the child."""
        return self._worker.last_call_seconds

    async def detect(self, image: Image) -> Sequence[Detection]:
        """Most confident first."""
        if (batch := self._next) is None:
            batch = self._next = _Batch()
            batch.task = asyncio.create_task(self._run(batch.images))
            batch.task.add_done_callback(lambda task: task.cancelled() or task.exception())
        place = len(batch.images)
        batch.images.append(image)
        batch.waiters += 1
        try:
            return (await asyncio.shield(batch.task))[place]
        finally:
            batch.waiters -= 1
            if not batch.waiters:
                batch.task.cancel()
                if self._next is batch:
                    self._next = None

    async def _run(self, images: list[Image]) -> list[list[Detection]]:
        async with self._busy:
            self._next = None
            # Shrunk here, so that little has to cross to the child.
            small = await asyncio.to_thread(lambda: [self._resize(image) for image in images])
            return await self._worker.call("detect", small)

    async def watch(self, fresh: Callable[[], None]) -> None:
        await self._worker.watch(fresh)


def within(image: Image, side: int) -> Image:
    """No larger than `side` either way."""
    height, width = image.shape[:2]
    if (scale := side / max(height, width)) >= 1:
        return image
    size = [max(1, round(each * scale)) for each in (width, height)]
    method = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR  # quicker, and it skips no pixel until then
    return cast(Image, cv2.resize(image, size, interpolation=method))


def _to_yolo_size(image: Image) -> Image:
    return within(image, YOLO_SIDE)


def _to_detr_size(image: Image) -> Image:
    height, width = image.shape[:2]
    scale = math.sqrt(INPUT_PIXELS / (width * height))
    size = [max(1, round(side * scale / STRIDE)) * STRIDE for side in (width, height)]
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return cast(Image, cv2.resize(image, size, interpolation=method))
