"""One reply's sound: it grows clause by clause while a device plays it, and knows which words were heard."""

from __future__ import annotations

import threading
from collections import deque
from dataclasses import dataclass

import numpy as np

from .sound import SPEAKER_FRAME, SPEAKER_RATE, Samples, silence

REWIND = SPEAKER_RATE * 80 // 1000


@dataclass(frozen=True)
class _Clause:
    text: str
    start: int
    end: int


class Playback:
    def __init__(self) -> None:
        self.samples = silence()
        self.complete = False  # no more clauses will come
        self._clauses: list[_Clause] = []
        self._sent = 0
        self.heard = 0  # samples
        self._buffered: deque[int] = deque()  # where each frame still inside the device ends
        self._lock = threading.Lock()

    def add(self, text: str, samples: Samples) -> None:
        start = len(self.samples)
        self._clauses.append(_Clause(text, start, start + len(samples)))
        self.samples = np.concatenate([self.samples, samples])

    @property
    def finished(self) -> bool:
        return self.complete and self.heard >= len(self.samples)

    @property
    def text(self) -> str:
        return " ".join(clause.text for clause in self._clauses if clause.text)

    @property
    def clauses(self) -> tuple[tuple[str, int], ...]:
        """Each one's words, and the length of its sound."""
        return tuple((clause.text, clause.end - clause.start) for clause in self._clauses)

    @property
    def heard_text(self) -> str:
        """The words played to their end, taking a clause's letters to be evenly paced."""
        words: list[str] = []
        for clause in self._clauses:
            if self.heard < clause.end:
                letters = len(clause.text) * (self.heard - clause.start) // (clause.end - clause.start)
                words += clause.text[: letters + 1].split(" ")[:-1]
                break
            words += clause.text.split()
        return " ".join(words)

    def next_frame(self, buffer_frames: int) -> Samples:
        """For a device that holds `buffer_frames` before they sound. Silence fills in for late clauses."""
        with self._lock:
            part = self.samples[self._sent : self._sent + SPEAKER_FRAME]
            self._sent += len(part)
            self._buffered.append(self._sent)
            while len(self._buffered) > buffer_frames:
                self.heard = max(self.heard, self._buffered.popleft())
        return part if len(part) == SPEAKER_FRAME else np.pad(part, (0, SPEAKER_FRAME - len(part)))

    def rewind(self) -> None:
        """The device dropped what it held: go on from just before the last sound."""
        with self._lock:
            self._buffered.clear()
            self._sent = max(0, self.heard - REWIND)

    def skip_sound(self) -> None:
        """The reply was delivered as text."""
        self.heard = len(self.samples)


class Outlet:
    """Where the floor puts what should sound now, for whichever device is the loudspeaker."""

    def __init__(self) -> None:
        self._playback: Playback | None = None
        self._changed = threading.Condition()

    def sound(self, playback: Playback | None) -> None:
        with self._changed:
            if playback is not self._playback:
                if self._playback:
                    self._playback.rewind()
                self._playback = playback
                self._changed.notify_all()

    def next_frame(self, buffer_frames: int) -> Samples | None:
        """`None` tells the device to fall silent at once and drop what it holds."""
        with self._changed:
            return self._playback.next_frame(buffer_frames) if self._playback else None

    def wait_for_sound(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._playback, seconds)
