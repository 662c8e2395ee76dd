"""What the eyes cost: in an empty room, for each frame, and to the voice."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import shlex
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cv2

from config.settings import Settings
from controller.component import Opener
from controller.instance import PanelAddress
from drivers.camera import Frame
from drivers.clock import RecordingClock
from models import weights
from models.detector import open_detector, open_yolo
from models.roles import Image

from .. import client
from . import voice as voice_bench
from .idle import cpu_seconds
from .report import PROGRAM, controller_in
from .vision_quality import BOTTLES, FPS, ONE_BY_ONE, Figure, frames_of
from .vision_stage import staged
from .vision_stand_ins import pose_checkpoint

CAMERAS = 4
FIXED_FPS = 2
CALMING_SECONDS, MEASURED_SECONDS = 60, 60  # three whole intervals between passes at rest
FRAMES = 15
VOICE_ROUNDS = 4
_EYES = {"vision", "activity", "identity", "object_learning", "ocr", "vlm"}


@contextlib.contextmanager
def empty_room(shared: Path, settings: Settings) -> Iterator[Callable[[], Figure]]:
    """All of the controller and its children, against nothing but the detector's passes.

    It gives a function that waits for the figure. Other work meanwhile can only make that worse.
    """
    frames = frames_of(shared, 0, 5)

    async def a_pass() -> float:
        async with open_detector(settings.vision) as detector:
            await detector.detect(frames[0])
            before = cpu_seconds(os.getpid())
            for frame in frames[:FRAMES]:
                await detector.detect(frame)
            return (cpu_seconds(os.getpid()) - before) / FRAMES

    def at_rest(panel: PanelAddress, pid: int) -> Figure:
        ended.wait(CALMING_SECONDS)
        before = cpu_seconds(pid)
        ended.wait(MEASURED_SECONDS)
        ours = (cpu_seconds(pid) - before) / MEASURED_SECONDS
        value = f"{ours:.3f} cores against {fixed:.2f}: {ours / fixed:.3f}"
        parts = client.call(panel, "GET", "/api/state")["components"]
        needed = (name for name in parts if name.startswith(("camera ", "detector")))
        if down := [name for name in needed if parts[name]["fault"]]:
            value = f"not measured: {', '.join(down)} failed"
        return Figure("Four cameras on an empty room", value, "≤ 0.1", not down and ours <= 0.1 * fixed)

    fixed, ended = CAMERAS * FIXED_FPS * asyncio.run(a_pass()), threading.Event()
    with tempfile.TemporaryDirectory(prefix="egg-bench-") as folder:
        clip = Path(folder, "empty.mp4")
        writer = cv2.VideoWriter(str(clip), cv2.VideoWriter.fourcc(*"mp4v"), FPS, frames[0].shape[1::-1])
        for frame in frames + frames[::-1]:
            writer.write(frame)
        writer.release()
        silent = {"audio": {"input": "none", "output": "none"}, "chat": {"model": "smollm2-135m"}}
        watching = _watching([clip] * CAMERAS, settings) | silent
        with controller_in(SimpleNamespace(env=None), watching) as running, ThreadPoolExecutor() as pool:
            try:
                yield pool.submit(at_rest, *running).result
            finally:
                ended.set()


def overhead(shared: Path, settings: Settings) -> Iterator[Figure]:
    """All that the controller does about a frame, beside the time inside the model's process."""
    frames, vision = frames_of(shared, 8, 8 + FRAMES / FPS), settings.vision
    whole, model, _ = asyncio.run(_timed(settings, frames))
    value = f"{1000 * (whole - model):.1f} ms around {1000 * model:.0f} ms: {whole / model - 1:.1%}"
    yield Figure("Our time for a frame", value, "< 10%", whole < 1.1 * model)

    from models.builtin.ultralytics_setup import YOLO

    named = vision.detector_model if vision.detector_model.endswith(".pt") else vision.pose_model
    checkpoint = weights.checkpoint(named) if named else pose_checkpoint()
    their_loop = partial(YOLO(checkpoint).track, persist=True, verbose=False)
    there_and_back = frames + frames[::-1] + frames
    whole, model, theirs = asyncio.run(
        _timed(settings, there_and_back, partial(open_yolo, str(checkpoint)), their_loop)
    )
    value = f"{1000 * whole:.1f} ms ({1000 * model:.1f} in the model) against {1000 * theirs:.1f} ms"
    yield Figure(f"A frame of {checkpoint.stem}, against track()", value, "no slower", whole <= theirs)


async def _timed(
    settings: Settings,
    images: Sequence[Image],
    detector: Opener | None = None,
    rival: Callable[[Image], object] = lambda _: None,
) -> list[float]:
    """Median seconds for a frame: ours, the model's part of that, and the rival's, which takes turns."""
    clock, frame, rows = RecordingClock(time.time()), Frame(images[0], 0), []
    only_detecting = {
        "vision": settings.vision.model_copy(update={"pose_model": None, "scene_model": None}),
        "identity": settings.identity.model_copy(update={"enabled": False}),
    }
    stage = staged(settings.model_copy(update=only_detecting), clock, lambda: frame, detector)
    async with stage as (controller, jumped):
        await controller.settle()
        model: Any = controller.board.detector.part
        for image in images:
            clock.seconds += 1 / settings.vision.analysis_fps
            frame, began = Frame(image, clock.seconds), time.perf_counter()
            jumped()
            await controller.settle()
            between = time.perf_counter()
            if controller.board.views["door"].analysed is frame:
                rival(image)
                rows.append((between - began, model.model_seconds, time.perf_counter() - between))
    return [statistics.median(column) for column in zip(*rows, strict=True)]


def voice(shared: Path, settings: Settings) -> Iterator[Figure]:
    without, watching = (voice_with(shared, settings, cameras) for cameras in (0, CAMERAS))
    for key, (title, _) in voice_bench.DELAYS.items():
        before, after = (side.get(key, {}).get("median", float("nan")) for side in (without, watching))
        value = f"{after:.0f} ms with cameras, {before:.0f} ms without"
        yield Figure(title, value, "within 10%", after <= 1.1 * before)


def voice_with(shared: Path, settings: Settings, cameras: int) -> Any:
    """People are in view of most of the cameras all the time, so the detector never rests."""
    names = (ONE_BY_ONE, "classroom.mp4", BOTTLES, "signing-book.mp4")[:cameras]
    more = json.dumps(_watching([shared / "data/video" / name for name in names], settings))
    agent = shlex.join([sys.executable, "-m", __name__, more.replace("{", "{{").replace("}", "}}")])
    return voice_bench.measure(shared, f"{agent} {{config}}", VOICE_ROUNDS, trials="turns")


def _watching(videos: Sequence[Path], settings: Settings) -> dict[str, Any]:
    cameras = [{"id": f"video-{number}", "source": str(video)} for number, video in enumerate(videos)]
    return {"cameras": cameras, **settings.model_dump(mode="json", include=_EYES, exclude_defaults=True)}


def _serve(more: str, config: str) -> None:
    """Add to the voice rig's settings, and become the controller."""
    path = Path(config)
    path.write_text(json.dumps(json.loads(path.read_text()) | json.loads(more)))
    os.execv(PROGRAM, [PROGRAM, "--config", config, "serve"])


if __name__ == "__main__":
    _serve(*sys.argv[1:])
