"""Devices that fail and return, behind the real recovery machines."""

import asyncio
import contextlib
import errno
import logging
import threading
from functools import partial

import alsaaudio
import numpy as np
import pytest

from config.faults import Fault
from drivers.camera import Frame
from drivers.respeaker import ReSpeaker
from drivers.xvf3000 import Ring
from models.roles import Detection
from tests.fakes.usb import DOAANGLE, FakeReSpeaker
from tests.voice.home import Home, Scripted
from tests.waiting import until


class Cards:
    """Stands in for ALSA. A capture blocks while `flowing` is clear."""

    def __init__(self, monkeypatch, cards):
        self.cards, self.opened = cards, []
        self.flowing = threading.Event()
        self.flowing.set()
        monkeypatch.setattr(alsaaudio, "cards", lambda: list(self.cards.values()))
        monkeypatch.setattr(alsaaudio, "card_indexes", lambda: list(self.cards))
        monkeypatch.setattr(alsaaudio, "PCM", partial(Capture, self))


class Capture:
    def __init__(self, alsa, direction, device, rate, channels, **_):
        self.alsa, self.device, self.rate, self.channels = alsa, device, rate, channels
        self.closed = threading.Event()
        self._check()
        alsa.opened.append(self)

    def _check(self):
        if self.device != "default" and not any(
            f"CARD={name}," in self.device for name in self.alsa.cards.values()
        ):
            raise alsaaudio.ALSAAudioError(f"No such device [{self.device}]")

    def info(self):
        sizes = {"period_size": 160, "buffer_size": 8000}
        return {"rate": self.rate, "channels": self.channels, "format": alsaaudio.PCM_FORMAT_S16_LE, **sizes}

    def read(self):
        self.closed.wait(0.002)
        self.alsa.flowing.wait()
        self._check()
        frames = np.random.default_rng(0).integers(-20_000, 20_000, (160, self.channels), "<i2")
        frames[:, 0] = 0
        return 160, frames.tobytes()

    def close(self):
        self.closed.set()


@contextlib.asynccontextmanager
async def with_sound_card(tmp_path, **audio):
    home = Home(tmp_path, real=["microphone"], audio=audio)
    async with home.running(with_line=False):
        yield home


async def test_a_microphone_that_stops_with_no_error_is_noticed_within_two_seconds(tmp_path, monkeypatch):
    alsa = Cards(monkeypatch, {})
    async with with_sound_card(tmp_path) as home:
        await home.becomes("microphone", "healthy")
        alsa.flowing.clear()
        await home.wait_until(lambda: home.component("microphone").fault, seconds=2 + 0.3)
        await home.becomes("microphone", "backoff")
        alsa.flowing.set()
        await home.becomes("microphone", "healthy")
        assert len(alsa.opened) == 2 and home.component("microphone").fault is None


@pytest.mark.parametrize("setting", ["auto", "plughw:3,0"])
async def test_after_a_replug_the_array_is_found_by_name_and_nothing_stands_in(
    tmp_path, monkeypatch, setting
):
    alsa = Cards(monkeypatch, {0: "Laptop", 3: "ArrayUAC10"})
    async with with_sound_card(tmp_path, input=setting) as home:
        await home.becomes("microphone", "healthy")
        alsa.cards = {0: "Laptop", 3: "Webcam"}
        for _ in range(2):
            await home.becomes("microphone", "backoff")
            await home.becomes("microphone", "starting")
        alsa.cards = {0: "Laptop", 3: "Webcam", 7: "ArrayUAC10"}
        await home.becomes("microphone", "healthy")
        assert {(pcm.device, pcm.channels) for pcm in alsa.opened} == {("plughw:CARD=ArrayUAC10,DEV=0", 6)}
        assert max(level for level, _ in home.controller.hearing.levels) == 0  # channel 0 alone


