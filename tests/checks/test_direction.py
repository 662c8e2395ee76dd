"""The guided calibration, with a scripted person who walks, and an array that may mislead."""

import contextlib
import itertools
import math

import numpy as np
import pytest

import hwtests.test_direction as direction
from config.faults import Fault
from drivers.direction import Reading
from tests.checks.test_stand_ins import Part, devices_of
from tests.eyes.room import person


class Walker(Part):
    """The camera, the array and the detector in one, so that all three mean the same step."""

    def __init__(self, hears):
        self._hears, self._random = hears, np.random.default_rng(0)
        self._angles = itertools.cycle(np.linspace(-20, 20, 30))

    @property
    def reading(self):
        self._angle = next(self._angles)
        reflected = 180 * (self._random.random() < 0.15)
        return Reading((self._hears(self._angle) + self._random.normal(0, 3) + reflected) % 360, voice=True)

    async def detect(self, image):
        across = 0.5 - math.tan(math.radians(self._angle)) / (2 * math.tan(math.radians(30)))
        return [person(across - 0.125)]


@pytest.mark.parametrize(
    ("hears", "yaw", "cause"),
    [
        (lambda angle: 355 + angle, 0, ""),
        (lambda angle: 90 + angle, None, ""),
        (lambda angle: 90 + angle, 180, r"degrees out; give camera door `yaw_degrees: (8[7-9]|9[0-3])`"),
        (lambda angle: 90 - angle, 90, "microphone_clockwise: true"),
        (lambda angle: 90, 90, "does not follow"),
        (lambda angle: 997 * angle**2, 90, "scattered|does not follow"),
    ],
)
async def test_the_calibration(rig_with, monkeypatch, hears, yaw, cause):
    monkeypatch.setattr(direction, "POLL_SECONDS", 0)
    rig, walker = rig_with(cameras=[{"id": "door", "source": "stand-in", "yaw_degrees": yaw}]), Walker(hears)
    devices = devices_of(rig, respeaker=walker, detector=walker, camera_door=walker)
    sightings = await direction.follow(rig, "door", "respeaker", devices)
    with pytest.raises(Fault, match=cause) if cause else contextlib.nullcontext():
        direction.judge(rig, rig.settings.cameras[0], direction.fit(sightings))
        assert "yaw_degrees" in rig.reporter.measured
