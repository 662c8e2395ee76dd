"""Leaves that pick up a turn and, once it is over, put it away."""

from __future__ import annotations

from dataclasses import replace

from py_trees.common import Status

from drivers.sound import MICROPHONE_RATE, encode
from store.records import TurnRecord

from ..blackboard import TurnView
from ..events import Remembered
from ..nodes import Leaf, Question


class TurnOpen(Question):
    title = "Turn open?"
    forceable = False

    def why_not(self) -> str | None:
        if (turn := self.board.conversation.next_turn) is None:
            return "nobody is talking"
        self.board.turn = turn
        return None


class TurnOver(Question):
    title = "Turn over?"
    forceable = False

    def why_not(self) -> str | None:
        return None if self.board.turn.is_over else f"it is {self.board.turn.state}"


class Remember(Leaf):
    title = "Remember"
    forceable = False

    def update(self) -> Status:
        turn, now = self.board.turn, self.board.clock.now()
        if not turn.is_over:  # only a forced result leads here, and these words may not be admitted
            return self.because("the turn is not over", Status.FAILURE)
        record, stored = _record(turn, self._was_addressed(turn)), None
        if turn.state != "rejected":
            kept = _without_words(record) if turn.draft.off_record else record
            self.board.history.add(replace(kept, looks=()), now)
            self.board.governor.stir(now)
            if self.board.may_keep(turn):
                stored = self.board.store.write(kept)
            self.board.sight.labels_are_stale |= bool(record.facts)
        self.board.report(Remembered(record, stored))
        return self.because(turn.state, Status.SUCCESS)

    def _was_addressed(self, turn: TurnView) -> bool:
        """Words that the model never got to judge are taken to be like the last that it did."""
        if turn.state == "silent":
            return False
        judged = turn.source != "voice" or turn.draft.has_words
        return judged or not self.board.history.amid_side_talk(self.board.clock.now())


def _without_words(record: TurnRecord) -> TurnRecord:
    return replace(
        record, heard="(agreed to forgetting)", reply="", audio=None, facts=(), evidence=(), looks=()
    )


def _record(turn: TurnView, addressed: bool) -> TurnRecord:
    draft = turn.draft
    heard = "" if turn.state == "rejected" else draft.words or ""
    kept_audio = draft.utterance if heard and addressed else None
    reply = draft.playback.heard_text if "started" in draft.timings_ms else ""
    return TurnRecord(
        id=turn.id,
        time=turn.wall_time,
        source=turn.source,
        heard=heard,
        reply=reply,
        outcome=turn.state,
        reason=turn.reason,
        evidence=(*draft.evidence, *draft.found),
        facts=tuple(draft.facts),
        timings_ms=dict(draft.timings_ms),
        tags=tuple(draft.tags),
        present=draft.scene.entities,
        direction_degrees=draft.scene.direction_degrees,
        addressed=addressed,
        history=draft.history,
        consulted=tuple(draft.consulted),
        audio=encode(kept_audio.samples, MICROPHONE_RATE, "FLAC") if kept_audio else None,
        looks=tuple(draft.looks) if reply else (),  # a newer turn voids an answer that was not yet heard
        photo_request=draft.photo_request,
    )
