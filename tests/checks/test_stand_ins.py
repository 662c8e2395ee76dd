"""Each hardware test passes on a sound stand-in, and fails on a broken one."""

import asyncio
import contextlib
import errno
import importlib.util
import itertools
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest

import hwtests.test_camera as camera
import hwtests.test_dsp as dsp
import hwtests.test_echo as echo
import hwtests.test_leds as leds
import hwtests.test_load as load
import hwtests.test_loudspeaker as loudspeaker
import hwtests.test_microphone as microphone
import hwtests.test_tensorrt as tensorrt
import hwtests.test_unplug as unplug
from config.faults import Fault
from config.preferences import Preferences
from controller.audit import gpu
from controller.devices import Devices
from drivers.camera import Frame
from drivers.ear import Ear
from drivers.loudspeaker import Loudspeaker
from drivers.sound import MICROPHONE_RATE, SPEAKER_RATE, resample
from hwtests import sound
from tests.eyes.test_models import pose_checkpoint  # noqa: F401

Skipped = pytest.skip.Exception


def hiss(level, channels=1, seconds=2):
    return np.random.default_rng(0).normal(0, level, (seconds * MICROPHONE_RATE, channels)).astype(np.float32)


def test_microphones(rig_with):
    rig, six = rig_with(), hiss(0.002, 6)
    for check in (microphone.test_level, microphone.test_noise, microphone.test_six_channels):
        check(rig, sound.Recording(six, from_array=True))
    assert rig.reporter.measured == "Raw microphones at -54, -54, -54, -54 dBFS"
    for check, channels, cause in [
        (microphone.test_level, 0 * six, "pure silence"),
        (microphone.test_level, (1000 * six).clip(-1, 1), "clipping"),
        (microphone.test_noise, 50 * six, "noise is at -20 dBFS"),
        (microphone.test_six_channels, np.tile(six[:, :1], 6), "six separate"),
        (microphone.test_six_channels, six * (1, 0, 0, 0, 0, 0), "six separate"),
        (microphone.test_six_channels, six * (1, 1, 1, 0, 1, 1), "microphone 3"),
    ]:
        with pytest.raises(Fault, match=cause):
            check(rig, sound.Recording(channels, from_array=True))


def test_a_loudspeaker_that_takes_nothing(rig_with, monkeypatch):
    monkeypatch.setattr(sound, "SPARE_SECONDS", 0)
    for call in ("_open", "_step", "_close"):
        monkeypatch.setattr(Loudspeaker, call, lambda _: time.sleep(0.01))
    with pytest.raises(Fault, match="takes no sound"):
        loudspeaker.test_plays(rig_with(audio={"output": "stuck"}))


@pytest.mark.parametrize(
    ("delay", "gain", "cause"), [(0.12, 0.02, ""), (0.8, 0.5, "800 ms"), (0.1, 0, "not hear")]
)
def test_the_delay(rig_with, delay, gain, cause):
    rig, heard, played = rig_with(), hiss(0.002)[:, 0], resample(echo.sweep(), SPEAKER_RATE, MICROPHONE_RATE)
    heard[round(delay * MICROPHONE_RATE) :][: len(played)] += gain * played
    with pytest.raises(Fault, match=cause) if cause else contextlib.nullcontext():
        echo.test_delay(rig, echo.arrival_of(echo.sweep(), heard))
        assert rig.reporter.measured == "120 ms"


@pytest.mark.parametrize(
    ("leaks", "passes"),
    [([1, 1], False), ([0, 1, 1], False), ([1, 0, 1], False), ([1, 0, 0], True), ([0, 0], True)],
)
def test_an_echo_must_be_cancelled_in_two_tries_of_three(rig_with, monkeypatch, leaks, passes):
    async def with_a_fitful_canceller(audio):
        leaked = 0.1 * next(tries) * resample(echo.babble(), SPEAKER_RATE, MICROPHONE_RATE)
        return Ear(audio.input_gain).hear(leaked + hiss(0.0007, seconds=echo.VOICE_SECONDS)[:, 0])

    tries = iter(leaks)
    monkeypatch.setattr(echo, "_heard_while_speaking", with_a_fitful_canceller)
    with contextlib.nullcontext() if passes else pytest.raises(Fault, match="would interrupt itself"):
        echo.test_suppression(rig_with(), echo.Arrival(0.1, 0.9))


