"""What the rest of the home may be told. Whatever leaves by a link is chosen here."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import asdict, dataclass

from behaviors.events import Event, Remembered

from ..loop import Controller

POLL_SECONDS = 0.2
MOST_WAITING = 200


@dataclass(frozen=True)
class Status:
    """It holds no names."""

    floor: str
    muted: bool
    people: int | None  # the most that one camera sees, since views overlap; unknown with no working eye
    sounds: tuple[str, ...]
    faults: Mapping[str, str]

    @classmethod
    def of(cls, controller: Controller) -> Status:
        snapshot, board = controller.snapshot, controller.board
        views = snapshot.views if board.detector.part else ()
        return cls(
            floor=snapshot.floor,
            muted=snapshot.muted,
            people=max((sum(track.is_person for track in view.tracks) for view in views), default=None),
            sounds=board.recent_sounds.labels(board.clock.now()),
            faults={part.name: part.fault for part in snapshot.components if part.fault},
        )


@dataclass(frozen=True)
class EndedTurn:
    id: str
    time: float
    source: str
    outcome: str
    heard: str | None = None
    reply: str | None = None

    @property
    def told(self) -> dict[str, object]:
        return {key: value for key, value in asdict(self).items() if value is not None}


class News:
    """What one link has yet to pass on: the newest status, and a bounded line of turns."""

    def __init__(self, controller: Controller, with_words: bool) -> None:
        self.controller = controller
        self.dropped = 0
        self._with_words = with_words
        self._turns: deque[tuple[int, EndedTurn]] = deque(maxlen=MOST_WAITING)

    def note(self, event: Event) -> None:
        """A turn that is not stored is not told either, nor is talk that was not meant for the device."""
        if not (isinstance(event, Remembered) and event.stored and event.record.addressed):
            return
        record, controller = event.record, self.controller
        off_record = any(
            turn.draft.off_record for turn in controller.conversation.turns if turn.id == record.id
        )
        words = (record.heard, record.reply) if self._with_words and not off_record else ()
        self.dropped += len(self._turns) == MOST_WAITING
        turn = EndedTurn(record.id, record.time, record.source, record.outcome, *words)
        self._turns.append((controller.snapshot.times_forgotten, turn))

    async def follow(
        self,
        tell_status: Callable[[Status], Awaitable[None]],
        tell_turn: Callable[[EndedTurn], Awaitable[None]],
    ) -> None:
        """A turn leaves the line only once it is told, or once anything has been forgotten since it ended."""
        told = None
        while True:
            if (status := Status.of(self.controller)) != told:
                await tell_status(status)
                told = status
            if not self._turns:
                await asyncio.sleep(POLL_SECONDS)
                continue
            times_forgotten, turn = oldest = self._turns[0]
            if times_forgotten == self.controller.snapshot.times_forgotten:
                await tell_turn(turn)
            if self._turns[0] is oldest:
                self._turns.popleft()


async def until_one_ends(*coroutines: Coroutine[None, None, None]) -> None:
    """Then stop the others, and raise what it raised."""
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
