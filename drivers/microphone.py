"""An ALSA microphone."""

from __future__ import annotations

from collections.abc import Callable

import alsaaudio

from . import alsa
from .sound import MICROPHONE_FRAME, MICROPHONE_RATE, Samples, from_pcm
from .threaded import ThreadedDevice

RESPEAKER_CHANNELS = 6  # asked for fewer, ALSA would mix the raw microphones and the playback back in
BUFFER_FRAMES = 50


class Microphone(ThreadedDevice):
    """Calls `deliver` on its own thread with each block of the first channel."""

    def __init__(self, name: alsa.DeviceName, deliver: Callable[[Samples], None]) -> None:
        self._name = name
        self._deliver = deliver

    def _open(self) -> None:
        self.description = self._name.resolve()
        channels = RESPEAKER_CHANNELS if self._name.is_respeaker else 1
        with alsa.faults("microphone", self.description, "audio.input"):
            self._pcm = alsa.open_pcm(
                alsaaudio.PCM_CAPTURE,
                self.description,
                MICROPHONE_RATE,
                channels,
                MICROPHONE_FRAME,
                BUFFER_FRAMES,
            )
            self._channels = self._pcm.info()["channels"]

    def _step(self) -> None:
        with alsa.faults("microphone", self.description, "audio.input"):
            length, data = self._pcm.read()
        if length > 0:  # an overrun is negative, and the stream has recovered from it already
            self._deliver(from_pcm(data)[:: self._channels])

    def _close(self) -> None:
        self._pcm.close()
