"""Keeping the loudspeaker out of the microphone's signal.

WebRTC's canceller does the removing. It has two weak moments: it leaks for a second or two after the delay
changes, as it does whenever playback restarts, and with no echo to learn from it muffles the person instead.
A direct comparison of the two signals covers both.
"""

from __future__ import annotations

from collections import deque

import numpy as np
from livekit import rtc

from .sound import MICROPHONE_FRAME, MICROPHONE_RATE, SPEAKER_RATE, Samples, from_pcm, rms, silence, to_pcm

WINDOW = MICROPHONE_RATE // 5
MAX_DELAY = MICROPHONE_RATE * 6 // 10
TAIL_FRAMES = 80  # how long after the last sound an echo can still arrive
LEARNING_FRAMES = 250
LIKENESS_WHILE_LEARNING = 0.45
LIKENESS_ONCE_LEARNED = 0.8
MOMENT = 3 * MICROPHONE_FRAME
DROWNING_RATIO = 2.0  # a sound this much louder than the echo is something else
AUDIBLE = 0.002


class EchoCanceller:
    def __init__(self) -> None:
        self._webrtc = rtc.AudioProcessingModule(echo_cancellation=True)
        self._unmatched: deque[Samples] = deque(maxlen=TAIL_FRAMES)
        self._speaker = silence(WINDOW + MAX_DELAY)
        self._microphone = silence(WINDOW)
        self._frames_since_sound = TAIL_FRAMES
        self._frames_of_echo = 0

    def played(self, frame: Samples) -> None:
        """A frame on its way to the loudspeaker, from any thread."""
        self._unmatched.append(frame)

    def clean(self, frame: Samples) -> tuple[Samples, bool]:
        """A microphone frame without the loudspeaker, and whether what is left of it is still only echo."""
        self._frames_since_sound = 0 if self._unmatched else self._frames_since_sound + 1
        self._microphone = _shifted(self._microphone, frame)
        if self._frames_since_sound >= TAIL_FRAMES:
            self._frames_of_echo = 0
            return frame, False
        played = self._unmatched.popleft() if self._unmatched else silence(SPEAKER_RATE // 100)
        cancelled = self._cancel(frame, played)
        self._speaker = _shifted(self._speaker, _at_microphone_rate(played))
        is_echo = rms(frame) > AUDIBLE and self._explained_by_loudspeaker()
        if is_echo or self._frames_of_echo:
            self._frames_of_echo += 1
            return cancelled, is_echo
        return frame, False

    def _explained_by_loudspeaker(self) -> bool:
        likeness, echo = _best_match(self._microphone, self._speaker)
        learning = self._frames_of_echo < LEARNING_FRAMES
        loudest_echo = max(map(rms, np.split(echo[-4 * MOMENT :], 4)))
        drowned = rms(self._microphone[-MOMENT:]) > DROWNING_RATIO * loudest_echo
        return likeness > (LIKENESS_WHILE_LEARNING if learning else LIKENESS_ONCE_LEARNED) and not drowned

    def _cancel(self, frame: Samples, played: Samples) -> Samples:
        self._webrtc.process_reverse_stream(rtc.AudioFrame(to_pcm(played), SPEAKER_RATE, 1, len(played)))
        heard = rtc.AudioFrame(to_pcm(frame), MICROPHONE_RATE, 1, len(frame))
        self._webrtc.set_stream_delay_ms(0)  # it finds the delay by itself
        self._webrtc.process_stream(heard)
        return from_pcm(bytes(heard.data))


def _best_match(heard: Samples, played: Samples) -> tuple[float, Samples]:
    """How well, from 0 to 1, some stretch of `played` matches `heard`, and that stretch, as loud."""
    # Differences favour the high notes, in which two voices are rarely alike by chance.
    part, whole = np.diff(heard), np.diff(played)
    running = np.cumsum(np.square(whole, dtype=np.float64))
    energies = running[len(part) - 1 :] - np.append(0, running[: -len(part)]) + 1e-6
    spectrum = np.fft.rfft(whole, len(played)) * np.conj(np.fft.rfft(part, len(played)))
    products = np.abs(np.fft.irfft(spectrum)[: len(energies)])
    likeness = products / np.sqrt(energies * np.dot(part, part))
    at = int(np.argmax(likeness))
    echo = played[at : at + len(heard)] * float(products[at] / energies[at])
    # A soft, low sound drowns in the hiss that differences favour, so the plain signals are compared too.
    plain = np.dot(heard, echo) ** 2 / (np.dot(heard, heard) * np.dot(echo, echo) + 1e-12)
    return float(max(likeness[at], plain)), echo


def _shifted(history: Samples, frame: Samples) -> Samples:
    return np.concatenate([history[len(frame) :], frame])


def _at_microphone_rate(played: Samples) -> Samples:
    positions = np.arange(MICROPHONE_FRAME) * SPEAKER_RATE / MICROPHONE_RATE
    return np.interp(positions, np.arange(len(played)), played).astype(np.float32)
