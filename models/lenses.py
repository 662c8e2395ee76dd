"""The built-in models that look closely, as the controller sees them. Engines are imported in the child."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from config.settings import Settings, VlmSettings

from . import weights
from .detector import within
from .in_worker import InWorker
from .roles import Box, Image, Outline
from .sight import Answer, Face, Line, Vector
from .worker import Worker

NICENESS = 15  # below the detector, which is below speech
VLM_MODEL = "smolvlm-500m"
FACE_FINDER = "yunet"
VLM_SIDE = 512


def needed(settings: Settings) -> list[str]:
    """The downloadable models that these settings use once there is a camera."""
    vision, vlm = settings.vision, settings.vlm
    wanted = [vision.detector_model, vision.scene_model]
    if settings.learns_objects:
        wanted.append(settings.object_learning.embedding_model)
    if vlm.backend in ("auto", "builtin"):
        wanted.append(vlm.model or VLM_MODEL)
    if settings.identity.enabled:
        wanted += [FACE_FINDER, settings.identity.face_model]
    return [name for name in wanted if name in weights.MODELS]


class _Lens(InWorker):
    engine: str
    side: int  # pictures are shrunk to this before they cross to the child
    timeout_seconds: float = 60

    def __init__(self, model: str) -> None:
        self._name = model
        self.model = self.description = Path(model).name

    def _arguments(self) -> Sequence[object]:
        return [weights.folder(self._name)]

    def _new_worker(self) -> Worker:
        engine = f"{__package__}.builtin.{self.engine}"
        return Worker(engine, *self._arguments(), niceness=NICENESS, timeout_seconds=self.timeout_seconds)

    async def _show(self, method: str, image: Image, *more: object) -> Any:
        return await self.worker.call(method, await asyncio.to_thread(within, image, self.side), *more)


class Sam(_Lens):
    engine, side = "yolo_engine:Sam", 1024

    def _arguments(self) -> Sequence[object]:
        return [weights.checkpoint(self._name)]

    async def outline(self, image: Image, box: Box) -> Outline:
        return await self._show("outline", image, box)


class Clip(_Lens):
    engine, side = "clip_engine:Clip", 448

    async def propose(self, image: Image) -> Sequence[str]:
        return await self._show("propose", image)


class Faces(_Lens):
    engine, side = "face_engine:Faces", 1280

    def _arguments(self) -> Sequence[object]:
        return [weights.folder(FACE_FINDER), weights.folder(self._name)]

    async def faces(self, image: Image) -> Sequence[Face]:
        return await self._show("faces", image)


class Instances(_Lens):
    engine, side = "dino_engine:Dino", 224

    async def embed(self, image: Image) -> Vector:
        return await self._show("embed", image)


class Ocr(_Lens):
    engine, side = "ocr_engine:Ocr", 1920

    def __init__(self) -> None:
        super().__init__("RapidOCR")

    def _arguments(self) -> Sequence[object]:
        return []  # its models come in its own package

    async def find(self, image: Image) -> Sequence[Outline]:
        return await self._show("find", image)

    async def read(self, image: Image, places: Sequence[Outline]) -> Sequence[Line]:
        return await self._show("read", image, places)


class BuiltinVisionModel(_Lens):
    engine = "vlm_engine:Vlm"
    compares = False  # on two pictures it does no better than chance

    def __init__(self, settings: VlmSettings) -> None:
        super().__init__(settings.model or VLM_MODEL)
        self.description = f"Built-in {self.model}"
        self.timeout_seconds = settings.timeout_seconds

    @staticmethod
    def is_installed() -> bool:
        return True

    async def ask(self, form: type[Answer], images: Sequence[Image], label: str = "") -> Answer:
        [image] = images
        small = await asyncio.to_thread(within, image, VLM_SIDE)
        # Each field comes as it is filled in, so the timeout is for one step and not for the whole form.
        filled = self.worker.stream("fill", small, label, form.model_json_schema()["properties"])
        async with contextlib.aclosing(filled):
            return form.model_validate({name: value async for name, value in filled})
