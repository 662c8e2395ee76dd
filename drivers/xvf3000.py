"""The USB control protocol of the XMOS XVF3000 in the ReSpeaker USB 4-Mic Array v2.0.

These are vendor requests on endpoint 0. No interface is claimed, so they work while ALSA records.
"""

from __future__ import annotations

import errno
import math
import struct
from enum import Enum, IntEnum
from typing import Any

import usb.core
import usb.util

VENDOR, PRODUCT = 0x2886, 0x0018
TIMEOUT_MS = 250

_IN, _OUT = 0xC0, 0x40
_READ_INT, _READ_FLOAT = 0xC0, 0x80
_RING = 0x1C
_ANSWER = struct.Struct("<ii")


class Parameter(Enum):
    """Under the vendor's names: the block, the offset within it, and the type."""

    AECPATHCHANGE = (18, 25, int)
    RT60 = (18, 26, float)
    HPFONOFF = (18, 27, int)
    AECSILENCEMODE = (18, 31, int)
    AGCONOFF = (19, 0, int)
    AGCMAXGAIN = (19, 1, float)
    AGCDESIREDLEVEL = (19, 2, float)
    AGCGAIN = (19, 3, float)
    SPEECHDETECTED = (19, 22, int)
    VOICEACTIVITY = (19, 32, int)
    STATNOISEONOFF_SR = (19, 33, int)
    NONSTATNOISEONOFF_SR = (19, 34, int)
    GAMMAVAD_SR = (19, 39, float)
    DOAANGLE = (21, 0, int)


class Ring(IntEnum):
    """LED commands. The vendor's library and wiki disagree on 3 and 4; this follows the library."""

    TRACE = 0
    COLOUR = 1
    LISTEN = 2
    SPEAK = 3
    THINK = 4
    BRIGHTNESS = 0x20


class Xvf3000:
    """Every transfer can raise `usb.core.USBError`."""

    def __init__(self, device: usb.core.Device) -> None:
        self._device = device

    @classmethod
    def find(cls, backend: Any) -> Xvf3000 | None:
        device = usb.core.find(idVendor=VENDOR, idProduct=PRODUCT, backend=backend)
        return None if device is None else cls(device)

    def read(self, parameter: Parameter) -> float:
        block, offset, kind = parameter.value
        request = (_READ_INT if kind is int else _READ_FLOAT) + offset
        answer = self._device.ctrl_transfer(_IN, 0, request, block, _ANSWER.size, TIMEOUT_MS)
        try:
            value, exponent = _ANSWER.unpack(answer)
            return value if kind is int else math.ldexp(value, exponent)  # though floats are written as IEEE
        except (struct.error, OverflowError):
            raise usb.core.USBError("Garbled answer", errno=errno.EPROTO) from None

    def write(self, parameter: Parameter, value: float) -> None:
        block, offset, kind = parameter.value
        data = struct.pack("<iii" if kind is int else "<ifi", offset, kind(value), kind is int)
        self._device.ctrl_transfer(_OUT, 0, 0, block, data, TIMEOUT_MS)

    def light(self, command: Ring, data: tuple[int, ...]) -> None:
        self._device.ctrl_transfer(_OUT, 0, command, _RING, bytes(data), TIMEOUT_MS)

    def close(self) -> None:
        usb.util.dispose_resources(self._device)
