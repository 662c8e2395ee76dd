"""The floor: who is talking, and whether the loudspeaker may sound.

Every event names its turn, so a late or repeated one changes nothing. Each state but the two resting ones is
held by a turn, and that turn's deadline is its way out.
"""

from __future__ import annotations

from drivers.clock import Clock

from .machine import Row, StateMachine


class Floor(StateMachine):
    STATES = (
        "listening",
        "audio_detected",
        "transcribing",
        "processing",
        "response_playing",
        "barge_pending",
        "muted",
    )
    TABLE = (
        Row("onset", "transcribing processing response_playing", "barge_pending", "has_playback"),
        Row("onset", "listening transcribing processing muted", "audio_detected"),
        Row("utterance_ended", "audio_detected barge_pending", "transcribing"),
        Row("accepted", "listening transcribing muted", "processing", "settled"),
        Row("reply_started", "processing", "response_playing"),
        # A turn lets go when it is rejected, judged false, interrupted, finished or failed.
        Row("released", "barge_pending", "audio_detected", "!has_playback"),
        Row("released", "transcribing", "processing", "settled owes_reply"),
        Row("released", "transcribing processing", "response_playing", "settled has_playback !owes_reply"),
        Row("released", "transcribing processing response_playing", "listening", "free"),
        Row("mute", "listening", "muted", "mute_is_on"),
        Row("unmute", "muted", "listening"),
    )

    def __init__(self, clock: Clock) -> None:
        self.revision = 0  # how many times words have been accepted
        self.talking: str | None = None  # the turn whose utterance is open
        self.pending: set[str] = set()  # utterances begun and not yet accepted or rejected
        self.owed: str | None = None  # the accepted turn whose reply has not started
        self.playing: str | None = None  # the turn whose reply has started, paused or not
        self.mute_is_on = False
        super().__init__(clock, "listening")

    @property
    def settled(self) -> bool:
        return not self.pending

    @property
    def owes_reply(self) -> bool:
        return self.owed is not None

    @property
    def has_playback(self) -> bool:
        return self.playing is not None

    @property
    def free(self) -> bool:
        return not (self.pending or self.owed or self.playing)

    @property
    def audible(self) -> str | None:
        """The turn whose reply should be sounding now."""
        return self.playing if self.state == "response_playing" else None

    def why_not_clear(self, turn_id: str, revision: int) -> str | None:
        """Work may be prepared early, but stale work is never heard."""
        if (turn_id, revision) != (self.owed, self.revision):
            return "something newer was said"
        if self.pending:
            return "someone is talking"
        return "another reply is playing" if self.playing else None

    def onset(self, turn_id: str) -> None:
        if self._fire("onset"):
            self.talking = turn_id
            self.pending.add(turn_id)

    def utterance_ended(self, turn_id: str) -> None:
        if self.talking == turn_id:
            self.talking = None
            self._fire("utterance_ended")

    def accept(self, turn_id: str) -> int:
        """Returns the new revision; reasoning begun under an older one is void."""
        self.pending.discard(turn_id)
        self.owed = turn_id
        self.revision += 1
        self._fire("accepted")
        return self.revision

    def start_reply(self, turn_id: str, revision: int) -> bool:
        if self.why_not_clear(turn_id, revision):
            return False
        self.owed, self.playing = None, turn_id
        return self._fire("reply_started")

    def release(self, turn_id: str) -> None:
        self.utterance_ended(turn_id)
        self.pending.discard(turn_id)
        self.owed = None if self.owed == turn_id else self.owed
        self.playing = None if self.playing == turn_id else self.playing
        self._fire("released")
        self._fire("mute")

    def set_muted(self, muted: bool) -> None:
        """Typed turns go on while muted; the floor comes to rest in `muted` after each."""
        self.mute_is_on = muted
        self._fire("mute" if muted else "unmute")
