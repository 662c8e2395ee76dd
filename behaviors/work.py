"""The coroutines that leaves have started."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import TypeVar

_Result = TypeVar("_Result")


class Work:
    """Wakes the tree when a task ends, and lets a replay or a shutdown know what is still running."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self.wake = wake
        self.running: set[asyncio.Task[None]] = set()

    def start(self, coroutine: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(coroutine)
        self.running.add(task)
        task.add_done_callback(self._ended)
        return task

    async def stand_by(self, waiting: Awaitable[_Result]) -> _Result:
        """Wait for something other than a model. A replay moves its clock on meanwhile."""
        task = asyncio.current_task()
        assert task
        self.running.discard(task)
        self.wake()
        result = await waiting
        self.running.add(task)
        return result

    def _ended(self, task: asyncio.Task[None]) -> None:
        self.running.discard(task)
        if not task.cancelled():
            task.exception()  # its leaf may never ask, if the draft was thrown away meanwhile
        self.wake()
