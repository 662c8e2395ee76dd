"""A device whose blocking calls run on a thread of their own."""

from __future__ import annotations

import asyncio
import contextlib
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeVar

_Device = TypeVar("_Device", bound="ThreadedDevice")

FRESH_EVERY_SECONDS = 0.2
CLOSE_SECONDS = 0.5


class ThreadedDevice(ABC):
    """Opened with `async with`, once. A call that never returns is abandoned along with its thread."""

    description = ""

    @abstractmethod
    def _open(self) -> None: ...

    @abstractmethod
    def _step(self) -> None:
        """One blocking read or write. Returning counts as fresh data."""

    @abstractmethod
    def _close(self) -> None:
        """Called after a successful `_open`, however the work ended."""

    async def __aenter__(self: _Device) -> _Device:
        self._loop = asyncio.get_running_loop()
        self._stopping = threading.Event()
        self._opened, self._ended = asyncio.Event(), asyncio.Event()
        self._error: Exception | None = None
        self._fresh: Callable[[], None] = lambda: None
        threading.Thread(target=self._run, name=type(self).__name__, daemon=True).start()
        try:
            await self._opened.wait()
        except asyncio.CancelledError:
            self._stopping.set()
            raise
        if self._error:
            raise self._error
        return self

    async def __aexit__(self, *_: object) -> None:
        self._stopping.set()
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._ended.wait(), CLOSE_SECONDS)

    async def watch(self, fresh: Callable[[], None]) -> None:
        """Call `fresh` while data flows, and raise what the device raised."""
        self._fresh = fresh
        await self._ended.wait()
        if self._error:
            raise self._error

    def _run(self) -> None:
        try:
            self._open()
            try:
                self._post(self._opened.set)
                self._pump()
            finally:
                self._close()
        except Exception as error:
            self._error = error
        self._post(self._opened.set)
        self._post(self._ended.set)

    def _pump(self) -> None:
        due = 0.0
        while not self._stopping.is_set():
            self._step()
            if (now := time.monotonic()) >= due:
                due = now + FRESH_EVERY_SECONDS
                self._post(self._fresh)

    def _post(self, call: Callable[[], None]) -> None:
        with contextlib.suppress(RuntimeError):  # an abandoned thread can outlive the loop
            self._loop.call_soon_threadsafe(call)
