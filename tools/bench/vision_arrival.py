"""How soon someone who walks into a quiet room is noticed, on the real clock and with the real passes."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import math
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from config.settings import CameraSettings, Settings
from controller.loop import Controller
from controller.wiring import camera_component
from drivers.camera import Frame
from models.roles import Image

from .. import running
from .vision_quality import FPS, ONE_BY_ONE, Figure, frames_of, intervals

QUIET_SECONDS = 60
SKIP_SECONDS = 2
MOST_SECONDS = 0.5
_UNUSED = ("microphone", "loudspeaker", "respeaker", "speech check", "asr", "chat", "tts", "sounds")


class _Doorway:
    """A camera that holds its first frame until it is told to play, and a clock that can skip the wait."""

    description = "a recording"
    wall = staticmethod(time.time)

    def __init__(self, frames: Sequence[Image]) -> None:
        self.frames, self.plays_from = frames, math.inf
        self._skipped = 0.0
        self._fresh: Callable[[], None] = lambda: None

    def now(self) -> float:
        return time.monotonic() + self._skipped

    def skip(self, seconds: float) -> None:
        self._skipped += seconds
        self._fresh()

    def latest(self) -> Frame:
        at = math.floor(self.now() * FPS) / FPS
        number = round(max(0, at - self.plays_from) * FPS)
        return Frame(self.frames[min(number, len(self.frames) - 1)], at)

    async def watch(self, fresh: Callable[[], None]) -> None:
        self._fresh = fresh
        while True:
            fresh()
            await asyncio.sleep(1)


def noticing(shared: Path, settings: Settings) -> Iterator[Figure]:
    """From the first frame in which the detector can find the person, to their entry, less one pass."""
    clips = [
        frames_of(shared, float(empty["end_s"]), float(occupied["start_s"]) + 0.5)
        for empty, occupied in itertools.pairwise(intervals(shared, ONE_BY_ONE))
        if empty["count"] == "0"
    ]
    with tempfile.TemporaryDirectory(prefix="egg-bench-") as folder:
        changed = {"data_dir": Path(folder), "cameras": (CameraSettings(id="door", source="bench"),)}
        delays, a_pass = asyncio.run(
            _measure(running.without_learning(settings).model_copy(update=changed), clips)
        )
    value = f"{', '.join(f'{delay - a_pass:.2f}' for delay in delays)} s, plus {a_pass:.2f} s"
    met = max(delays) - a_pass <= MOST_SECONDS
    yield Figure("Noticed after a quiet minute", value, f"≤ {MOST_SECONDS} s, plus a pass", met)


async def _measure(settings: Settings, clips: Sequence[Sequence[Image]]) -> tuple[list[float], float]:
    door = _Doorway(clips[0])
    camera = {camera_component("door"): partial(contextlib.nullcontext, door)}
    controller = Controller(settings, door, dict.fromkeys([*_UNUSED, "embeddings"]) | camera)
    board, delays, passes = controller.board, [], []

    async def first_findable(frames: Sequence[Image]) -> float:
        async with board.detector.use() as detector:
            for number, frame in enumerate(frames):
                began = door.now()
                found = await detector.detect(frame)
                passes.append(door.now() - began)
                if any(each.label == "person" for each in found):
                    return number / FPS
        return -math.inf

    def is_over() -> bool:
        return any(track.is_person for track in board.tracks) or door.now() > door.plays_from + 10

    async with controller.started():
        await controller.run(until=lambda: not controller.parts.opening)
        for frames in clips:
            door.frames, door.plays_from = frames, math.inf
            findable = await first_findable(frames)
            for _ in range(QUIET_SECONDS // SKIP_SECONDS):
                door.skip(SKIP_SECONDS)
                await controller.run(until=lambda: not board.work.running)
            door.plays_from = math.ceil(door.now() * FPS) / FPS
            await controller.run(until=is_over)
            delays.append(door.now() - door.plays_from - findable)
    return delays, statistics.median(passes)
