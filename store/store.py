"""The memory, as the rest of the program sees it."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable, Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from . import history, retrieval
from .backlog import Entry
from .clock import Clock, read_system_clock
from .embedding import Embedder
from .follower import Follower
from .ledger import Ledger
from .reader import Reader
from .records import Hit, Record, TurnRecord
from .schema import Evidence
from .writer import Shift, Writer

_T = TypeVar("_T")

FRESH_EVERY_SECONDS = 0.5
FLUSH_SECONDS = 1


class Store:
    """It outlives its connections. Every coroutine but `connect` and `watch` may run on any event loop."""

    def __init__(
        self,
        data_dir: Path,
        embedder: Embedder | None = None,
        *,
        patience_seconds: float = 2,
        clock: Clock = read_system_clock,
    ) -> None:
        self.data_dir = data_dir
        self.embedder = embedder
        self.on_forgotten: Callable[[], None] | None = None
        self._ledger = Ledger(data_dir, clock)
        self._reader = Reader(data_dir)
        self._follower = Follower(self._reader, lambda: self.embedder, self._forgot)
        self._writer = Writer(self._ledger, patience_seconds, self._follower.wake)
        self._shift = Shift()

    @property
    def description(self) -> str:
        dropped = self._writer.backlog.dropped
        search = "words and meaning" if self.embedder else "words alone"
        return f"SQLite, searched by {search}" + (f"; {dropped:,} records were dropped" if dropped else "")

    @contextlib.asynccontextmanager
    async def connect(self) -> AsyncIterator[Store]:
        """Fails for as long as writes cannot land. Leaving flushes what it can in a second."""
        shift = self._shift = self._writer.start()
        try:
            if fault := await asyncio.wrap_future(shift.opened):
                raise fault
            await asyncio.to_thread(self._follower.notice_forgetting)
            self._follower.start(self._writer, shift.stop)
            yield self
        finally:
            self._writer.stop(shift)
            self._follower.wake()
            await asyncio.wait([asyncio.wrap_future(shift.ended)], timeout=FLUSH_SECONDS)

    async def watch(self, fresh: Callable[[], None]) -> None:
        """Call `fresh` while writes can land, and raise the fault once they cannot."""
        ended = asyncio.wrap_future(self._shift.ended)
        while not ended.done():
            fresh()
            await asyncio.wait([ended], timeout=FRESH_EVERY_SECONDS)
        if fault := ended.result():
            raise fault

    def write(self, record: Record) -> Future[None]:
        """From any thread, connected or not. The future ends once the record is durable, or was dropped."""
        return self._writer.backlog.add(Entry(record))

    async def search(
        self,
        query: str,
        limit: int = 10,
        *,
        present: Iterable[str] = (),
        exclude_turns: Iterable[str] = (),
        now: float | None = None,
        relevant_only: bool = False,
    ) -> list[Hit]:
        """The best hits first. `relevant_only` keeps just what is fit for a prompt."""
        self._follower.make_way()
        now = time.time() if now is None else now
        asked = retrieval.Query(query, limit, now, tuple(present), tuple(exclude_turns), relevant_only)
        return await asyncio.to_thread(self._reader.with_index, retrieval.search, self.embedder, asked)

    async def turns(self, limit: int = 50, before: str | None = None) -> list[TurnRecord]:
        """Newest first, starting after the turn whose id is `before`."""
        return await self._read(history.turns, limit, before)

    async def turn(self, turn_id: str) -> TurnRecord | None:
        return await self._read(history.turn, turn_id)

    async def media(self, evidence_id: str) -> tuple[bytes, str] | None:
        """A recording or picture and its content type."""

        def load() -> tuple[bytes, str] | None:
            row = Evidence.get_or_none(id=Ledger.existing(evidence_id))
            content = self._ledger.media.read(row.media) if row and row.media else None
            return (content, row.label) if content else None

        return await self._read(load)

    async def _read(self, function: Callable[..., _T], *arguments: Any) -> _T:
        return await asyncio.to_thread(self._reader.read, function, *arguments)

    def _forgot(self) -> None:
        if self.on_forgotten:
            self.on_forgotten()
