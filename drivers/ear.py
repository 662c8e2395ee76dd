"""From a microphone's samples to clean 10 ms frames, each marked as voiced or not."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

import numpy as np
import webrtcvad

from .echo import EchoCanceller
from .sound import MICROPHONE_FRAME, MICROPHONE_RATE, Samples, silence, to_pcm

# The ReSpeaker hums near 117 Hz, which the detector would take for a voice.
PASS_BAND_HZ, STOP_BAND_HZ = (160, 7200), (120, 7600)
MIN_AMPLIFIED_RMS = 0.02
ABOVE_NOISE = 2.5
NOISE_FRAMES = 400
VAD_AGGRESSIVENESS = 2


@dataclass(frozen=True, eq=False)
class SoundFrame:
    samples: Samples  # not band-limited: the filter smears phase, which a recogniser is better without
    level: float  # RMS within the band, before any gain
    voiced: bool


class Ear:
    """Serves one stream, from one thread at a time."""

    def __init__(self, gain: float, canceller: EchoCanceller | None = None) -> None:
        from scipy import signal  # slow to import, and typed turns never need it

        self.gain = gain
        self.canceller = canceller
        self._filter = signal.sosfilt
        self._band = signal.iirdesign(PASS_BAND_HZ, STOP_BAND_HZ, 0.5, 35, fs=MICROPHONE_RATE, output="sos")
        self._band_state = np.zeros((len(self._band), 2))
        self._vad = webrtcvad.Vad(VAD_AGGRESSIVENESS)
        self._recent_levels: deque[float] = deque([0.0], maxlen=NOISE_FRAMES)
        self._left_over = silence()

    def hear(self, samples: Samples) -> list[SoundFrame]:
        samples = np.concatenate([self._left_over, samples])
        whole = len(samples) - len(samples) % MICROPHONE_FRAME
        self._left_over = samples[whole:]
        if not whole:
            return []
        raw = samples[:whole].reshape(-1, MICROPHONE_FRAME)
        cleaned = [self.canceller.clean(frame) if self.canceller else (frame, False) for frame in raw]
        joined = np.concatenate([frame for frame, _ in cleaned])
        filtered, self._band_state = self._filter(self._band, joined, zi=self._band_state)
        in_band = filtered.astype(np.float32).reshape(raw.shape)
        levels = np.sqrt(np.square(in_band).mean(axis=1)).tolist()
        amplified = np.frombuffer(to_pcm(in_band * self.gain), "<i2").reshape(raw.shape)
        return [
            SoundFrame(frame, level, self._is_voiced(pcm.tobytes(), level) and not is_echo)
            for (frame, is_echo), level, pcm in zip(cleaned, levels, amplified, strict=True)
        ]

    def _is_voiced(self, amplified: bytes, level: float) -> bool:
        self._recent_levels.append(level)
        return (
            self._vad.is_speech(amplified, MICROPHONE_RATE)
            and level * self.gain >= MIN_AMPLIFIED_RMS
            and level >= ABOVE_NOISE * min(self._recent_levels)
        )
