from __future__ import annotations

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pytest

from behaviors.world.calibration import DEVICE, Calibration
from config.faults import Fault
from config.settings import CameraSettings
from controller.devices import Devices
from controller.wiring import camera_component

from .rig import Rig

PATIENCE_SECONDS = 60
POLL_SECONDS = 0.1
LEAST_SIGHTINGS = 20
LEAST_SWEEP_DEGREES = 25
CLOSE_DEGREES = 15
LEAST_SHARE_CLOSE = 0.6  # reflections turn some readings right round
LEAST_FOLLOWING = 0.3  # how far the voice must seem to move, for each degree that the person does


@dataclass(frozen=True)
class Sighting:
    seen_degrees: float  # to the left of the picture's middle
    heard_degrees: float


@dataclass(frozen=True)
class Fit:
    yaw_degrees: float
    clockwise: bool


def _wrapped(degrees: np.ndarray | float) -> np.ndarray:
    return (np.asarray(degrees) + 180) % 360 - 180


def fit(sightings: Sequence[Sighting]) -> Fit:
    """The voice's direction is the camera's yaw, plus or minus the person's angle in the picture."""
    seen, heard = np.array([(each.seen_degrees, each.heard_degrees) for each in sightings]).T
    apart = _wrapped(heard[:, None] - heard)
    apart = apart[np.argmin(np.abs(apart).sum(axis=1))]  # from the most central reading
    moved = seen[:, None] - seen
    far = moved > LEAST_SWEEP_DEGREES / 2
    slope = float(np.median((apart - apart[:, None])[far] / moved[far]))
    if abs(slope) < LEAST_FOLLOWING:
        raise Fault(
            "The direction of sound does not follow you", "silence other sounds, and replug the array"
        )
    yaws = heard - np.sign(slope) * seen
    errors = _wrapped(yaws - yaws[:, None])
    best = int(np.argmin(np.abs(errors).sum(axis=1)))
    if np.mean(np.abs(errors[best]) <= CLOSE_DEGREES) < LEAST_SHARE_CLOSE:
        raise Fault(
            "The direction of sound is too scattered", "move the array away from walls, and stand nearer"
        )
    return Fit(float(yaws[best] % 360), clockwise=slope < 0)


async def follow(rig: Rig, camera: str, source: str, devices: Devices) -> list[Sighting]:
    calibration = Calibration.of(rig.settings, [camera])
    parts, sightings = devices.components, list[Sighting]()
    async with devices.opened():
        rig.reporter.tell(
            f"Alone in front of camera {camera}, 2 m away, keep talking and step slowly sideways."
        )
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (
            len(sightings) < LEAST_SIGHTINGS
            or np.ptp([s.seen_degrees for s in sightings]) < LEAST_SWEEP_DEGREES
        ):
            if time.monotonic() > deadline:
                raise Fault(
                    "It did not see one person talk and cross the picture", "add light, and step further"
                )
            await asyncio.sleep(POLL_SECONDS)
            async with parts[camera_component(camera)].use() as eye, parts[source].use() as ear:
                frame, reading = eye.latest(), ear.reading
            if not (frame and reading) or reading.voice is False:
                continue
            async with parts["detector"].use() as detector:
                people = [
                    found.box for found in await detector.detect(frame.image) if found.label == "person"
                ]
            if len(people) == 1:
                bearing = calibration.bearing(camera, (people[0][0] + people[0][2]) / 2)
                sightings.append(
                    Sighting(calibration.convert(bearing, DEVICE, camera), reading.direction_degrees)
                )
    return sightings


def judge(rig: Rig, camera: CameraSettings, found: Fit) -> None:
    to_set = f"give camera {camera.id} `yaw_degrees: {found.yaw_degrees:.0f}`"
    if found.clockwise != rig.settings.world.microphone_clockwise:
        cause = (
            f"Directions rise {'clockwise' if found.clockwise else 'counter-clockwise'}, unlike the settings"
        )
        raise Fault(cause, f"set `world.microphone_clockwise: {str(found.clockwise).lower()}`, and {to_set}")
    if camera.yaw_degrees is None:
        rig.reporter.note(f"The direction follows you; in the settings, {to_set}")
    elif (error := abs(_wrapped(found.yaw_degrees - camera.yaw_degrees))) > CLOSE_DEGREES:
        raise Fault(f"Its yaw_degrees is {error:.0f} degrees out", to_set)
    else:
        rig.reporter.note(f"Its yaw_degrees is within {error:.0f} degrees")


def test_calibration(rig: Rig, camera: CameraSettings) -> None:
    if (mode := rig.settings.audio.doa_mode) == "disabled":
        pytest.skip("audio.doa_mode is disabled")
    if mode == "respeaker_usb":
        rig.borrow_array()
    rig.borrower.borrow("detector")
    source = "respeaker" if mode == "respeaker_usb" else "serial direction"
    devices = Devices(rig.settings, [source, "detector", camera_component(camera.id)])
    judge(rig, camera, fit(rig.unless_muted(follow(rig, camera.id, source, devices))))
