"""The direction of sound from a device that writes one JSON object a line to a serial port."""

from __future__ import annotations

import errno
import json
import math
import time
from collections.abc import Callable

import serial

from config.faults import Fault

from .direction import Reading
from .threaded import ThreadedDevice

BAUD = 115_200
READ_SECONDS = 0.2
STALE_SECONDS = 2.0
MAX_LINE_BYTES = 512
ANGLE_KEYS = ("doa_angle", "angle", "direction")


def parse_angle(line: bytes) -> float | None:
    """Degrees under the first key present, or None. The first line after opening is often only half there."""
    if len(line) > MAX_LINE_BYTES:
        return None
    try:
        message = json.loads(line, parse_int=float)
    except ValueError:
        return None
    if not isinstance(message, dict):
        return None
    angle = next((message[key] for key in ANGLE_KEYS if key in message), None)
    # Twice, since a hair below zero rounds up to 360.
    return angle % 360 % 360 if isinstance(angle, float) and math.isfinite(angle) else None


class SerialDirection(ThreadedDevice):
    """A silent port is healthy, since a device may report only while it hears something."""

    def __init__(self, port: str, now: Callable[[], float] = time.monotonic) -> None:
        self.description = f"serial port {port}"
        self._path = port
        self._now = now
        self._heard: tuple[Reading, float] | None = None
        self._unfinished = b""

    @property
    def reading(self) -> Reading | None:
        heard = self._heard
        return heard[0] if heard and self._now() - heard[1] <= STALE_SECONDS else None

    def _open(self) -> None:
        try:
            self._port = serial.Serial(self._path, BAUD, timeout=READ_SECONDS)
        except OSError as error:
            if error.errno == errno.EACCES:
                raise Fault(
                    f"This user may not open {self._path}", "join the dialout group and sign in again"
                ) from None
            raise Fault(
                f"There is no serial port at {self._path}",
                "plug the device in, or correct audio.doa_serial_device",
            ) from None

    def _step(self) -> None:
        try:
            received = self._port.read(self._port.in_waiting or 1)
        except OSError:
            raise Fault(f"The serial port {self._path} went away", "plug the device in again") from None
        *lines, rest = (self._unfinished + received).split(b"\n")
        self._unfinished = rest[: MAX_LINE_BYTES + 1]  # just enough to know that it was too long
        for line in lines:
            if (angle := parse_angle(line)) is not None:
                self._heard = Reading(angle), self._now()

    def _close(self) -> None:
        self._heard = None
        self._port.close()
