"""An ALSA microphone."""

from __future__ import annotations

import time
from collections.abc import Callable

import alsaaudio

from . import alsa
from .sound import MICROPHONE_FRAME, MICROPHONE_RATE, Samples, from_pcm
from .threaded import ThreadedDevice

RESPEAKER_CHANNELS = 6  # asked for fewer, ALSA would mix the raw microphones and the playback back in
BUFFER_FRAMES = 50
RESTING_FRAMES = 8


class Microphone(ThreadedDevice):
    """Calls `deliver` on its own thread with each block of the first channel.

    Waking is most of what listening costs, so while `may_rest` holds, the blocks are longer.
    """

    def __init__(
        self,
        name: alsa.DeviceName,
        deliver: Callable[[Samples], None],
        may_rest: Callable[[], bool] = lambda: False,
    ) -> None:
        self._name = name
        self._deliver = deliver
        self._may_rest = may_rest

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
            granted = self._pcm.info()
        self._channels, self._period = granted["channels"], granted["period_size"]
        # A shared device keeps its own period and buffer, whatever is asked for.
        rest = min(RESTING_FRAMES * MICROPHONE_FRAME, granted["buffer_size"] // 2)
        self._resting_periods = max(1, rest // self._period)

    def _step(self) -> None:
        periods = self._resting_periods if self._may_rest() else 1
        if periods > 1:
            time.sleep((periods - 1) * self._period / MICROPHONE_RATE)
        with alsa.faults("microphone", self.description, "audio.input"):
            # An overrun gives no data, and the stream has recovered from it already.
            data = b"".join(self._pcm.read()[1] for _ in range(periods))
        self._deliver(from_pcm(data)[:: self._channels])

    def _close(self) -> None:
        self._pcm.close()