def test_the_dsp(rig_with, array):
    class Stuck(dict):
        def __setitem__(self, key, value):
            super().__setitem__(key, 2 if key == (18, 27) else value)

    dsp.test_write_and_read_back(rig_with())
    assert (array.parameters[19, 1], array.parameters[19, 0], array.open_handles) == (100, 1, 0)
    array.parameters = Stuck()
    with pytest.raises(Fault, match="does not keep HPFONOFF;"):
        dsp.test_write_and_read_back(rig_with())
    array.error = errno.EACCES
    with pytest.raises(Fault, match="udev"):
        dsp.test_write_and_read_back(rig_with())


def test_absent_hardware_is_a_skip_unless_the_profile_requires_it(rig_with, array):
    array.unplug()
    with pytest.raises(Skipped, match="No ReSpeaker"):
        dsp.test_write_and_read_back(rig_with())
    with pytest.raises(Fault, match="No ReSpeaker"):
        dsp.test_write_and_read_back(rig_with(hardware={"required": ["respeaker"]}))


@pytest.mark.parametrize("diodes", [(1, 1, 1), (1, 0, 1)])
def test_the_ring(rig_with, array, diodes):
    def looks(question):
        command, data = array.ring[-1]
        lit = [name for name, level, works in zip(leds.COLOURS, data, diodes, strict=False) if level * works]
        return command == 1 and len(lit) == 1 and lit[0] in question

    rig = rig_with()
    rig.reporter.confirms = looks
    with contextlib.nullcontext() if all(diodes) else pytest.raises(Fault, match="not show green"):
        leds.test_colours(rig)
    assert array.ring[-1] == (1, [0, 0, 0, 0])


def test_a_mute_stops_what_listens_and_keeps_it_from_starting(rig_with, tmp_path):
    happened = []

    async def listen():
        try:
            happened.append("opened")
            Preferences(muted=True).save(tmp_path)
            await asyncio.Future()
        finally:
            happened.append("closed")

    for _ in range(2):
        with pytest.raises(Skipped, match="muted"):
            rig_with().unless_muted(listen())
    assert happened == ["opened", "closed"]


def video(path, fps, pictures):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), fps, (64, 48))
    for picture in pictures:
        writer.write(picture)
    writer.release()
    return {"id": path.stem, "source": str(path)}


