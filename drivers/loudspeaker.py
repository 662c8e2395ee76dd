"""An ALSA loudspeaker."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

import alsaaudio
import numpy as np

from . import alsa
from .playback import Outlet
from .sound import SPEAKER_FRAME, SPEAKER_RATE, Samples, to_pcm
from .threaded import ThreadedDevice

BUFFER_FRAMES = 8
IDLE_STEP_SECONDS = 0.2


class Loudspeaker(ThreadedDevice):
    """Plays what the outlet holds, and gives each frame to `played`, for echo cancelling."""

    def __init__(self, name: alsa.DeviceName, outlet: Outlet, played: Callable[[Samples], None]) -> None:
        self._name = name
        self._outlet = outlet
        self._played = played
        self._sounding = False

    def _open(self) -> None:
        self.description = self._name.resolve()
        with alsa.faults("loudspeaker", self.description, "audio.output"):
            self._pcm = alsa.open_pcm(
                alsaaudio.PCM_PLAYBACK, self.description, SPEAKER_RATE, 1, SPEAKER_FRAME, BUFFER_FRAMES
            )
            granted = self._pcm.info()
        self._channels = granted["channels"]
        self._buffer_frames = -(-granted["buffer_size"] // SPEAKER_FRAME)

    def _step(self) -> None:
        frame = self._outlet.next_frame(self._buffer_frames)
        with alsa.faults("loudspeaker", self.description, "audio.output"):
            if frame is not None:
                self._write(frame)
            elif self._sounding:
                self._pcm.drop()
            elif self._pcm.state() == alsaaudio.PCM_STATE_DISCONNECTED:  # or only the next reply would tell
                raise alsaaudio.ALSAAudioError("No such device")
            else:
                self._outlet.wait_for_sound(IDLE_STEP_SECONDS)
        self._sounding = frame is not None

    def _write(self, frame: Samples) -> None:
        self._played(frame)
        data = to_pcm(np.repeat(frame, self._channels))
        if self._pcm.write(data) < 0:  # an underrun: the stream has recovered, but this frame was not taken
            self._pcm.write(data)

    def _close(self) -> None:
        with contextlib.suppress(alsaaudio.ALSAAudioError):
            self._pcm.drop()  # or closing would wait for the buffer to play
        self._pcm.close()
