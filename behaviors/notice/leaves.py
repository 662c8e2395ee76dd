"""The leaves of Notice. Each step is kept on the stimulus, so speech costs only the one under way."""

from __future__ import annotations

from abc import abstractmethod
from collections import deque
from dataclasses import replace
from typing import Literal

from py_trees.common import Status
from pydantic import BaseModel, Field, model_validator

from config.faults import Fault
from store import notices
from store.mind_schema import NOTICE
from store.notices import Entry
from store.records import Hit

from ..blackboard import Blackboard
from ..converse.overture import Overture
from ..events import Volunteered
from ..gate import ANYONE, why_not_speak_up
from ..nodes import Question
from ..scene import Scene
from ..think.asking import Form, ask, is_trusted, prompt_file, room_for_evidence
from ..think.mind import OpenQuestion
from ..think.speaking_up import clauses_of, give_voice, why_floor_is_taken
from ..think.thought import Lull, Thought
from .recall import recall
from .stimuli import Stimulus

INSTRUCTIONS = prompt_file(__package__, "deliberate.md")
HOUR = 3600
LULL_SECONDS = 15
FRESH_VIEW_SECONDS = 30
JUST_SEEN_SECONDS = 10
NOTE_TOKENS = 900


class Grounding(BaseModel):
    changed: bool = Field(
        title="Is it true that {label}?",
        description="A detector reports a change: {label}. Does the last picture bear that out?",
    )
    account: str = Field(
        max_length=200,
        title="Describe the picture in one short sentence.",
        description="What has changed, in one short sentence? Say so if nothing has.",
    )


class Deliberation(Form):
    decision: Literal["silence", "reflect", "speak", "ask"]
    reason: str = Field(max_length=160, description="Why, in a few words.")
    words: str = Field(max_length=240, description="What you say, ask or note. Empty for silence.")

    @model_validator(mode="after")
    def _has_words(self) -> Deliberation:
        if self.decision != "silence" and not clauses_of(self.words):
            raise ValueError("there are no words")
        return self


class Hourly:
    def __init__(self, most: int) -> None:
        self._times: deque[float] = deque(maxlen=most)

    def add(self, now: float) -> None:
        self._times.append(now)

    def is_spent(self, now: float) -> bool:
        return sum(now - time < HOUR for time in self._times) == self._times.maxlen

    def seconds_since_last(self, now: float) -> float:
        return now - max(self._times, default=float("-inf"))


def _cast(scene: Scene) -> set[str]:
    """Things count once they are verified, since a detector's proposals flicker."""
    return {track.id for track in scene.tracks if track.is_person or track.is_entity}


class Stimulated(Question):
    title = "A stimulus?"
    _last: Stimulus | None = None

    def why_not(self) -> str | None:
        last, self._last = self._last, self.board.mind.stimuli.waiting
        if self._last is None:
            return "nothing has changed"
        # Failing for one tick stops the work on the one before.
        return "a stronger one has come" if last not in (None, self._last) else None


class FreeToThink(Lull):
    title = "Free to think?"

    def __init__(self, board: Blackboard, looks: Hourly) -> None:
        super().__init__(board, LULL_SECONDS, from_start=False)
        self._looks = looks

    def why_not(self) -> str | None:
        stimulus = self.board.mind.stimuli.waiting
        assert stimulus
        reason = super().why_not()
        if not (reason or stimulus.entry.grounding):
            if not self.board.lenses.vlm.part:
                reason = "there is no vision model to ground it"
            elif self._looks.is_spent(self.board.clock.now()):
                reason = "this hour's looks are used up"
        stimulus.waits_because = reason or "speech came first"
        return reason


class _Step(Thought[Stimulus]):
    tries = 1  # it would have faded before a second

    @abstractmethod
    def is_done(self, stimulus: Stimulus) -> bool: ...

    def waiting(self) -> list[Stimulus]:
        return list(filter(None, [self.board.mind.stimuli.waiting]))

    def update(self) -> Status:
        if not (stimulus := self.board.mind.stimuli.waiting):
            return Status.FAILURE
        stimulus.in_hand = True
        return Status.SUCCESS if self.is_done(stimulus) else super().update()

    def gave_up(self, item: Stimulus, fault: Fault) -> None:
        self._failures.clear()  # or they would keep its pictures
        if self.board.mind.stimuli.waiting is item:
            self.board.mind.stimuli.drop(fault.cause, self.board.clock.now())

    async def record(self, stimulus: Stimulus, entry: Entry, sources: list[str]) -> None:
        """Nothing is stored of people who are only counted."""
        if not any(track.anonymous or track.private for track in stimulus.tracks):
            involved = {track.id for track in stimulus.tracks if track.is_entity}
            stimulus.notice_id = await self.board.store.commit(notices.add, entry, sources, involved)
        stimulus.entry = entry


