"""Stand between the leaves and their models and tools, and note what comes back."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from functools import partial
from typing import Any

from behaviors.blackboard import Blackboard, Service, TurnView
from behaviors.converse.compose import WORKING_ON
from behaviors.converse.hands import Check, Hands
from behaviors.converse.tools import Action
from behaviors.sense.watch import LOOKING
from config.faults import Fault
from models.roles import ChatRequest, Detection, Image, Samples, Speech, ToolCall, Transcript

from .tape import Failure, Voice

# By their names on the blackboard.
MODELS = ("speech_check", "asr", "chat", "tts", "detector")

Note = Callable[..., None]  # takes a part's name, a turn or a camera's id, a value, and perhaps the question


def asker(part: str) -> TurnView | str | None:
    """For whom this task uses a model. Background thought is for nobody, and stays off the tape."""
    if part == "detector":
        return looking[0] if (looking := LOOKING.get()) else None
    return working[0] if (working := WORKING_ON.get()) else None


class TappedService:
    def __init__(self, name: str, service: Service[Any], note: Note, show: Callable[[], None]) -> None:
        self._name, self._service, self._note, self._show = name, service, note, show

    @property
    def part(self) -> Any:
        return self._service.part

    def use(self) -> contextlib.AbstractAsyncContextManager[Any]:
        who = asker(self._name)
        return self._service.use() if who is None else self._noting(partial(self._note, self._name, who))

    @contextlib.asynccontextmanager
    async def _noting(self, note: Note) -> AsyncIterator[_TappedModel]:
        if self._name == "detector":
            self._show()
        try:
            async with self._service.use() as model:
                yield _TappedModel(model, note)
        except Fault as fault:
            note(Failure(fault.cause, fault.remedy))
            raise


class _TappedModel:
    def __init__(self, model: Any, note: Callable[..., None]) -> None:
        self._model, self._note = model, note

    async def holds_speech(self, samples: Samples, seconds: float) -> bool:
        self._note(holds := bool(await self._model.holds_speech(samples, seconds)))
        return holds

    async def transcribe(self, samples: Samples) -> Transcript:
        self._note(transcript := await self._model.transcribe(samples))
        return transcript

    async def stream(self, request: ChatRequest) -> AsyncGenerator[str | ToolCall, None]:
        async with contextlib.aclosing(self._model.stream(request)) as pieces:
            async for piece in pieces:
                self._note(piece)
                yield piece
        self._note(None)

    async def synthesise(self, text: str) -> Speech:
        speech = await self._model.synthesise(text)
        self._note(Voice(len(speech.samples), speech.rate), text)
        return speech

    async def detect(self, image: Image) -> Sequence[Detection]:
        self._note(detections := tuple(await self._model.detect(image)))
        return detections


class TappedHands(Hands):
    def __init__(self, note: Note, withheld: Callable[[TurnView, str, str], None]) -> None:
        self._note, self._withheld = note, withheld

    def why_not(self, action: Action, board: Blackboard, turn: TurnView) -> str | None:
        if reason := super().why_not(action, board, turn):
            self._withheld(turn, action.tool_name, reason)
        return reason

    async def doubt(self, action: Action, turn: TurnView, check: Check) -> str | None:
        """Only the verdict is taped, since a replay lacks the documents that raised the question."""
        working = WORKING_ON.set(None)
        try:
            reason = await check()
        finally:
            WORKING_ON.reset(working)
        if reason:
            self._withheld(turn, action.tool_name, reason)
        return reason

    async def run(self, action: Action, board: Blackboard, turn: TurnView) -> str:
        try:
            result = await super().run(action, board, turn)
        except Fault as fault:
            self._note("tool", turn, Failure(fault.cause, fault.remedy))
            raise
        self._note("tool", turn, result, action.tool_name)
        return result
