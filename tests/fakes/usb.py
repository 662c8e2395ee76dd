"""A ReSpeaker behind PyUSB's backend interface, so that the real PyUSB runs above it."""

import array
import errno
import math
import os
import struct
from collections import namedtuple

import usb.backend
import usb.core

Transfer = namedtuple("Transfer", "request_type value index data")

RING = 0x1C
DOAANGLE, VOICEACTIVITY, SPEECHDETECTED, AGCGAIN = (21, 0), (19, 32), (19, 22), (19, 3)
RT60, AECPATHCHANGE, AECSILENCEMODE = (18, 26), (18, 25), (18, 31)


class Descriptor:
    idVendor, idProduct = 0x2886, 0x0018

    def __getattr__(self, name):
        return 0


class FakeReSpeaker(usb.backend.IBackend):
    """Set `parameters[block, offset]` to a number, or to the very bytes of the answer.

    Set `error` to an errno, and every transfer fails with it.
    """

    def __init__(self):
        self.error = None
        self.open_handles = 0
        self.transfers = []
        self.replug()

    def unplug(self):
        self.plugged_in, self.error = False, errno.ENODEV

    def replug(self):
        """Like the real one, it has forgotten all that was written."""
        self.plugged_in, self.error = True, None
        self.ring = []  # every LED command and its data
        self.parameters = {
            DOAANGLE: 0,
            VOICEACTIVITY: 0,
            SPEECHDETECTED: 0,
            AGCGAIN: 1.0,
            RT60: 0.45,
            AECPATHCHANGE: 0,
            AECSILENCEMODE: 1,
        }

    def enumerate_devices(self):
        return [self] if self.plugged_in else []

    def get_device_descriptor(self, device):
        return Descriptor()

    def open_device(self, device):
        if self.error == errno.EACCES:
            self._fail()
        self.open_handles += 1
        return self

    def close_device(self, handle):
        self.open_handles -= 1

    def ctrl_transfer(self, handle, request_type, request, value, index, data, timeout):
        assert request == 0 and request_type in (0x40, 0xC0)
        assert 0 < timeout <= 1000
        if self.error:
            self._fail()
        if request_type == 0xC0:
            assert len(data) == 8
            data[:] = array.array("B", self._answer(value, index))
        elif index == RING:
            self.ring.append((value, list(data)))
        else:
            offset, raw, is_int = struct.unpack("<i4si", data)
            (self.parameters[index, offset],) = struct.unpack("<i" if is_int else "<f", raw)
        self.transfers.append(Transfer(request_type, value, index, bytes(data)))
        return len(data)

    def _answer(self, value, block):
        held = self.parameters[block, value & 0x3F]
        if isinstance(held, bytes):
            return held
        assert value & 0xC0 == (0xC0 if isinstance(held, int) else 0x80), "read as the wrong type"
        if isinstance(held, int):
            return struct.pack("<i4s", held, b"junk")
        fraction, exponent = math.frexp(held)
        return struct.pack("<ii", round(fraction * 2**30), exponent - 30)

    def _fail(self):
        kind = usb.core.USBTimeoutError if self.error == errno.ETIMEDOUT else usb.core.USBError
        raise kind(os.strerror(self.error), errno=self.error)
