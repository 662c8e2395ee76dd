from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pytest
from scipy import signal

from config.faults import Fault
from config.settings import AudioSettings
from controller.audio import SoundCard
from drivers.ear import SoundFrame
from drivers.echo import MAX_DELAY
from drivers.playback import Outlet
from drivers.sound import MICROPHONE_FRAME, MICROPHONE_RATE, SPEAKER_RATE, Samples, resample

from . import sound
from .rig import Rig

_Result = TypeVar("_Result")

LEAST_LIKENESS = 0.15  # a sweep matches mere noise by about 0.06
MOST_DELAY_SECONDS = MAX_DELAY / MICROPHONE_RATE
VOICE_SECONDS = 5
MOST_TAKEN_FOR_A_VOICE = 0.1


@dataclass(frozen=True)
class Arrival:
    seconds: float
    likeness: float  # from 0 to 1


def by_majority(measure: Callable[[], _Result], is_good: Callable[[_Result], bool]) -> _Result:
    """Two tries of three decide, so that neither a cough fails a sound device nor luck passes a bad one."""
    first, second = measure(), measure()
    return second if is_good(first) == is_good(second) else measure()


def sweep() -> Samples:
    times = np.arange(SPEAKER_RATE // 2) / SPEAKER_RATE
    rising = signal.chirp(times, 400, times[-1], 5000) * signal.windows.tukey(len(times), 0.1)
    return (0.25 * rising).astype(np.float32)


def babble() -> Samples:
    """Wordless syllables of wandering pitch, which a voice detector takes for speech."""
    random, times = np.random.default_rng(0), np.arange(VOICE_SECONDS * SPEAKER_RATE) / SPEAKER_RATE
    turns = np.linspace(0, VOICE_SECONDS, 6 * VOICE_SECONDS)
    phase = (
        2 * np.pi * np.cumsum(np.interp(times, turns, random.uniform(130, 240, len(turns)))) / SPEAKER_RATE
    )
    voice = sum(np.sin(n * phase) / n for n in range(1, 20)) + random.normal(0, 0.1, len(times))
    return (0.15 * voice * np.abs(np.sin(3 * np.pi * times))).astype(np.float32)


def arrival_of(played: Samples, heard: Samples) -> Arrival:
    part, whole = np.diff(resample(played, SPEAKER_RATE, MICROPHONE_RATE)), np.diff(heard)  # without hum
    products = np.abs(signal.correlate(whole, part, "valid"))
    at = int(np.argmax(products))
    scale = np.linalg.norm(part) * np.linalg.norm(whole[at : at + len(part)])
    return Arrival(at / MICROPHONE_RATE, float(products[at] / max(scale, 1e-9)))


@pytest.fixture(scope="module")
def arrival(rig: Rig) -> Arrival:
    def measure() -> Arrival:
        recording = rig.unless_muted(sound.record(rig.settings.audio, sound.TAIL_SECONDS, sweep()))
        return arrival_of(sweep(), recording.raw)

    sound.borrow(rig, "microphone", "loudspeaker")
    return by_majority(
        measure, lambda found: found.likeness >= LEAST_LIKENESS and found.seconds <= MOST_DELAY_SECONDS
    )


def test_delay(rig: Rig, arrival: Arrival) -> None:
    if arrival.likeness < LEAST_LIKENESS:
        raise Fault(
            "The microphone does not hear the loudspeaker",
            "switch the loudspeaker on and turn it up; with headphones this test cannot pass",
        )
    took = f"{1000 * arrival.seconds:.0f} ms"
    if arrival.seconds > MOST_DELAY_SECONDS:
        raise Fault(
            f"Sound takes {took} to come back, too long for its echo to be cancelled",
            "use a wired loudspeaker, with no television or Bluetooth between",
        )
    rig.reporter.note(took)


async def _heard_while_speaking(audio: AudioSettings) -> list[SoundFrame]:
    """By the controller's own path, so through whichever canceller it would use."""
    frames: list[SoundFrame] = []
    outlet = Outlet()
    card = SoundCard(lambda: audio, outlet, frames.extend)
    card.floor_is_free = False
    async with card.microphone() as microphone, card.loudspeaker() as loudspeaker:
        await sound.wait_for_audio(microphone, lambda: len(frames) * MICROPHONE_FRAME, sound.SETTLING_SECONDS)
        frames.clear()
        await sound.play(babble(), outlet, loudspeaker)
    if not frames:
        raise sound.STARVED
    return frames


def _voiced_share(frames: list[SoundFrame]) -> float:
    return float(np.mean([frame.voiced for frame in frames]))


def test_suppression(rig: Rig, arrival: Arrival) -> None:
    if arrival.likeness < LEAST_LIKENESS:
        pytest.skip("There is no echo to suppress")
    frames = by_majority(
        lambda: rig.unless_muted(_heard_while_speaking(rig.settings.audio)),
        lambda frames: _voiced_share(frames) <= MOST_TAKEN_FOR_A_VOICE,
    )
    voiced = _voiced_share(frames)
    found = f"{voiced:.0%} of its own sound is taken for a voice"
    if voiced > MOST_TAKEN_FOR_A_VOICE:
        raise Fault(
            f"{found}, so it would interrupt itself",
            "keep the room quiet, turn the loudspeaker down, and plug it into any ReSpeaker's jack",
        )
    left = sound.decibels(float(np.median([frame.level for frame in frames])))
    rig.reporter.note(f"{found}; what is left is at {left:.0f} dBFS")
