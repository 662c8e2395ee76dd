"""The Tidy branch. It needs no model, so it runs even in a room that is never quiet."""

from __future__ import annotations

import asyncio
import ctypes

from .blackboard import Blackboard
from .nodes import Job, Question

FIRST_AFTER_SECONDS = 60
EVERY_SECONDS = 600


class Due(Question):
    title = "Due?"

    def __init__(self, board: Blackboard) -> None:
        super().__init__(board)
        self._due_at = board.clock.now() + FIRST_AFTER_SECONDS

    def why_not(self) -> str | None:
        if (now := self.board.clock.now()) < self._due_at:
            return "not yet"
        self._due_at = now + EVERY_SECONDS
        return None


class Sweep(Job):
    """Retention, then the disk quota, then a checkpoint; then freed memory goes back to the system."""

    title = "Sweep the store"

    async def start(self) -> None:
        await self.board.store.tidy(self.board.settings.memory)
        # glibc keeps the room that each photo and frame once took, for as long as the process lives.
        await asyncio.to_thread(ctypes.CDLL(None).malloc_trim, 0)
