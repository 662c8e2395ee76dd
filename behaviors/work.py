"""The coroutines that leaves have started."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine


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

    async def stand_by(self, event: asyncio.Event) -> None:
        """Wait for something that takes the clock's time. A replay moves its clock on meanwhile."""
        task = asyncio.current_task()
        assert task
        self.running.discard(task)
        self.wake()
        await event.wait()
        self.running.add(task)

    def _ended(self, task: asyncio.Task[None]) -> None:
        self.running.discard(task)
        if not task.cancelled():
            task.exception()  # its leaf may never ask, if the draft was thrown away meanwhile
        self.wake()
