import asyncio
import errno
import itertools
import time
from functools import partial

import cv2
import numpy as np
import pytest

from config.faults import Fault, UsageFault
from config.settings import CameraSettings
from drivers import v4l2
from drivers.camera import Camera, to_jpeg
from drivers.video_file import VideoFile
from tests.fakes.v4l2 import METADATA, Capture, FakeDev
from tests.waiting import until

FRAMES, FPS = 10, 20


@pytest.fixture
def clip(tmp_path):
    """Half a second. A frame's shade tells its number, and its top left corner is white."""
    path = tmp_path / "concat:clip.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), FPS, (64, 48))
    for number in range(FRAMES):
        image = np.full((48, 64, 3), 20 * number, np.uint8)
        image[:8, :8] = 255
        writer.write(image)
    writer.release()
    return path


@pytest.fixture
def dev(tmp_path, monkeypatch):
    return FakeDev(tmp_path, monkeypatch)


def camera(source, now=time.monotonic, **settings):
    return Camera(CameraSettings(id="door", source=str(source), **settings), now)


def number_of(frame):
    return round(frame.image[24, 24, 0] / 20)


@pytest.mark.parametrize(
    ("degrees", "shape", "corner"),
    [(0, (48, 64), (0, 0)), (90, (64, 48), (0, -1)), (180, (48, 64), (-1, -1)), (270, (64, 48), (-1, 0))],
)
async def test_frames_are_turned_clockwise_and_stamped_by_the_given_clock(clip, degrees, shape, corner):
    async with camera(clip, lambda: 42.0, rotation_degrees=degrees) as door:
        frame = door.latest()
    assert (frame.image.shape, frame.image.dtype, frame.at) == ((*shape, 3), np.uint8, 42)
    assert frame.image[corner].min() > 240
    assert door.description == "concat:clip.avi, 64x48"


async def test_a_file_plays_and_loops(clip):
    async with camera(clip) as door:
        await until(lambda: number_of(door.latest()) > 5)
        await until(lambda: number_of(door.latest()) < 5)
    await until(lambda: door.latest() is None)


async def test_slow_analysis_gets_the_newest_frame(dev):
    node = dev.plug(0)
    node.send(0)
    async with camera("0") as door:
        door.latest()
        node.send(*range(1, 31))
        await until(lambda: node.conversions == 31)
        await until(lambda: door.latest().image[0, 0, 0] == 30)
        node.pictures.put(None)


async def test_frames_that_nobody_asks_for_are_taken_but_not_converted(dev):
    node = dev.plug(0)
    node.send(*range(30))
    async with camera("0", lambda: 0.0) as door:
        node.pictures.put(None)
        with pytest.raises(Fault, match="stopped sending"):
            await door.watch(lambda: None)
        assert door.latest() is None
    assert (node.pictures.qsize(), node.conversions, node.captures_open) == (0, 1, 0)


async def test_a_read_that_blocks_for_ever_stops_neither_the_others_nor_shutdown(dev):
    stuck, live = dev.plug(0), dev.plug(1)
    stuck.send(0)
    live.send(0, 1)
    fresh, now = [], 0.0
    async with camera("0", lambda: now) as first, camera("1", lambda: now) as second:
        watching = asyncio.create_task(first.watch(lambda: fresh.append(now)))
        now = 5.0
        await until(lambda: live.pictures.empty())
        second.latest()
        live.send(2)
        await until(lambda: second.latest().image[0, 0, 0] == 2)
        assert first.latest().at == 0
        assert not fresh
        live.pictures.put(None)
    watching.cancel()
    stuck.pictures.put(None)
    await until(lambda: stuck.captures_open == 0)


async def test_a_full_usb_bus_gets_a_smaller_mode(dev):
    node = dev.plug(2, bandwidth=320 * 240 * 15)
    node.send(0)
    async with camera("2") as door:
        assert door.description.endswith("video2, 320x240")
        assert node.captures_open == 1
        node.pictures.put(None)


