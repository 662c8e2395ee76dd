"""A camera whose private zone may no longer cover its place gives no picture. The driver is the real one."""

import contextlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from config.settings import CameraSettings
from config.zones import Framing, Zone, Zones
from drivers.camera import Frame
from drivers.veil import Veiled
from tests.voice.home import Home

BED = Zone(camera="door", name="bed", box=(0, 0, 0.5, 1), private=True)


@contextlib.asynccontextmanager
async def home_with(folder, *names, size=(64, 48), **settings):
    video = cv2.VideoWriter(str(folder / "white.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, size)
    for _ in range(50):
        video.write(np.full((*size[::-1], 3), 255, np.uint8))
    video.release()
    cameras = [{"id": name, "source": str(folder / "white.avi"), **settings} for name in names]
    async with Home(folder / "data", {"detector": None}, cameras=cameras).running(with_line=False) as home:
        yield home


async def picture(home, name):
    await home.becomes(f"camera {name}", "healthy")
    return home.controller.board.cameras[name].part.latest().image


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("door", {"rotation_degrees": 180}, "is 64x48 at 180 degrees"),
        ("door", {"size": (96, 48)}, "is 96x48 at 0 degrees"),
        ("porch", {}, "may be door, which is missing"),
    ],
)
async def test_the_camera_stays_shut_until_the_zone_is_removed(tmp_path, name, change, cause):
    async with home_with(tmp_path, "door") as home:
        await home.commands.draw_zone(BED)
    async with home_with(tmp_path, name, **change) as home:
        await home.becomes(f"camera {name}", "backoff")
        assert cause in home.controller.parts.components[f"camera {name}"].fault_text
        assert not home.controller.board.views
        await home.commands.remove_zone("door", "bed")
        assert (await picture(home, name)).all()


async def test_a_camera_that_was_once_live_beside_it_is_another_one(tmp_path):
    async with home_with(tmp_path, "door") as home:
        await home.commands.draw_zone(BED)
    async with home_with(tmp_path, "door", "hall") as home:
        assert not (await picture(home, "door"))[:, :32].any()
        await picture(home, "hall")
    async with home_with(tmp_path, "hall") as home:
        assert (await picture(home, "hall")).all()


async def test_a_stream_that_changes_its_size_gives_no_more_frames_and_goes_stale(tmp_path):
    async def watch(fresh):
        fresh()

    zones, frames, signs = Zones(tmp_path), [Frame(np.ones((48, 64, 3), np.uint8), 0)], []
    zones.all = (BED.model_copy(update={"drawn_on": Framing(width=64, height=48, rotation_degrees=0)}),)
    stream = SimpleNamespace(latest=lambda: frames[-1], watch=watch)
    camera = Veiled(stream, CameraSettings(id="door", source="stream"), zones, is_device=True)
    assert camera.latest()
    await camera.watch(lambda: signs.append("before"))
    frames.append(Frame(np.ones((48, 96, 3), np.uint8), 1))
    assert camera.latest() is None
    await camera.watch(lambda: signs.append("after"))
    assert signs == ["before"]
