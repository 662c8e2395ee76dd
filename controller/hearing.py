"""Turns the microphone's frames into the beginnings, pauses and ends of turns."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence

from behaviors.converse.draft import Draft
from behaviors.converse.endpointing import Endpointer, Mark
from behaviors.scene import Scene
from drivers.clock import Clock
from drivers.ear import SoundFrame

from .conversation import Conversation

LOST_AFTER_SECONDS = 1.0
WAVEFORM_FRAMES = 600


class Hearing:
    def __init__(
        self, conversation: Conversation, clock: Clock, scene: Callable[[], Scene], wake: Callable[[], None]
    ) -> None:
        self.endpointer = Endpointer()
        self.levels: deque[tuple[float, bool]] = deque(
            maxlen=WAVEFORM_FRAMES
        )  # each frame's level and voicing
        self.on_frames: Callable[[Sequence[SoundFrame]], None] = lambda _: None
        self._conversation = conversation
        self._clock = clock
        self._scene = scene
        self._wake = wake
        self._last_frame_at = 0.0

    def hear(self, frames: Sequence[SoundFrame]) -> None:
        conversation, floor = self._conversation, self._conversation.floor
        if floor.mute_is_on:  # these were on their way when the microphone closed
            return
        self._last_frame_at = self._clock.now()
        self.on_frames(frames)
        for frame in frames:
            self.levels.append((frame.level, frame.voiced))
            turn = conversation.open_turn
            words = turn.draft.words if turn else None
            if mark := self.endpointer.feed(frame, over_reply=bool(floor.playing or floor.owed), words=words):
                self._pass_on(mark)

    def check_deadline(self) -> None:
        """A microphone lost in mid-sentence ends the utterance with what there is."""
        if self.endpointer.is_open and self._clock.now() - self._last_frame_at > LOST_AFTER_SECONDS:
            self.endpointer.close()
            self._pass_on(Mark.ENDED)

    def discard(self) -> None:
        self.endpointer.close()
        self.levels.clear()

    def _pass_on(self, mark: Mark) -> None:
        match mark:
            case Mark.BEGAN:
                self._conversation.speech_began(Draft(Scene(), self._clock.now()))
            case Mark.PAUSED:
                self._conversation.speech_paused(self._draft())
            case Mark.RESUMED:
                self._conversation.speech_resumed()
            case Mark.ENDED:
                self._conversation.speech_ended(self._draft())
        self._wake()

    def _draft(self) -> Draft:
        stopped_at = self._clock.now() - self.endpointer.silent_ms / 1000
        return Draft(self._scene(), stopped_at, self.endpointer.utterance())