class Ground(_Step):
    title = "Ground it"

    def __init__(self, board: Blackboard, looks: Hourly) -> None:
        super().__init__(board)
        self._looks = looks

    def is_done(self, stimulus: Stimulus) -> bool:
        return bool(stimulus.entry.grounding)

    async def think(self, item: Stimulus) -> None:
        board, now = self.board, self.board.clock.now()
        if now - item.frozen_at > FRESH_VIEW_SECONDS:
            item.scene, item.frozen_at = board.scene(), now
        if not (view := next((v for v in item.scene.views if v.camera == item.change.camera), None)):
            raise Fault("Its camera is no longer live", "see the overview")
        earlier = [item.before] if item.before is not None and board.lenses.can_compare else []
        self._looks.add(now)
        async with board.lenses.vlm.use() as model:
            answer = await model.ask(Grounding, [*earlier, view.frame.image], item.change.claim)
        entry = replace(item.entry, faded_to=board.mind.stimuli.strength(item, now))
        if answer.changed:
            item.entry = replace(entry, grounding=answer.account or item.change.claim)
            return
        reason = f"the vision model saw no such change: {answer.account}"
        await self.record(item, replace(entry, decision="silence", reason=reason.rstrip(": ")), [])
        board.mind.stimuli.finish(item)


class Deliberate(_Step):
    title = "Deliberate"

    def is_done(self, stimulus: Stimulus) -> bool:
        return stimulus.entry.decision != "waiting"

    async def think(self, item: Stimulus) -> None:
        board = self.board
        room = min(NOTE_TOKENS, room_for_evidence(board, Deliberation, INSTRUCTIONS))
        notes = await recall(board, item, room)
        answer = await ask(board, Deliberation, INSTRUCTIONS, "\n".join(notes.lines))
        await self.record(item, replace(item.entry, **answer.model_dump()), notes.sources)
        if answer.decision in ("silence", "reflect"):
            board.mind.stimuli.finish(item)


class SpeakUp(_Step):
    title = "Speak up"

    def __init__(self, board: Blackboard) -> None:
        super().__init__(board)
        self._remarks = Hourly(board.settings.noticing.remarks_per_hour)

    def is_done(self, stimulus: Stimulus) -> bool:
        return False

    async def think(self, item: Stimulus) -> None:
        board, entry = self.board, item.entry
        cited = Hit(item.notice_id, None, entry.time, "Egg", entry.event, entry.faded_to, NOTICE)
        evidence = (cited,) if item.notice_id else ()
        overture = Overture(
            item.scene, board.clock.now(), evidence=evidence, purpose="remark", audience=ANYONE
        )
        try:
            if not (reason := self._why_not(item)):
                await give_voice(board, overture, clauses_of(entry.words))
                reason = self._why_not(item)  # the room may have changed meanwhile
        except Fault as fault:
            reason = fault.cause
        if reason:
            item.entry = replace(entry, held_back=reason)
            await board.store.commit(notices.hold_back, item.notice_id, reason)
        elif board.mind.stimuli.waiting is item:
            self._remarks.add(board.clock.now())
            if entry.decision == "ask":
                board.mind.question = OpenQuestion(board.clock.now(), item.encounters)
            board.report(Volunteered(overture))
        board.mind.stimuli.finish(item)

    def _why_not(self, stimulus: Stimulus) -> str | None:
        board, now = self.board, self.board.clock.now()
        just_seen = any(t.is_person and now - t.last_seen < JUST_SEEN_SECONDS for t in board.tracks)
        asks_again = stimulus.entry.decision == "ask" and board.mind.open_question(now)
        cooling = self._remarks.seconds_since_last(now) < board.settings.noticing.cooldown_seconds
        obstacles = {
            "this chat model is not trusted to speak unasked; see chat.trusted": not is_trusted(board),
            "nobody is there": not just_seen,
            "the scene has changed since": _cast(board.scene()) != _cast(stimulus.scene),
            "there is no loudspeaker": not board.has_loudspeaker(),
            "the microphone is muted": board.conversation.floor.state == "muted",
            "this hour's remarks are used up": self._remarks.is_spent(now),
            "it spoke up only a little while ago": cooling,
            "its last question is still open": asks_again,
        }
        own = next((reason for reason, stands in obstacles.items() if stands), None)
        return own or why_floor_is_taken(board) or why_not_speak_up(board, ANYONE)
