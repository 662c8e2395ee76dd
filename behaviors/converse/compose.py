"""Leaves that fill a draft: the words, the memories, and the sound of the reply."""

from __future__ import annotations

import asyncio
import contextlib
from abc import abstractmethod
from collections.abc import Coroutine
from contextvars import ContextVar

from py_trees.common import Status

from config.faults import Fault
from drivers.sound import SPEAKER_RATE, Samples, chime, resample, silence
from models.roles import Transcript
from store.records import Hit

from ..blackboard import Blackboard, TurnView
from ..events import Transcribed
from ..nodes import Job
from ..world.recall import window
from .draft import Draft
from .endpointing import SURELY_SPEECH_SECONDS, Utterance
from .history import NOBODY_ASKED
from .prompt import Exchange, within_budget

RECALLED = 5
RECALL_SECONDS = 3
NOTICE = "Sorry, something went wrong. Please try again."
NOTICE_SECONDS = 3

# For the flight recorder: the turn that a model is asked for, and the stage's own task.
WORKING_ON: ContextVar[tuple[TurnView, object] | None] = ContextVar("working on", default=None)


class Stage(Job):
    """A job that belongs to the draft, so it outlives Converse turning to newer words."""

    @abstractmethod
    async def run(self, turn: TurnView, draft: Draft) -> None: ...

    def start(self) -> Coroutine[None, None, None]:
        return self._work_on(self.board.turn, self.board.turn.draft)

    async def _work_on(self, turn: TurnView, draft: Draft) -> None:
        WORKING_ON.set((turn, asyncio.current_task()))
        await self.run(turn, draft)

    def tasks(self) -> dict[str, asyncio.Task[None]]:
        return self.board.turn.draft.tasks

    def failed(self, fault: Fault) -> None:
        super().failed(fault)
        self.board.turn.draft.fault = self.board.turn.draft.fault or fault


class Transcribe(Stage):
    title = "Transcribe"
    _surely_speech = ""  # the id of a turn whose later drafts need no check

    def update(self) -> Status:
        draft = self.board.turn.draft
        if draft.words:
            return self.because("", Status.SUCCESS)
        if draft.utterance is None or draft.words == "":
            return self.because(draft.reason or "the person is talking", Status.RUNNING)
        return super().update()

    async def run(self, turn: TurnView, draft: Draft) -> None:
        assert draft.utterance
        transcript = await self._recognise(turn, draft.utterance)
        draft.words, draft.reason = transcript.text.strip(), transcript.rejection or ""
        draft.mark("transcribed", self.board.clock.now())
        self.board.report(Transcribed(turn.id))

    async def _recognise(self, turn: TurnView, utterance: Utterance) -> Transcript:
        board = self.board
        if not utterance.could_be_speech:
            return Transcript("", "no speech")
        samples = utterance.for_recognition(board.settings.audio.asr_max_gain)
        # Without the check, the recogniser's own rules still stand.
        if board.speech_check.part and turn.id != self._surely_speech:
            async with board.speech_check.use() as check:
                if not await check.holds_speech(samples, utterance.speech_needed_seconds):
                    return Transcript("", "a sound that is not speech")
            if utterance.speech_needed_seconds >= SURELY_SPEECH_SECONDS:
                self._surely_speech = turn.id
        async with board.asr.use() as recogniser:
            return await recogniser.transcribe(samples)


class Recall(Stage):
    title = "Recall"

    async def run(self, turn: TurnView, draft: Draft) -> None:
        draft.history = tuple(exchange.turn_id for exchange in said_before(self.board, turn))
        world, memories = await asyncio.gather(window(self.board, draft), self._memories(draft))
        draft.evidence = within_budget([*world, *memories])
        draft.mark("recalled", self.board.clock.now())

    async def _memories(self, draft: Draft) -> list[Hit]:
        search = self.board.store.search(
            draft.words or "",
            RECALLED,
            present=draft.scene.entities,
            now=self.board.clock.wall(),
            relevant_only=True,
        )
        # The store's own machine shows its fault; the person still gets an answer.
        with contextlib.suppress(Fault, asyncio.TimeoutError):
            return await asyncio.wait_for(search, RECALL_SECONDS)
        return []


class Synthesise(Stage):
    title = "Synthesise"

    async def run(self, turn: TurnView, draft: Draft) -> None:
        has_voice = True
        while (clause := await self.board.work.stand_by(draft.clauses.get())) is not None:
            sound = silence()
            try:
                if has_voice and _needs_sound(self.board, turn):
                    sound = await say(self.board, clause)
            except Fault:
                if turn.source != "typed":
                    raise
                has_voice = False  # whoever typed can read the rest
            draft.playback.add(clause, sound)
            draft.mark("synthesised", self.board.clock.now())
            self.board.work.wake()
        draft.playback.complete = True


class Apologise(Stage):
    """Ends a failed reply with a short notice, or with a chime when the voice is what failed."""

    title = "Apologise"

    async def run(self, turn: TurnView, draft: Draft) -> None:
        for name, task in draft.tasks.items():
            if name != self.name:
                task.cancel()
        draft.verdict = "reply"  # a judge that fails lets the person win
        if draft.words is None:
            self.board.report(Transcribed(turn.id))
        if _needs_sound(self.board, turn):
            sound = chime()
            if self.board.tts.part:
                with contextlib.suppress(Fault, asyncio.TimeoutError):
                    sound = await asyncio.wait_for(say(self.board, NOTICE), NOTICE_SECONDS)
            draft.playback.add("", sound)
        draft.playback.complete = True


def _needs_sound(board: Blackboard, turn: TurnView) -> bool:
    return turn.wants_sound or board.has_loudspeaker()


async def say(board: Blackboard, text: str) -> Samples:
    async with board.tts.use() as voice:
        speech = await voice.synthesise(text)
    return resample(speech.samples, speech.rate, SPEAKER_RATE)


def said_before(board: Blackboard, turn: TurnView) -> list[Exchange]:
    """The history, and the older turns that this one is holding up, as far as they have been heard."""
    turns = board.conversation.turns
    held = [
        Exchange(older.id, older.draft.words or NOBODY_ASKED, older.draft.playback.heard_text, cut_short=True)
        for older in turns[: turns.index(turn)]
        if (older.draft.words or older.source == "unasked") and not older.is_over
    ]
    return [*board.history.for_prompt(board.clock.now()), *held]
