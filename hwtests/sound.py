"""Playing and recording through the product's own drivers. Nothing that is recorded leaves the memory."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import alsaaudio
import numpy as np

from config.faults import Fault
from config.settings import AudioSettings
from drivers.alsa import RESPEAKER_CARD, DeviceName
from drivers.loudspeaker import Loudspeaker
from drivers.microphone import Microphone
from drivers.playback import Outlet, Playback
from drivers.sound import MICROPHONE_RATE, SPEAKER_RATE, Samples

from .rig import Rig, until

SETTLING_SECONDS = 0.3  # a card may click as it opens
SPARE_SECONDS = 10
TAIL_SECONDS = 1.0
STARVED = Fault("The microphone opened but delivers too little", "replug it")


@dataclass(frozen=True, eq=False)
class Recording:
    channels: Samples  # a column for each
    from_array: bool = False

    @property
    def raw(self) -> Samples:
        """The room as it sounds. The array's first channel has no echo, and a varying gain."""
        return self.channels[:, int(self.from_array and self.channels.shape[1] > 1)]


class _EveryChannel(Microphone):
    def _open(self) -> None:
        super()._open()
        self.width, self._channels = self._channels, 1  # so the interleaved samples come through whole


def borrow(rig: Rig, *devices: Literal["microphone", "loudspeaker"]) -> None:
    """A device that is named, or on a machine with a sound card, has to open: it is not merely absent."""
    for device in devices:
        listens = device == "microphone"
        setting = rig.settings.audio.input if listens else rig.settings.audio.output
        if setting == "none":
            rig.absent(device, f"The {device} is switched off")
        if setting == "auto" and not alsaaudio.cards() and not _has_sound_server():
            rig.absent(device, "There is no sound card")
    rig.borrower.borrow("sound")


def _has_sound_server() -> bool:
    """Asked of the playback side, so that a muted microphone is never opened."""
    with contextlib.suppress(alsaaudio.ALSAAudioError):
        alsaaudio.PCM(alsaaudio.PCM_PLAYBACK, alsaaudio.PCM_NONBLOCK).close()
        return True
    return False


def decibels(ratio: float) -> float:
    return float(20 * np.log10(max(ratio, 1e-6)))


async def play(sound: Samples, outlet: Outlet, loudspeaker: Loudspeaker) -> None:
    playback = Playback()
    playback.add("", sound)
    playback.complete = True
    outlet.sound(playback)
    if not await until(lambda: playback.finished, len(sound) / SPEAKER_RATE + SPARE_SECONDS, loudspeaker):
        raise Fault("The loudspeaker opened but takes no sound", "check its cable and the sound server")
    outlet.sound(None)


async def wait_for_audio(microphone: Microphone, heard: Callable[[], int], seconds: float) -> None:
    enough = heard() + seconds * MICROPHONE_RATE
    if not await until(lambda: heard() >= enough, seconds + SPARE_SECONDS, microphone):
        raise STARVED


async def record(audio: AudioSettings, seconds: float, after_playing: Samples | None = None) -> Recording:
    """With a sound to play, the recording begins as the loudspeaker is given its first frame."""
    blocks: list[Samples] = []
    starts: list[int] = []

    def heard() -> int:
        return sum(map(len, blocks)) // microphone.width

    async with _EveryChannel(DeviceName(audio.input), blocks.append) as microphone:
        await wait_for_audio(microphone, heard, SETTLING_SECONDS)
        if after_playing is not None:
            outlet = Outlet()
            async with Loudspeaker(
                DeviceName(audio.output), outlet, lambda _: starts.append(len(blocks))
            ) as speaker:
                await play(after_playing, outlet, speaker)
        starts.append(len(blocks))
        await wait_for_audio(microphone, heard, seconds)
    channels = np.concatenate(blocks[starts[0] :]).reshape(-1, microphone.width)
    return Recording(channels, RESPEAKER_CARD in microphone.description)
