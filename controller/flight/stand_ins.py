"""Take the place of the models and tools in a replay. Each waits until the tape gives its answer."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from behaviors.blackboard import Blackboard, TurnView
from behaviors.converse.compose import WORKING_ON
from behaviors.converse.hands import Check, Hands
from behaviors.converse.tools import Action
from config.faults import Fault
from drivers.sound import silence
from models.roles import Speech

from .tape import Asker, Failure, Value
from .taps import asker


@dataclass(eq=False)
class Call:
    key: tuple[str, Asker | None]  # the part, and who asks
    question: str
    tasks: tuple[object, ...]  # that wait for it
    answers: asyncio.Queue[Value] = field(default_factory=asyncio.Queue)

    async def answer(self) -> Any:
        if isinstance(value := await self.answers.get(), Failure):
            raise Fault(value.cause, value.remedy)
        return value


class Calls:
    """Those that are waiting."""

    def __init__(self, number: Callable[[TurnView], int]) -> None:
        self.number = number
        self._open: list[Call] = []

    def find(self, part: str, who: Asker) -> Call | None:
        return next((call for call in reversed(self._open) if call.key == (part, who)), None)

    @property
    def idle_tasks(self) -> set[object]:
        return {task for call in self._open if call.answers.empty() for task in call.tasks}

    @contextlib.contextmanager
    def making(self, part: str, question: str = "") -> Iterator[Call]:
        who, working = asker(part), WORKING_ON.get()
        tasks = (asyncio.current_task(), working and working[1])
        call = Call((part, who if who is None or isinstance(who, str) else self.number(who)), question, tasks)
        self._open.append(call)
        try:
            yield call
        finally:
            self._open.remove(call)

    async def answer(self, part: str, question: str = "") -> Any:
        with self.making(part, question) as call:
            return await call.answer()


class PlayedModel:
    description = "a recording"
    reads_ahead = False

    def __init__(self, name: str, calls: Calls) -> None:
        self._name, self._calls = name, calls

    async def _answer(self, *_: object) -> Any:
        return await self._calls.answer(self._name)

    holds_speech = transcribe = detect = _answer

    async def stream(self, _: object) -> AsyncGenerator[Any, None]:
        with self._calls.making(self._name) as call:
            while (piece := await call.answer()) is not None:
                yield piece

    async def synthesise(self, text: str) -> Speech:
        voice = await self._calls.answer(self._name, text)
        return Speech(silence(voice.samples), voice.rate)


class PlayedService:
    """Healthy whenever the tape says that it was."""

    def __init__(self, part: object, is_working: Callable[[], bool]) -> None:
        self._part, self._is_working = part, is_working

    @property
    def part(self) -> Any:
        return self._part if self._is_working() else None

    @contextlib.asynccontextmanager
    async def use(self) -> AsyncIterator[Any]:
        yield self._part


class PlayedHands(Hands):
    def __init__(self, calls: Calls, withheld: Mapping[tuple[int, str], str]) -> None:
        self._calls, self._withheld = calls, withheld

    def why_not(self, action: Action, board: Blackboard, turn: TurnView) -> str | None:
        return self._withheld.get((self._calls.number(turn), action.tool_name))

    async def doubt(self, action: Action, turn: TurnView, check: Check) -> None:
        """`why_not` has the verdict."""

    async def run(self, action: Action, board: Blackboard, turn: TurnView) -> str:
        return await self._calls.answer("tool", action.tool_name)
