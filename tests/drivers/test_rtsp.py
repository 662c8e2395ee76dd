"""Cameras against a real RTSP server on this machine."""

import asyncio
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
import yaml

from config.faults import Fault
from config.settings import CameraSettings, Settings
from controller.eyes import LENSES
from controller.loop import Controller
from drivers.camera import Camera
from drivers.clock import SystemClock
from drivers.video_file import VideoFile
from tests.conda import conda_program
from tests.shared import shared
from tests.waiting import until

PASSWORD = "hunter2"


@pytest.fixture(scope="module")
def mediamtx():
    return conda_program("mediamtx", "mediamtx>=1.17")


class Server:
    def __init__(self, program, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        looped = {"alwaysAvailable": True, "alwaysAvailableFile": str(shared("data/video/signing-book.mp4"))}
        settings = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "authInternalUsers": [{"user": "egg", "pass": PASSWORD, "permissions": [{"action": "read"}]}],
            "paths": {"door": looped},
        }
        (folder / "mediamtx.yml").write_text(yaml.safe_dump(settings))
        self.command = [program, folder / "mediamtx.yml"]

    @contextmanager
    def running(self):
        with subprocess.Popen(self.command, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert any("[RTSP]" in line for line in process.stdout), "mediamtx did not start"
                yield process
            finally:
                process.kill()

    def url(self, password=PASSWORD, path="door"):
        return f"rtsp://egg:{password}@127.0.0.1:{self.port}/{path}"


@pytest.fixture
def server(mediamtx, tmp_path):
    return Server(mediamtx, tmp_path)


def camera(url):
    return Camera(CameraSettings(id="door", source=url), time.monotonic)


async def test_a_stream_that_stops_is_a_fault_and_opens_again_on_its_return(server):
    for _ in range(2):
        with server.running() as process:
            async with camera(server.url()) as door:
                first = door.latest()
                await until(lambda: door.latest().at > first.at)  # noqa: B023
                assert first.image.shape == (480, 640, 3)
                assert door.description == "network stream, 640x480"
                process.kill()
                with pytest.raises(Fault, match="stopped sending"):
                    await door.watch(lambda: None)
                assert door.latest() is None


OPEN_EACH = """
import asyncio, sys, time
from config.faults import Fault
from config.settings import CameraSettings, Settings
from controller.eyes import LENSES
from controller.loop import Controller
from drivers.clock import SystemClock
from drivers.camera import Camera

for url in sys.argv[1:]:
    try:
        asyncio.run(Camera(CameraSettings(id="door", source=url), time.monotonic).__aenter__())
    except Fault as fault:
        print(fault)
"""


def test_refusals_print_nothing_but_their_faults(server, pytestconfig):
    """In a process of its own, because the libraries write past Python and flush only at exit."""
    urls = [server.url("not hunter2"), server.url(path="absent?key=hunter2"), "x" + server.url()]
    with server.running():
        child = subprocess.run(
            [sys.executable, "-c", OPEN_EACH, *urls],
            cwd=pytestconfig.rootpath,
            capture_output=True,
            text=True,
        )
    assert child.stderr == ""
    assert [line.partition(";")[0] for line in child.stdout.splitlines()] == [
        "Camera door sends no video"
    ] * 3
    assert PASSWORD not in child.stdout


async def test_a_server_that_never_answers_holds_up_no_other_source():
    recording = shared("data/video/classroom.mp4")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        opening = asyncio.create_task(camera(f"rtsp://127.0.0.1:{listener.getsockname()[1]}/").__aenter__())
        connection, _ = await asyncio.to_thread(listener.accept)
        with connection:
            (await asyncio.to_thread(VideoFile, recording)).close()
            await asyncio.sleep(0.1)
            assert not opening.done()
    with pytest.raises(Fault, match="sends no video"):
        await opening


async def test_the_controller_recovers_by_itself_when_the_server_returns(server, tmp_path):
    unused = dict.fromkeys(["asr", "chat", "tts", "sounds", "embeddings", "detector", *LENSES])
    settings = Settings(
        data_dir=tmp_path / "data",
        audio={"input": "none", "output": "none"},
        cameras=[{"id": "door", "source": server.url()}],
    )
    controller = Controller(settings, SystemClock(), unused)
    door = controller.parts.components["camera door"]
    async with controller.started():
        for _ in range(2):
            with server.running():
                await asyncio.wait_for(controller.run(until=lambda: door.part and door.part.latest()), 60)
            await asyncio.wait_for(controller.run(until=lambda: door.fault_text), 60)
            assert door.part is None and PASSWORD not in door.fault_text
