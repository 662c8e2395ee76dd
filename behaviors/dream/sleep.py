"""When a dream begins and ends, and what its stages share."""

from __future__ import annotations

import random
from abc import abstractmethod
from collections.abc import Iterable
from typing import TypeVar

from py_trees.common import Status

from config.faults import Fault
from store.documents import Draft, revise

from ..nodes import Leaf, Question
from ..think.asking import Form, InvalidAnswer, ask
from ..think.thought import Thought

ASKED_QUIET_SECONDS = 3

_Form = TypeVar("_Form", bound=Form)


class LongQuiet(Question):
    title = "Long quiet?"

    def why_not(self) -> str | None:
        board, journal, settings = self.board, self.board.dreams, self.board.settings.dreams
        asked = journal.is_asked_for or (journal.current and journal.current.asked)
        if not (asked or settings.enabled):
            return "dreams start only from the panel"
        seconds = ASKED_QUIET_SECONDS if asked else settings.quiet_seconds
        spoke = board.clock.now() - board.sight.spoke_at < seconds
        return f"someone spoke in the last {seconds:g} s" if spoke else None


class TimeToDream(Question):
    title = "Time to dream?"

    def why_not(self) -> str | None:
        journal, settings, clock = self.board.dreams, self.board.settings.dreams, self.board.clock
        if journal.current:
            return None
        if journal.due_at is None:
            journal.due_at = clock.now() + random.uniform(*settings.interval_seconds)
        if clock.now() < journal.due_at and not journal.is_asked_for:
            return "not yet"
        journal.begin(clock.wall())
        return None


class Stage(Thought[int]):
    """Done once in each dream. It commits as it goes, so speech loses only the request in flight."""

    tries = 1
    share_of_time = 1.0  # it starts no request once the dream has spent this much of its time

    @abstractmethod
    async def dream(self) -> None: ...

    def waiting(self) -> Iterable[int]:
        dream = self.board.dreams.last
        return [] if self.name in dream.stages_done else [dream.number]

    async def think(self, item: int) -> None:
        await self.dream()
        self.board.dreams.add("stages_done", self.name)

    def gave_up(self, item: int, fault: Fault) -> None:
        self.board.dreams.add("notes", f"{self.name}: {fault}")
        self.board.dreams.add("stages_done", self.name)

    @property
    def has_time(self) -> bool:
        allowed = self.share_of_time * self.board.settings.dreams.model_seconds
        return self.board.dreams.last.model_seconds < allowed

    async def answer(self, form: type[_Form], instructions: str, evidence: str, tokens: int) -> _Form | None:
        """None if it was invalid. A request that is cut short is charged for too."""
        journal, began, answer = self.board.dreams, self.board.clock.now(), None
        try:
            answer = await ask(self.board, form, instructions, evidence, tokens)
        except InvalidAnswer as invalid:
            if (note := f"{self.name}: {invalid}") not in journal.last.notes:
                journal.add("notes", note)
        finally:
            journal.note(model_seconds=journal.last.model_seconds + self.board.clock.now() - began)
        journal.add("answers", (form.__name__, answer is not None))
        return answer

    async def revise(self, draft: Draft) -> str:
        version = await self.board.store.commit(revise, draft)
        self.board.mind.stale = True
        if draft.name not in self.board.dreams.last.revised:
            self.board.dreams.add("revised", draft.name)
        return version


class Wake(Leaf):
    title = "Wake"

    def update(self) -> Status:
        self.board.dreams.note(ended=True)
        return Status.SUCCESS
