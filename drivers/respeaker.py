"""The ReSpeaker's control link: DSP settings, telemetry and the LED ring. Its audio goes through ALSA."""

from __future__ import annotations

import contextlib
import errno
import threading
from collections.abc import Iterator
from typing import Any, Literal

import usb.core

from config.faults import Fault

from .direction import Reading
from .threaded import ThreadedDevice
from .xvf3000 import Parameter, Ring, Xvf3000

Pattern = Literal["idle", "listening", "thinking", "speaking", "muted"]
_Command = tuple[Ring, tuple[int, ...]]

POLL_SECONDS = 0.1
POLLS_PER_ROOM_READING = 10

# The array forgets these whenever it loses power.
DSP_SETTINGS = {
    Parameter.AGCONOFF: 1,
    Parameter.AGCMAXGAIN: 100.0,
    Parameter.AGCDESIREDLEVEL: 0.02,
    Parameter.HPFONOFF: 2,
    Parameter.STATNOISEONOFF_SR: 1,
    Parameter.NONSTATNOISEONOFF_SR: 1,
    Parameter.GAMMAVAD_SR: 2.0,
}

_SLOW_TO_CHANGE = (Parameter.AGCGAIN, Parameter.RT60, Parameter.AECPATHCHANGE, Parameter.AECSILENCEMODE)
_PATTERNS: dict[Pattern, _Command] = {
    "idle": (Ring.TRACE, (0,)),
    "listening": (Ring.LISTEN, (0,)),
    "thinking": (Ring.THINK, (0,)),
    "speaking": (Ring.SPEAK, (0,)),
    "muted": (Ring.COLOUR, (255, 0, 0, 0)),
}
_OFF: _Command = (Ring.COLOUR, (0, 0, 0, 0))

_TROUBLES = {
    errno.EACCES: (
        "may not be controlled by this user",
        "add the udev rule in docs/jetson.md, join the plugdev group, and replug it",
    ),
    errno.ENODEV: ("was unplugged", "plug it in again"),
    errno.ETIMEDOUT: ("does not answer on its control link", "replug it if this goes on"),
}


def is_plugged_in(backend: Any = None) -> bool:
    try:
        return Xvf3000.find(backend) is not None
    except (usb.core.NoBackendError, usb.core.USBError):
        return False


@contextlib.contextmanager
def control_link() -> Iterator[Xvf3000]:
    """The chip itself, for checks. Opening it writes nothing."""
    with _usb_errors_as_faults(), contextlib.closing(_find(None)) as chip:
        yield chip


def _find(backend: Any) -> Xvf3000:
    if (chip := Xvf3000.find(backend)) is None:
        raise Fault("No ReSpeaker is plugged in", "connect it, or set audio.doa_mode to disabled")
    return chip


class ReSpeaker(ThreadedDevice):
    """`backend` is PyUSB's, by default the system's libusb. `reading` is None unless the link is up."""

    description = "ReSpeaker USB 4-Mic Array v2.0"

    def __init__(self, brightness: int, backend: Any = None) -> None:
        self.reading: Reading | None = None
        self._brightness = brightness
        self._backend = backend
        self._wanted = _PATTERNS["idle"]
        self._shown = _OFF
        self._pattern_changed = threading.Event()
        self._polls = 0

    def show(self, pattern: Pattern) -> None:
        """Returns at once, on any thread. Of several patterns in quick succession, the last is shown."""
        if self._wanted != _PATTERNS[pattern]:
            self._wanted = _PATTERNS[pattern]
            self._pattern_changed.set()

    def _open(self) -> None:
        with _usb_errors_as_faults(), contextlib.ExitStack() as unless_opened:
            chip = self._chip = _find(self._backend)
            unless_opened.callback(chip.close)
            for parameter, value in DSP_SETTINGS.items():
                chip.write(parameter, value)
            chip.light(Ring.BRIGHTNESS, (self._brightness,))
            self._exchange()
            unless_opened.pop_all()

    def _step(self) -> None:
        self._pattern_changed.wait(POLL_SECONDS)
        self._pattern_changed.clear()
        with _usb_errors_as_faults():
            self._exchange()

    def _close(self) -> None:
        self.reading = None
        with contextlib.suppress(usb.core.USBError):  # it may be gone already
            self._chip.light(*_OFF)
        self._chip.close()

    def _exchange(self) -> None:
        if (wanted := self._wanted) != self._shown:
            self._chip.light(*wanted)
            self._shown = wanted
        self.reading = self._poll()

    def _poll(self) -> Reading:
        read = self._chip.read
        if self._polls % POLLS_PER_ROOM_READING == 0:
            self._room = {parameter: read(parameter) for parameter in _SLOW_TO_CHANGE}
        self._polls += 1
        return Reading(
            direction_degrees=read(Parameter.DOAANGLE) % 360,
            voice=bool(read(Parameter.VOICEACTIVITY)),
            speech=bool(read(Parameter.SPEECHDETECTED)),
            agc_gain=self._room[Parameter.AGCGAIN],
            rt60_seconds=self._room[Parameter.RT60],
            echo_path_changed=bool(self._room[Parameter.AECPATHCHANGE]),
            playback_silent=bool(self._room[Parameter.AECSILENCEMODE]),
        )


@contextlib.contextmanager
def _usb_errors_as_faults() -> Iterator[None]:
    try:
        yield
    except usb.core.NoBackendError:
        raise Fault("The ReSpeaker's control link needs libusb", "install libusb-1.0-0") from None
    except usb.core.USBError as error:
        other = (f"failed on its control link ({error.strerror})", "replug it if this goes on")
        cause, remedy = _TROUBLES.get(error.errno, other)
        raise Fault(f"The ReSpeaker {cause}", remedy) from None