def test_cameras(rig_with, tmp_path, monkeypatch):
    monkeypatch.setattr(camera, "WARM_UP_SECONDS", 0)
    monkeypatch.setattr(camera, "SECONDS", 1.2)
    noise = np.random.default_rng(0).integers(0, 255, (50, 48, 64, 3), np.uint8)
    rig = rig_with(
        cameras=[
            video(tmp_path / "good.avi", 25, noise),
            video(tmp_path / "slow.avi", 1, noise),
            video(tmp_path / "black.avi", 25, noise // 100),
            video(tmp_path / "frozen.avi", 25, [noise[0]] * 50),
        ]
    )
    films = asyncio.run(camera.film(rig.settings.cameras))
    camera.test_picture(rig, films["good"])
    for check, film, cause in [
        (camera.test_rate, films["slow"], "frames a second"),
        (camera.test_freshness, replace(films["good"], ended=films["good"].ended + 2), "ms old"),
        (camera.test_picture, films["black"], "black"),
        (camera.test_picture, films["frozen"], "frozen"),
    ]:
        with pytest.raises(Fault, match=cause):
            check(rig, film)
    with pytest.raises(Fault, match="Camera slow falls to"):
        camera.test_all_at_once(rig, {"slow": 25})


class Part:
    """A camera or a detector that can be unplugged."""

    description, plugged_in = "stand-in", True

    async def watch(self, fresh):
        while self.plugged_in:
            fresh()
            await asyncio.sleep(0.01)
        raise Fault("It was unplugged", "plug it in")

    def latest(self):
        return Frame(np.zeros((8, 8, 3), np.uint8), time.monotonic())

    async def detect(self, image):
        await asyncio.sleep(0.002)
        return []


def devices_of(rig, **parts):
    named = {name.replace("_", " "): partial(contextlib.nullcontext, part) for name, part in parts.items()}
    return Devices(rig.settings, named, named)


DOOR = [{"id": "door", "source": "stand-in"}]


@pytest.mark.parametrize(
    ("steps", "cause"), [(2, ""), (1, "Not back: camera door"), (0, "No device was seen")]
)
async def test_unplugging(rig_with, monkeypatch, steps, cause):
    monkeypatch.setattr(unplug, "PATIENCE_SECONDS", 0.3 if steps == 0 else 1 if cause else 30)
    rig, door = rig_with(cameras=DOOR), Part()
    acts = {
        "Unplug": partial(setattr, door, "plugged_in", False),
        "again": partial(setattr, door, "plugged_in", True),
    }
    rig.reporter.does = dict(itertools.islice(acts.items(), steps))
    with pytest.raises(Fault, match=cause) if cause else contextlib.nullcontext():
        await unplug.unplug_and_recover(rig, devices_of(rig, camera_door=door))
        assert rig.reporter.measured == "Lost and found again: camera door"


async def test_load(rig_with, monkeypatch, tmp_path):
    for zone, reading in enumerate(["48500\n", "96000\n", ""]):
        (folder := tmp_path / f"sys/class/thermal/thermal_zone{zone}").mkdir(parents=True)
        (folder / "temp").write_text(reading)
    monkeypatch.setattr(load.gauges, "ROOT", tmp_path)
    monkeypatch.setattr(load, "SAMPLE_SECONDS", 0.05)
    rig, door = rig_with(cameras=DOOR), Part()
    samples = await load.sustain(devices_of(rig, detector=Part(), camera_door=door), 0.2)
    assert samples[0].frames_a_second > 0 and samples[0].used_mb > 10 and samples[0].free_mb > 0
    steady = [load.Sample(20, 60, 900, 2000)] * 6
    for check, run, cause in [
        (load.test_temperature, samples, "96 °C"),
        (load.test_pace, steady + [load.Sample(8, 60, 900, 2000)] * 3, "8.0 at last"),
        (load.test_memory, [*steady, load.Sample(20, 60, 100, 2000)], "Only 100 MB"),
        (load.test_memory, [*steady, load.Sample(20, 60, 900, 2500)], "grew by 500"),
    ]:
        check(rig, steady)
        with pytest.raises(Fault, match=cause):
            check(rig, run)
    asyncio.get_running_loop().call_later(0.1, setattr, door, "plugged_in", False)
    with pytest.raises(Fault, match="unplugged"):
        await load.sustain(devices_of(rig, detector=Part(), camera_door=door), 60)


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs Torch")
def test_an_engine_that_disagrees(rig_with, monkeypatch, pose_checkpoint):  # noqa: F811
    """With no GPU, the checkpoint stands in for a good engine, and an untrained network for a bad one."""

    class WithoutGpu(tensorrt.Worker):
        async def call(self, method, *arguments):
            if method == "compare":
                return await super().call(method, *arguments)
            return next(engines) if method == "engine" else "no GPU"

    engines = iter([pose_checkpoint, Path("yolo11n-pose.yaml")])
    monkeypatch.setattr(tensorrt, "Worker", WithoutGpu)
    monkeypatch.setattr(gpu, "is_present", lambda: True)
    monkeypatch.setattr(gpu, "engine", lambda *_: gpu.Check("tensorrt", "pass", ""))
    named = dict.fromkeys(("detector_model", "pose_model"), str(pose_checkpoint))
    with pytest.raises(Fault, match="finds other things"):
        tensorrt.test_agrees_with_torch(rig_with(vision=named))
    assert next(engines, None) is None  # the first agreed
