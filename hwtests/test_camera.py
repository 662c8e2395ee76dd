from __future__ import annotations

import time

import pytest

from config.faults import Fault
from config.loading import find_settings, load_settings
from config.settings import CameraSettings
from drivers.camera import Camera, Frame
from drivers.v4l2 import with_discovered_cameras

from .exercise import run_until

FRAMES = 10  # enough for a camera's exposure to start settling
CAMERAS = with_discovered_cameras(load_settings(find_settings(None))).cameras


@pytest.mark.skipif(not CAMERAS, reason="no camera was found or listed")
@pytest.mark.parametrize("listed", CAMERAS, ids=[camera.id for camera in CAMERAS])
def test_camera_gives_a_picture(listed: CameraSettings) -> None:
    camera, frames = Camera(listed, time.monotonic), dict[float, Frame]()

    def enough() -> bool:
        if frame := camera.latest():
            frames[frame.at] = frame
        return len(frames) >= FRAMES

    run_until(camera, enough, Fault(f"Camera {listed.id} gives too few frames", "check its cable or network"))
    if frames[max(frames)].image.std() < 1:
        raise Fault(f"Camera {listed.id} gives a blank picture", "uncover its lens, or add light")
