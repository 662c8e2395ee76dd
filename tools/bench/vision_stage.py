"""The real controller with one camera that shows what a benchmark tells it to, and no voice."""

from __future__ import annotations

import asyncio
import contextlib
import tempfile
from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path

from config.faults import Fault
from config.settings import CameraSettings, Settings
from controller.component import Opener
from controller.loop import Controller
from controller.sensors import SENSORS
from controller.wiring import camera_component
from drivers.camera import Frame
from drivers.clock import Clock
from models.detector import open_detector

from .. import running

_UNUSED = (
    "microphone",
    "loudspeaker",
    "respeaker",
    *SENSORS,
    "speech check",
    "asr",
    "chat",
    "tts",
    "sounds",
    "embeddings",
)


class _Camera:
    description = "a recording"

    def __init__(self, frame: Callable[[], Frame]) -> None:
        self._frame = frame
        self.fresh: Callable[[], None] = lambda: None

    def latest(self) -> Frame:
        return self._frame()

    async def watch(self, fresh: Callable[[], None]) -> None:
        self.fresh = fresh
        while True:
            fresh()
            await asyncio.sleep(0.5)


@contextlib.asynccontextmanager
async def staged(
    settings: Settings, clock: Clock, frame: Callable[[], Frame], detector: Opener | None = None
) -> AsyncIterator[tuple[Controller, Callable[[], None]]]:
    """The controller, once its parts are open, and what to call when the clock has jumped."""
    camera = _Camera(frame)
    openers: dict[str, Opener | None] = dict.fromkeys(_UNUSED)
    openers[camera_component("door")] = partial(contextlib.nullcontext, camera)
    openers["detector"] = detector or partial(open_detector, settings.vision)
    with tempfile.TemporaryDirectory(prefix="egg-bench-") as folder:
        changed = {"data_dir": Path(folder), "cameras": (CameraSettings(id="door", source="bench"),)}
        controller = Controller(running.without_learning(settings).model_copy(update=changed), clock, openers)
        async with controller.started():
            await controller.run(until=lambda: not controller.parts.opening)
            if fault := controller.parts.components["detector"].machine.fault:
                raise Fault(*fault.args)
            yield controller, lambda: camera.fresh()
