from __future__ import annotations

import asyncio
import contextlib
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import pytest

from config.faults import Fault
from config.settings import CameraSettings
from drivers.camera import Camera

from .rig import Rig, until

WARM_UP_SECONDS = 1.0  # exposure settles, and a stream gives the frames that it held while it opened
SECONDS = 3.0
OPEN_SECONDS = 20
LONGEST_GAP_SECONDS = 1.0
DARKEST, FLATTEST = 8, 2  # the mean and the deviation of grey levels, of 255
LEAST_SHARE_TOGETHER = 0.7
SAMPLED_ROWS = 120


@dataclass(frozen=True)
class Shot:
    at: float
    checksum: int
    brightness: float
    contrast: float


@dataclass(frozen=True)
class Film:
    began: float
    ended: float
    shots: Sequence[Shot]

    @property
    def rate(self) -> float:
        return len(self.shots) / (self.ended - self.began)


class _Filming(Camera):
    """Keeps a few figures of every frame, and no picture."""

    def __init__(self, settings: CameraSettings) -> None:
        super().__init__(settings, time.monotonic)
        self.shots: list[Shot] = []

    def _publish(self, at: float) -> None:
        super()._publish(at)
        if (frame := self.latest()) and frame.at == at:
            step = max(1, len(frame.image) // SAMPLED_ROWS)
            grey = cv2.cvtColor(np.ascontiguousarray(frame.image[::step, ::step]), cv2.COLOR_BGR2GRAY)
            self.shots.append(Shot(at, zlib.crc32(grey.tobytes()), float(np.mean(grey)), float(np.std(grey))))


async def film(cameras: Sequence[CameraSettings]) -> dict[str, Film]:
    async with contextlib.AsyncExitStack() as stack:
        filming = {}
        for camera in cameras:
            try:
                filming[camera.id] = await asyncio.wait_for(
                    stack.enter_async_context(_Filming(camera)), OPEN_SECONDS
                )
            except asyncio.TimeoutError:
                raise Fault(f"Camera {camera.id} does not open", "replug it") from None
        began = time.monotonic() + WARM_UP_SECONDS
        await until(lambda: False, WARM_UP_SECONDS + SECONDS, *filming.values())
        ended = time.monotonic()
    return {
        name: Film(began, ended, [shot for shot in camera.shots if began <= shot.at <= ended])
        for name, camera in filming.items()
    }


@pytest.fixture(scope="module")
def rates_alone() -> dict[str, float]:
    return {}


@pytest.fixture(scope="module")
def alone(camera: CameraSettings, rates_alone: dict[str, float]) -> Film:
    filmed = asyncio.run(film([camera]))[camera.id]
    rates_alone[camera.id] = filmed.rate
    return filmed


def test_rate(rig: Rig, alone: Film) -> None:
    found, needed = f"{alone.rate:.1f} frames a second", rig.settings.vision.analysis_fps
    if alone.rate < needed:
        cause = f"It gives {found}, and vision.analysis_fps is {needed:g}"
        raise Fault(cause, "add light, choose a smaller capture_size, or check its network")
    rig.reporter.note(found)


def test_freshness(rig: Rig, alone: Film) -> None:
    oldest = np.diff([alone.began, *(shot.at for shot in alone.shots), alone.ended]).max()
    found = f"Its newest frame was {1000 * oldest:.0f} ms old at worst"
    if oldest > LONGEST_GAP_SECONDS:
        raise Fault(found, "check its cable or network")
    rig.reporter.note(found)


def test_picture(rig: Rig, alone: Film) -> None:
    if not alone.shots:
        raise Fault("It gave one picture and no more", "replug it")
    brightness = max(shot.brightness for shot in alone.shots)
    if brightness < DARKEST or max(shot.contrast for shot in alone.shots) < FLATTEST:
        raise Fault("Its picture is black or blank", "uncover its lens, or add light")
    if (different := len({shot.checksum for shot in alone.shots})) == 1:
        raise Fault("Its picture is frozen", "wave at it and test again; if it stays frozen, replug it")
    rig.reporter.note(
        f"{different} different frames of {len(alone.shots)}, brightness {brightness:.0f} of 255"
    )


def test_all_at_once(rig: Rig, rates_alone: dict[str, float]) -> None:
    """Cameras that each work alone may be too much for one USB controller."""
    if len(cameras := rig.cameras()) < 2:
        pytest.skip("There is only one camera")
    together = asyncio.run(film(cameras))
    for name, filmed in together.items():
        if filmed.rate < LEAST_SHARE_TOGETHER * rates_alone.get(name, 0) or not filmed.shots:
            raise Fault(
                f"Camera {name} falls to {filmed.rate:.1f} frames a second beside the others",
                "move it to another USB controller, or choose a smaller capture_size",
            )
    rig.reporter.note(
        ", ".join(f"{name} {filmed.rate:.1f}" for name, filmed in together.items()) + " a second"
    )
