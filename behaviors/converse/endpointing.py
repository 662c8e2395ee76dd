"""Where an utterance begins, pauses and ends: arithmetic on 10 ms frames."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from drivers.ear import SoundFrame
from drivers.sound import MICROPHONE_FRAME, Samples, rms, silence

FRAME_MS = 10
PRE_ROLL_MS = 300
ONSET_MS = 90
QUICK_ONSET_MS = 30  # over a reply, or after a pause: a false one costs little, a late one is rude
MIN_VOICED_MS = 150
MAX_UTTERANCE_MS = 60_000
SURELY_SPEECH_SECONDS = 0.5
BELOW_PEAK = 1 / 25  # the room's reverberation is not more speech

# A draft starts at each short silence, then only at longer ones, then not until the end.
LATE_DRAFTS_AFTER_MS = (300,) * 6
DRAFT_AFTER_MS = (FRAME_MS,) * 24 + LATE_DRAFTS_AFTER_MS

WORDLESS_CLOSE_MS = 300
FINISHED_CLOSE_MS = 600
UNSURE_CLOSE_MS = 1300
HESITATION_MS = 700
WHOLE_STATEMENT_WORDS = 6

ASR_TARGET_RMS = 0.08
ASR_TAIL_MS = 300


@dataclass(frozen=True, eq=False)
class Utterance:
    samples: Samples  # before any gain
    voiced_ms: int
    voiced_rms: float

    @classmethod
    def of(cls, frames: Sequence[SoundFrame]) -> Utterance:
        """The voiced part of `frames`, with a little on either side."""
        voiced = [index for index, frame in enumerate(frames) if frame.voiced]
        if not voiced:
            return cls(silence(), 0, 0.0)
        margin = PRE_ROLL_MS // FRAME_MS
        kept = frames[max(0, voiced[0] - margin) : voiced[-1] + margin]
        levels = np.array([frames[index].level for index in voiced], np.float32)
        return cls(np.concatenate([frame.samples for frame in kept]), len(voiced) * FRAME_MS, rms(levels))

    @property
    def could_be_speech(self) -> bool:
        return self.voiced_ms >= MIN_VOICED_MS

    @property
    def speech_needed_seconds(self) -> float:
        """How much of it a stricter detector must confirm: a third, within bounds."""
        return min(max(self.voiced_ms / 3000, 0.1), SURELY_SPEECH_SECONDS)

    def for_recognition(self, max_gain: float) -> Samples:
        """At a normal level, and ending in silence: a recogniser drops a word that touches the end."""
        gain = min(ASR_TARGET_RMS / self.voiced_rms, max_gain)
        tail = silence(ASR_TAIL_MS // FRAME_MS * MICROPHONE_FRAME)
        centred = self.samples - self.samples.mean()
        return np.concatenate([(centred * np.float32(gain)).clip(-1, 1), tail])


class Mark(Enum):
    BEGAN = auto()
    PAUSED = auto()
    RESUMED = auto()
    ENDED = auto()


def closing_silence_ms(words: str | None, voiced_ms: int, hesitated: bool, over_reply: bool) -> int:
    """How long a silence ends the turn. `words` is the draft's transcript, if there is one yet."""
    if voiced_ms < MIN_VOICED_MS or words == "":
        return WORDLESS_CLOSE_MS
    ending = (words or "").rstrip("\"'”’) ")
    if ending.endswith(("?", "？")):
        return FINISHED_CLOSE_MS
    # Recognisers put a full stop after almost anything, so it counts only after a fluent sentence:
    # a few words are as often the opening of a longer one. Remarks on a reply are short by nature.
    stopped = ending.endswith((".", "!")) and not ending.endswith("..")
    fluent = (over_reply or len(ending.split()) >= WHOLE_STATEMENT_WORDS) and not hesitated
    return FINISHED_CLOSE_MS if stopped and fluent else UNSURE_CLOSE_MS


class Endpointer:
    def __init__(self, draft_after_ms: Sequence[int] = DRAFT_AFTER_MS) -> None:
        self._draft_after_ms = draft_after_ms
        self._pre_roll: deque[SoundFrame] = deque(maxlen=PRE_ROLL_MS // FRAME_MS)
        self._frames: list[SoundFrame] = []
        self._run_ms = 0
        self.is_open = False

    def utterance(self) -> Utterance:
        return Utterance.of(self._frames)

    def feed(self, frame: SoundFrame, *, over_reply: bool, words: str | None) -> Mark | None:
        if self.is_open:
            self._frames.append(frame)
            return self._follow(frame, words if self._paused else None, over_reply)
        self._pre_roll.append(frame)
        self._run_ms = self._run_ms + FRAME_MS if frame.voiced else 0
        if self._run_ms < (QUICK_ONSET_MS if over_reply else ONSET_MS):
            return None
        self._begin(frame)
        return Mark.BEGAN

    def close(self) -> None:
        self.is_open = False
        self._run_ms = 0
        self._pre_roll.clear()

    def _begin(self, frame: SoundFrame) -> None:
        self.is_open = True
        self._frames = list(self._pre_roll)
        self._voiced_ms = self._run_ms
        self._peak = frame.level
        self.silent_ms = 0
        self._drafts = 0
        self._paused = self._hesitated = False

    def _follow(self, frame: SoundFrame, words: str | None, over_reply: bool) -> Mark | None:
        self._peak = max(frame.level, self._peak * 0.995)
        voiced = frame.voiced and frame.level > self._peak * BELOW_PEAK
        self._run_ms = self._run_ms + FRAME_MS if voiced else 0
        if self._run_ms >= QUICK_ONSET_MS:
            self._voiced_ms += QUICK_ONSET_MS if self.silent_ms else FRAME_MS
            self._hesitated |= self.silent_ms >= HESITATION_MS
            self.silent_ms = 0
            if self._paused:
                self._paused = False
                return Mark.RESUMED
        else:
            self.silent_ms += FRAME_MS
        too_long = len(self._frames) * FRAME_MS >= MAX_UTTERANCE_MS
        if voiced and not too_long:
            return None
        closing = closing_silence_ms(words, self._voiced_ms, self._hesitated, over_reply)
        if self.silent_ms >= closing or too_long:
            self.close()
            return Mark.ENDED
        return self._pause_if_due()

    def _pause_if_due(self) -> Mark | None:
        if self._paused or self._voiced_ms < MIN_VOICED_MS or self._drafts >= len(self._draft_after_ms):
            return None
        if self.silent_ms < self._draft_after_ms[self._drafts]:
            return None
        self._paused = True
        self._drafts += 1
        return Mark.PAUSED
