"""Background thought: when it may run, and how often a piece of it may fail."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from config.faults import Fault, as_fault

from ..blackboard import Blackboard
from ..learn.chores import Chore
from ..nodes import Question

_Item = TypeVar("_Item", bound=Hashable)

REMEMBERED_FAILURES = 1000


class Lull(Question):
    """A server may keep one prompt in its cache, so thought stays away while a conversation may go on."""

    title = "A lull?"

    def __init__(self, board: Blackboard, seconds: float, from_start: bool = True) -> None:
        """With `from_start`, starting up counts as speech: whoever started it is likely to say something."""
        super().__init__(board)
        self._seconds = seconds
        self._began = board.clock.now() if from_start else float("-inf")

    def why_not(self) -> str | None:
        if self.board.clock.now() - max(self.board.sight.spoke_at, self._began) < self._seconds:
            return f"it has not been quiet for {self._seconds:g} s"
        return None if self.board.chat.part else "the chat model is not ready"


@dataclass(frozen=True)
class _Failures:
    count: int = 0
    retry_at: float = float("-inf")


class Thought(Chore[_Item]):
    """Gathers evidence, asks the model and commits. Being cut short by speech does not count as a try."""

    tries = 2
    retry_seconds = 60.0

    def __init__(self, board: Blackboard) -> None:
        super().__init__(board)
        self._failures: dict[_Item, _Failures] = {}

    @abstractmethod
    def waiting(self) -> Iterable[_Item]:
        """What there is to think about, most urgent first. It is asked at every tick."""

    @abstractmethod
    async def think(self, item: _Item) -> None:
        """Once this returns, `waiting` must leave the item out."""

    def gave_up(self, item: _Item, fault: Fault) -> None:
        """The last try has failed."""

    def pick(self) -> _Item | None:
        now = self.board.clock.now()
        for item in self.waiting():
            failures = self._failures.get(item, _Failures())
            if failures.count < self.tries and now >= failures.retry_at:
                return item
        return None

    async def do(self, item: _Item) -> None:
        try:
            await self.think(item)
        except Exception as error:
            count = self._failures.pop(item, _Failures()).count + 1
            self._failures[item] = _Failures(count, self.board.clock.now() + self.retry_seconds)
            if len(self._failures) > REMEMBERED_FAILURES:
                del self._failures[next(iter(self._failures))]
            if count == self.tries:
                self.gave_up(item, as_fault(error, self.name))
            raise
        self._failures.pop(item, None)
