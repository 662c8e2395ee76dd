"""Directions, between the cameras, the microphone and the device. `axes` says which way they rise."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from config.settings import Settings

# No camera's id has a space in it.
DEVICE, MICROPHONE = "the device", "the microphone"


@dataclass(frozen=True)
class Mounting:
    """An edge of the graph: a direction in one frame is `offset + sense * direction` in its parent's."""

    parent: str
    offset: float
    sense: int = 1


@dataclass(frozen=True)
class Calibration:
    mountings: Mapping[str, Mounting]  # every path ends at the device
    field_of_view_degrees: float

    @classmethod
    def of(cls, settings: Settings, cameras: Iterable[str]) -> Calibration:
        """The cameras share one centre. Those that were not measured against the microphone form a fan."""
        world, fan = settings.world, sorted(cameras, key=_device_number)
        sense = -1 if world.microphone_clockwise else 1
        mountings = {MICROPHONE: Mounting(DEVICE, -sense * world.microphone_front_degrees, sense)}
        for place, name in enumerate(fan):
            mountings[name] = Mounting(DEVICE, (place - (len(fan) - 1) / 2) * world.camera_spacing_degrees)
        for camera in settings.cameras:
            if camera.yaw_degrees is not None:
                mountings[camera.id] = Mounting(MICROPHONE, camera.yaw_degrees, sense)
        return cls(mountings, world.field_of_view_degrees)

    def convert(self, degrees: float, source: str, target: str) -> float:
        """From -180 to 180. A camera's own frame has 0 in the middle of its picture."""
        for edge in self._path(source):
            degrees = edge.offset + edge.sense * degrees
        for edge in reversed(self._path(target)):
            degrees = edge.sense * (degrees - edge.offset)
        return _wrapped(degrees)

    def yaw(self, camera: str) -> float:
        return self.convert(0, camera, DEVICE)

    def bearing(self, camera: str, across: float) -> float:
        """Of what is that share of the way from the picture's left edge to its right."""
        return self.convert(math.degrees(math.atan((0.5 - across) * self._width)), camera, DEVICE)

    def across(self, camera: str, bearing: float) -> float | None:
        """The reverse of `bearing`, or None for what the camera cannot see."""
        angle = self.convert(bearing, DEVICE, camera)
        if abs(angle) > self.field_of_view_degrees / 2:
            return None
        return 0.5 - math.tan(math.radians(angle)) / self._width

    def from_sound(self, camera: str, across: float, direction: float) -> float | None:
        """Degrees between a place in the picture and a sound, if the camera was measured against those."""
        if self.mountings[camera].parent != MICROPHONE:
            return None
        return abs(_wrapped(self.bearing(camera, across) - self.convert(direction, MICROPHONE, DEVICE)))

    @property
    def _width(self) -> float:
        return 2 * math.tan(math.radians(self.field_of_view_degrees / 2))

    def _path(self, frame: str) -> list[Mounting]:
        return [] if frame == DEVICE else [self.mountings[frame], *self._path(self.mountings[frame].parent)]


def _wrapped(degrees: float) -> float:
    return (degrees + 180) % 360 - 180


def _device_number(camera: str) -> float:
    """`video0` comes first, whenever it was plugged in. Other names keep their order."""
    return int(found[1]) if (found := re.search(r"video(\d+)$", camera)) else math.inf