async def test_mute_closes_the_microphone_and_a_restart_never_opens_it(tmp_path, monkeypatch):
    alsa = Cards(monkeypatch, {})
    async with with_sound_card(tmp_path) as home:
        await home.becomes("microphone", "healthy")
        await home.commands.set_muted(True)
        await home.becomes("microphone", "disabled")
        await until(alsa.opened[0].closed.is_set)
    async with with_sound_card(tmp_path) as home:
        assert home.floor == "muted" and len(alsa.opened) == 1


async def test_the_ring_follows_the_floor_and_a_lost_control_link_stops_no_answer(tmp_path):
    usb = FakeReSpeaker()
    usb.parameters[DOAANGLE] = 135
    fresh_parameters = set(usb.parameters)
    async with Home(tmp_path, {"respeaker": partial(ReSpeaker, 8, usb)}).running() as home:
        written = set(usb.parameters) - fresh_parameters

        async def shows(command):
            await until(lambda: home.controller.tick() or (usb.ring and usb.ring[-1][0] == command))

        await home.say("Hello?", None)
        await shows(Ring.LISTEN)
        await home.wait_until(lambda: home.sounding)
        await shows(Ring.SPEAK)
        await home.hear_out()
        assert home.turns[-1].direction_degrees == 135 and "135 degrees" in home.chat.prompt

        usb.error = errno.ETIMEDOUT
        await home.becomes("respeaker", "backoff")
        usb.unplug()
        turn = await home.talk("Still there?")
        assert (turn.outcome, turn.direction_degrees) == ("answered", None)

        usb.replug()
        await home.commands.set_muted(True)
        await home.becomes("respeaker", "healthy")
        await shows(Ring.COLOUR)
        assert len(written) == 7 and written <= set(usb.parameters)


async def test_a_device_that_is_dead_for_a_day_is_two_log_lines(tmp_path, caplog):
    plugged_in = False

    def open_it():
        if not plugged_in:
            raise Fault("It is unplugged", "plug it in")
        return contextlib.nullcontext(Scripted(None))

    caplog.set_level(logging.INFO, "controller")
    async with Home(tmp_path, {"sounds": open_it}).running(with_line=False) as home:
        for _ in range(24 * 60):
            home.clock.seconds += 60
            await home.wait(0.04)
        plugged_in = True
        await home.wait_until(lambda: home.component("sounds").state == "healthy")
    assert caplog.messages == ["sounds: It is unplugged; plug it in.", "sounds: working again."]


class Camera(Scripted):
    flowing = True

    async def watch(self, fresh):
        self.fresh = fresh
        fresh()
        await asyncio.Future()

    def latest(self):
        if self.flowing:
            self.fresh()
            self.frame = Frame(np.zeros((48, 64, 3), np.uint8), self.home.clock.now())
        return self.frame


class SeesAPerson(Scripted):
    async def detect(self, image):
        return [Detection("person", 0.99, (0.2, 0.1, 0.6, 0.9))]


async def test_a_frozen_camera_is_noticed_and_its_view_dropped_while_the_other_goes_on(tmp_path):
    door, desk = Camera(None), Camera(None)
    parts = {"camera door": door, "camera desk": desk, "detector": SeesAPerson(None)}
    listed = [{"id": "door", "source": "a"}, {"id": "desk", "source": "b"}]
    stand_ins = {name: partial(contextlib.nullcontext, part) for name, part in parts.items()}
    door.home = desk.home = home = Home(tmp_path, stand_ins, cameras=listed)
    async with home.running():
        await home.talk("Who is here?")
        assert "camera door: 1 person" in home.chat.prompt and "camera desk: 1 person" in home.chat.prompt
        assert home.controller.snapshot.focused_camera == "door"

        door.flowing = False
        await home.wait_until(lambda: home.component("camera door").fault, seconds=3)
        assert [view.camera for view in home.controller.snapshot.views] == ["desk"]
        assert home.controller.snapshot.focused_camera == "desk"
