"""Cameras that misbehave, behind the real driver, recovery machines and tree."""

import contextlib
from functools import partial

import pytest

from config.settings import CameraSettings
from drivers import threaded
from drivers.camera import Camera
from tests.eyes.room import Room
from tests.fakes.v4l2 import FakeDev
from tests.waiting import until


class Bus:
    """Three V4L2 cameras, a, b and c, whose pictures get a shade lighter at each step."""

    def __init__(self, folder, monkeypatch):
        monkeypatch.setattr(threaded, "FRESH_EVERY_SECONDS", 0)
        dev = FakeDev(folder / "dev", monkeypatch)
        self.nodes = {name: dev.plug(number) for number, name in enumerate("abc")}
        self.shade = 0
        listed = [{"id": name, "source": str(number)} for number, name in enumerate(self.nodes)]
        drivers = {
            f"camera {each['id']}": partial(Camera, CameraSettings(**each), lambda: self.room.clock.now())
            for each in listed
        }
        self.room = Room(folder / "data", cameras=listed, stand_ins=drivers, activity={"enabled": False})

    @contextlib.asynccontextmanager
    async def running(self):
        try:
            async with self.room.controller.started():
                yield self.room
        finally:
            for node in [*self.nodes.values()] * 3:  # lets the abandoned threads end
                node.pictures.put(None)

    async def step(self, sending, seconds=0.0):
        """Move the clock on, and wait until the tree shows a new picture from each camera that sends."""
        self.room.clock.seconds += seconds
        self.shade += 1

        def arrived():
            self.room.controller.tick()
            views = self.room.board.views
            late = [n for n in sending if n not in views or views[n].frame.image[0, 0, 0] != self.shade]
            for name in late:
                if self.nodes[name].pictures.empty():
                    self.nodes[name].send(self.shade)
            return not late

        await until(arrived, 60)


@pytest.fixture
def bus(tmp_path, monkeypatch):
    return Bus(tmp_path, monkeypatch)


async def test_a_read_that_blocks_is_noticed_in_three_seconds_and_the_camera_is_replaced(bus):
    async with bus.running() as room:
        await bus.step("abc")
        await bus.step("abc")
        await bus.step("bc")
        for _ in range(3):
            await bus.step("bc", 1)
        assert "not responding" in room.component("camera a").fault
        assert set(room.board.views) == {name for name, _ in room.board.scene().frames} == {"b", "c"}

        await until(lambda: room.board.cameras["a"].machine.state == "backoff")
        await bus.step("abc", 0.5)
        assert room.component("camera a").fault is None


async def test_a_camera_that_opens_and_gives_no_frame_is_a_fault_beside_the_others(bus):
    bus.nodes["a"].pictures.put(None)  # what OpenCV makes of three seconds with no frame
    async with bus.running() as room:
        await bus.step("bc")
        await until(lambda: room.board.cameras["a"].fault_text)
        assert "gives no picture" in room.board.cameras["a"].fault_text
        await bus.step("abc", 0.5)


async def test_a_first_read_that_blocks_is_noticed_in_three_seconds(bus):
    async with bus.running() as room:
        await bus.step("bc")
        await until(lambda: bus.nodes["a"].reads)
        await bus.step("bc", 2)
        assert not room.board.cameras["a"].fault_text
        await bus.step("bc", 1)
        assert "gives no picture" in await until(lambda: room.board.cameras["a"].fault_text)
        await bus.step("abc", 0.5)


async def test_the_third_camera_on_a_full_bus_names_the_bandwidth_and_the_others_stay_live(bus):
    bus.nodes["c"].bandwidth = 0
    async with bus.running() as room:
        await bus.step("ab")
        assert "USB bandwidth" in await until(lambda: room.board.cameras["c"].fault_text)
        bus.nodes["c"].bandwidth = 320 * 240 * 15
        await bus.step("abc", 0.5)
        assert list(bus.nodes["c"].mode.values()) == [320, 240, 15]


async def test_after_a_slow_pass_the_next_is_on_the_newest_frame(bus):
    async with bus.running() as room:
        await bus.step("a")
        room.detector.may_answer.clear()
        await bus.step("a", 0.5)
        await until(lambda: len(room.detector.requests) == 2)
        for _ in range(30):
            await bus.step("a", 1 / 30)
        room.detector.may_answer.set()
        await until(lambda: room.controller.tick() or len(room.detector.requests) == 3)
        assert room.detector.requests[2][0, 0, 0] == bus.shade
