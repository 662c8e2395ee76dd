"""How soon someone who walks into a quiet room is noticed, on the real clock and with the real passes."""

from __future__ import annotations

import asyncio
import itertools
import math
import statistics
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from config.settings import Settings
from drivers.camera import Frame
from models.roles import Image

from .vision_quality import FPS, ONE_BY_ONE, Figure, frames_of, intervals
from .vision_stage import staged

QUIET_SECONDS = 60
SKIP_SECONDS = 2
MOST_SECONDS = 0.5
GIVE_UP_SECONDS = 10


class _Doorway:
    """A picture that stands still until it is told to play, and a clock that can skip the wait."""

    wall = staticmethod(time.time)

    def __init__(self, frames: Sequence[Image]) -> None:
        self.frames, self.plays_from = frames, math.inf
        self.skipped = 0.0

    def now(self) -> float:
        return time.monotonic() + self.skipped

    def frame(self) -> Frame:
        at = math.floor(self.now() * FPS) / FPS
        number = round(max(0, at - self.plays_from) * FPS)
        return Frame(self.frames[min(number, len(self.frames) - 1)], at)


def noticing(shared: Path, settings: Settings) -> Iterator[Figure]:
    """From the first frame in which the detector can find the person, to their entry, less one pass."""
    clips = [
        frames_of(shared, float(empty["end_s"]), float(occupied["start_s"]) + 0.5)
        for empty, occupied in itertools.pairwise(intervals(shared, ONE_BY_ONE))
        if empty["count"] == "0"
    ]
    delays, a_pass = asyncio.run(_measure(settings, clips))
    value = f"{', '.join(f'{delay - a_pass:.2f}' for delay in delays)} s, plus {a_pass:.2f} s"
    met = max(delays) - a_pass <= MOST_SECONDS
    yield Figure("Noticed after a quiet minute", value, f"≤ {MOST_SECONDS} s, plus a pass", met)


async def _measure(settings: Settings, clips: Sequence[Sequence[Image]]) -> tuple[list[float], float]:
    door, delays = _Doorway(clips[0]), []
    passes: list[float] = []

    async def first_findable(frames: Sequence[Image]) -> float:
        async with board.detector.use() as detector:
            for number, frame in enumerate(frames):
                began = door.now()
                found = await detector.detect(frame)
                passes.append(door.now() - began)
                if any(each.label == "person" for each in found):
                    return number / FPS
        return -math.inf

    def has_entered() -> bool:
        return any(track.is_person for track in board.tracks)

    async with staged(settings, door, door.frame) as (controller, jumped):
        board = controller.board
        for frames in clips:
            door.frames, door.plays_from = frames, math.inf
            findable = await first_findable(frames)
            for _ in range(QUIET_SECONDS // SKIP_SECONDS):
                door.skipped += SKIP_SECONDS
                jumped()
                await controller.run(until=lambda: not board.work.running)
            was_empty = not has_entered()
            door.plays_from = math.ceil(door.now() * FPS) / FPS
            await controller.run(
                until=lambda: has_entered() or door.now() > door.plays_from + GIVE_UP_SECONDS
            )
            delays.append(door.now() - door.plays_from - findable if was_empty else math.inf)
    return delays, statistics.median(passes)