@pytest.mark.parametrize(
    ("behaviour", "words"),
    [
        ({"bandwidth": 0}, "USB bandwidth.*another USB controller"),
        ({"errors": {v4l2.VIDIOC_REQBUFS: errno.EBUSY}}, "in use"),
        ({"errors": {v4l2.VIDIOC_QUERYCAP: errno.EACCES}}, "video group"),
        ({"errors": {v4l2.VIDIOC_QUERYCAP: errno.ENOTTY}}, "source is a camera"),
        ({"caps": METADATA}, "gives no pictures"),
        ({}, "opens but gives no picture"),
    ],
)
async def test_a_device_that_will_not_start_says_why(dev, behaviour, words):
    node = dev.plug(0, **behaviour)
    node.pictures.put(None)
    with pytest.raises(Fault, match=words) as raised:
        await camera("0").__aenter__()
    assert "space" not in str(raised.value)
    assert node.captures_open == 0


@pytest.mark.parametrize("source", ["7", "{dev}/v4l/by-id/gone"])
async def test_an_unplugged_device(dev, source):
    with pytest.raises(Fault, match="Camera door is not plugged in"):
        await camera(source.format(dev=dev.root)).__aenter__()


async def test_a_mistyped_url_is_not_repeated():
    with pytest.raises(UsageFault) as raised:
        await camera("rtsp:/egg:hunter2@127.0.0.1/door").__aenter__()
    assert "hunter2" not in str(raised.value)


def test_a_recording_follows_the_callers_clock(clip, monkeypatch):
    monkeypatch.chdir(clip.parent)
    video = VideoFile(clip.name)
    assert (video.frames, video.latest()) == (0, None)
    for seconds, number in [(0, 0), (0.15, 3), (0.19, 3), (0.1, 3), (0.4, 8)]:
        video.advance_to(seconds)
        assert (number_of(video.latest()), video.frames, video.ended) == (number, number + 1, False)
        assert video.latest().at == pytest.approx(number / FPS)
    video.advance_to(60)
    assert (number_of(video.latest()), video.frames, video.ended) == (FRAMES - 1, FRAMES, True)
    video.close()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gone.mp4", None),
        ("empty.mp4", b""),
        ("junk.mp4", bytes(range(256)) * 9),
        ("notes.txt", b"milk\n" * 900),
    ],
    ids=["missing", "empty", "junk", "text"],
)
def test_what_is_not_a_video_is_refused_in_one_sentence(tmp_path, capfd, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageFault, match=name):
        VideoFile(tmp_path / name)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("max_width", "shape"), [(320, (180, 320, 3)), (4000, (360, 640, 3))])
def test_a_jpeg_is_shrunk_but_never_enlarged(max_width, shape):
    jpeg = to_jpeg(np.zeros((360, 640, 3), np.uint8), max_width)
    assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR).shape == shape


@pytest.mark.parametrize(("bandwidth", "size"), [(float("inf"), "3840x2160"), (640 * 480 * 30, "640x480")])
async def test_a_capture_size_is_asked_for_with_no_pixel_format(dev, bandwidth, size):
    node = dev.plug(2, bandwidth=bandwidth)
    node.send(0)
    async with camera("2", capture_size=(3840, 2160)) as door:
        assert door.description.endswith(size) and cv2.CAP_PROP_FOURCC not in node.mode
        node.pictures.put(None)


async def test_an_empty_mjpeg_frame_is_skipped(dev, monkeypatch):
    def retrieve(capture):
        return True, cv2.imdecode(capture.picture, cv2.IMREAD_COLOR)

    monkeypatch.setattr(Capture, "retrieve", retrieve)
    node = dev.plug(0)
    node.pictures.put(np.zeros((1, 0), np.uint8))
    node.pictures.put(cv2.imencode(".jpg", np.zeros((48, 64, 3), np.uint8))[1])
    async with camera("0", lambda: 0.0) as door:
        await until(door.latest)
        assert door.latest().image.shape == (48, 64, 3)
        node.pictures.put(None)


async def test_a_camera_whose_pictures_never_decode_is_a_fault(dev, monkeypatch):
    monkeypatch.setattr(Capture, "retrieve", lambda _: (False, None))
    dev.plug(0).send(*range(5))
    with pytest.raises(Fault, match="only damaged pictures"):  # on opening, if the thread is quick
        async with camera("0", partial(next, itertools.count())) as door:
            await door.watch(lambda: None)
