"""One turn's life. It owns its draft, and so every task that works on it."""

from __future__ import annotations

import secrets

from behaviors.converse.draft import Draft, Source
from drivers.clock import Clock

from .machine import Row, StateMachine

# How long a turn may stay in each live state. `committed` allows for a model that is still loading.
DEADLINE_SECONDS = {"hearing": 90, "drafting": 10, "committed": 240, "speaking": 600}


class Turn(StateMachine):
    STATES = (*DEADLINE_SECONDS, "answered", "silent", "rejected", "interrupted", "superseded", "failed")
    TABLE = (
        Row("pause", "hearing", "drafting"),
        Row("resume", "drafting", "hearing"),
        Row("commit", "drafting", "committed"),
        Row("speak", "committed", "speaking"),
        Row("finish", "speaking", "answered"),
        Row("stay_silent", "committed", "silent"),
        Row("reject", "hearing drafting committed", "rejected"),
        Row("give_way", "speaking", "interrupted"),
        Row("give_way", "committed", "superseded"),
        Row("fail", "hearing drafting committed speaking", "failed"),
    )

    def __init__(self, clock: Clock, source: Source, draft: Draft, wants_sound: bool = False) -> None:
        self.id = secrets.token_hex(8)
        self.source = source
        self.draft = draft
        self.wants_sound = wants_sound  # whoever sent it wants the reply's audio, loudspeaker or not
        self.wall_time = clock.wall()
        self.revision = 0  # the floor's, when this turn was last accepted
        self.reason = ""
        super().__init__(clock, "hearing" if source == "voice" else "committed")

    @property
    def is_over(self) -> bool:
        return self.state not in DEADLINE_SECONDS

    @property
    def overdue(self) -> bool:
        return not self.is_over and self.seconds_in_state > DEADLINE_SECONDS[self.state]

    def pause(self, draft: Draft) -> None:
        if self._fire("pause"):
            self.replace_draft(draft)

    def resume(self) -> None:
        if self._fire("resume"):
            self.replace_draft(Draft(self.draft.scene, self._clock.now()))

    def commit(self, draft: Draft) -> None:
        """`draft` is used only if none is under way."""
        self.pause(draft)
        if self._fire("commit"):
            self.draft.mark("committed", self._clock.now())

    def speak(self) -> None:
        if self._fire("speak"):
            self.draft.mark("started", self._clock.now())

    def end(self, trigger: str, reason: str = "") -> bool:
        if not self._fire(trigger):
            return False
        self.reason = reason
        self.draft.cancel()
        self.draft.mark("ended", self._clock.now())
        return True

    def replace_draft(self, draft: Draft) -> None:
        self.draft.cancel()
        self.draft = draft
