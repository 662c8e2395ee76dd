"""The path between the conversation and whatever serves as microphone and loudspeaker."""

from __future__ import annotations

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator, Callable, Sequence

import numpy as np

from config.settings import AudioSettings
from drivers.alsa import RESPEAKER_CARD, DeviceName
from drivers.ear import Ear, SoundFrame
from drivers.echo import EchoCanceller
from drivers.loudspeaker import Loudspeaker
from drivers.microphone import Microphone
from drivers.playback import Outlet
from drivers.sound import Samples, silence

Listener = Callable[[Sequence[SoundFrame]], None]


class SoundCard:
    """Opens the ALSA pair, with WebRTC's echo canceller between them unless the ReSpeaker does that job."""

    def __init__(self, settings: Callable[[], AudioSettings], outlet: Outlet, listener: Listener) -> None:
        self._settings = settings
        self._outlet = outlet
        self._listener = listener
        self._device = functools.cache(DeviceName)  # each remembers the card that it found
        self._canceller: EchoCanceller | None = None
        self.hears_through_array = False
        self.floor_is_free = True  # no onset or pause is being timed

    @contextlib.asynccontextmanager
    async def microphone(self) -> AsyncIterator[Microphone]:
        loop, device = asyncio.get_running_loop(), self._device(self._settings().input)
        ear = await asyncio.to_thread(lambda: Ear(self._settings().input_gain, EchoCanceller()))

        def deliver(samples: Samples) -> None:
            loop.call_soon_threadsafe(self._listener, ear.hear(samples))

        async with Microphone(device, deliver, lambda: self.floor_is_free) as microphone:
            self._canceller, self.hears_through_array = (
                ear.canceller,
                RESPEAKER_CARD in microphone.description,
            )
            yield microphone

    def loudspeaker(self) -> Loudspeaker:
        def played(frame: Samples) -> None:
            array_cancels = self.hears_through_array and RESPEAKER_CARD in loudspeaker.description
            if self._canceller and not array_cancels:
                self._canceller.played(frame)

        loudspeaker = Loudspeaker(self._device(self._settings().output), self._outlet, played)
        return loudspeaker


class Line:
    """A microphone and loudspeaker that are not a sound card: a browser, or a recording.

    The microphone sets the pace: each frame that comes in is answered with one that goes out.
    """

    def __init__(self, ear: Ear, outlet: Outlet, listener: Listener, buffer_frames: int) -> None:
        self._ear = ear
        self._outlet = outlet
        self._listener = listener
        self._buffer_frames = buffer_frames
        self._loop = asyncio.get_running_loop()

    def exchange(self, heard: Samples) -> Samples | None:
        """From any one thread. Returns what to play next, or `None` to fall silent at once."""
        frames = self._ear.hear(heard)
        if not frames:
            return silence()
        self._loop.call_soon_threadsafe(self._listener, frames)
        to_play = [
            frame for _ in frames if (frame := self._outlet.next_frame(self._buffer_frames)) is not None
        ]
        if self._ear.canceller:
            for frame in to_play:
                self._ear.canceller.played(frame)
        return np.concatenate(to_play) if to_play else None
