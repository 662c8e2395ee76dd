"""The memory, as the rest of the program sees it."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import IO, Any, TypeVar

from config.settings import MemorySettings

from . import (
    archive,
    checks,
    claims,
    decisions,
    embedding,
    forgetting,
    galleries,
    graph,
    history,
    inspector,
    recordings,
    retention,
    retrieval,
    sight_recorder,
    traces,
    word_search,
)
from .backlog import Entry
from .clock import Clock, read_system_clock
from .embedding import Embedder
from .follower import Follower
from .ledger import Ledger
from .reader import Reader
from .records import Hit, ImportRecord, Record, TurnRecord
from .room_map import MapShelf
from .schema import Kind
from .world.queries import World
from .writer import Shift, Writer

_T = TypeVar("_T")

FRESH_EVERY_SECONDS = 0.5
FLUSH_SECONDS = 1


class Store:
    """It outlives its connections. Every coroutine but `connect` and `watch` may run on any event loop.

    Reads work whether or not it is connected. Records wait for a connection; other changes raise a `Fault`.
    """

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
        self.on_forgotten: Callable[[], None] | None = None  # from any thread, whichever process forgot
        self._clock = clock
        self._ledger = Ledger(data_dir, clock)
        self._reader = Reader(data_dir)
        self.world = World(self._reader, lambda: self.embedder)
        self._follower = Follower(self._reader, lambda: self.embedder, self._forgot)
        self._writer = Writer(self._ledger, patience_seconds, self._follower.wake)
        self._shift = Shift()
        self.room_map = MapShelf(self._read, self._change, self._ledger.media)

    @property
    def description(self) -> str:
        dropped = self._writer.backlog.dropped
        search = "words and meaning" if self.embedder else "words alone"
        return f"SQLite, searched by {search}" + (f"; {dropped:,} records were dropped" if dropped else "")

    @contextlib.asynccontextmanager
    async def connect(self) -> AsyncIterator[Store]:
        """Fails for as long as writes cannot land. Leaving flushes what it can in a second."""
        shift = self._shift = self._writer.start()
        endings: list[Future[Any]] = [shift.ended]
        try:
            if fault := await asyncio.wrap_future(shift.opened):
                raise fault
            await asyncio.to_thread(self._follower.notice_forgetting)
            endings.append(self._follower.start(self._writer, shift.stop))
            with self._reader.ready_to_search():
                yield self
        finally:
            self._writer.stop(shift)
            self._follower.wake()
            await asyncio.wait(list(map(asyncio.wrap_future, endings)), timeout=FLUSH_SECONDS)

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

    async def query(self, read: Callable[..., _T], *arguments: Any) -> _T:
        """Any function of this package that reads. It sees every record written before it."""
        return await self._after_writes(read, *arguments)

    async def commit(self, change: Callable[..., _T], *arguments: Any) -> _T:
        """Any function of this package that takes the ledger first, in one transaction."""
        return await self._edit(lambda ledger, _: change(ledger, *arguments))

    # Recalling

    async def search(
        self,
        query: str,
        limit: int = 10,
        *,
        present: Iterable[str] = (),
        now: float | None = None,
        relevant_only: bool = False,
    ) -> list[Hit]:
        """The best hits first. `relevant_only` keeps just what people said that is related and current."""
        self._follower.make_way()
        now = time.time() if now is None else now
        asked = retrieval.Query(query, limit, now, tuple(present), relevant_only)
        return await asyncio.to_thread(self._reader.with_index, retrieval.search, self.embedder, asked)

    async def turns(self, limit: int = 50, before: str | None = None) -> list[TurnRecord]:
        """Newest first, starting after the turn whose id is `before`."""
        return await self._read(history.turns, limit, before)

    async def turn(self, turn_id: str) -> TurnRecord | None:
        return await self._read(history.turn, turn_id)

    async def decision(self, decision_id: str | None, spoke: bool | None = None) -> decisions.Decision | None:
        """By its id, or else the latest."""
        if decision_id:
            return await self._read(decisions.find, decision_id)
        return await self._read(decisions.latest, spoke)

    async def media(self, evidence_id: str) -> tuple[bytes, str] | None:
        """A recording or picture, and its content type."""
        return await self._read(history.media, self._ledger.media, evidence_id)

    async def inspect(self, evidence_id: str) -> inspector.Inspection | None:
        return await self._read(inspector.inspect, evidence_id)

    async def profile(self, entity: str, limit: int = 50) -> inspector.Profile | None:
        return await self._read(inspector.profile, entity, limit)

    async def entities_named(self, text: str) -> list[graph.Node]:
        """The people and things that a name, or a sentence, names."""
        return await self._read(graph.named, text)

    async def overview(self, limit: int = 500) -> graph.Graph:
        return await self._read(graph.overview, limit)

    async def neighbourhood(self, entity: str, hops: int = 1, limit: int = graph.MOST_NODES) -> graph.Graph:
        return await self._read(graph.neighbourhood, entity, hops, limit)

    async def link_evidence(self, link: graph.Link, limit: int = 50) -> tuple[inspector.Item, ...]:
        return await self._read(lambda: inspector.items(graph.link_evidence(link, limit)))

    # What the eyes have learned

    async def faces(self, model: str) -> list[galleries.Exemplar]:
        return await self._after_writes(galleries.exemplars, (Kind.FACE, Kind.OPT_OUT), model)

    async def things(self, model: str) -> list[galleries.Exemplar]:
        return await self._after_writes(galleries.exemplars, (Kind.APPEARANCE,), model)

    async def labels(self, entities: Sequence[str]) -> dict[str, galleries.Label]:
        return await self._after_writes(galleries.labels, entities)

    async def due_for_review(self, model: str, after_seconds: float) -> galleries.Look | None:
        return await self._read(galleries.due_for_review, model, after_seconds)

    async def album(self, people: bool, limit: int = 48) -> galleries.Album:
        return await self._read(galleries.album, people, limit)

    async def opt_out(self, entity: str) -> None:
        await self._edit(sight_recorder.opt_out, entity)

    # Editing by hand. What is said aloud goes in its turn's `facts` instead.

    async def rename(self, entity: str, name: str) -> None:
        await self._edit(claims.rename, entity, name)

    async def correct(self, evidence_id: str, text: str) -> str:
        """Supersede an item with a note, and return the note's id."""
        return str(await self._edit(claims.correct_by_hand, evidence_id, text))

    async def merge(self, entity: str, into: str) -> None:
        await self._edit(claims.merge, entity, into)

    async def unmerge(self, entity: str) -> None:
        await self._edit(claims.unmerge, entity)

    # Forgetting

    async def preview(self, selection: forgetting.Selection) -> forgetting.Preview:
        return await self._read(forgetting.preview, selection)

    async def forget(self, selection: forgetting.Selection) -> forgetting.Forgotten:
        """Erase it and all that was derived from it, then search the data directory for what is left."""
        erased = await self._change(forgetting.forget, selection)
        await self.notice_forgetting()
        needles = await self._read(traces.needles, erased.needles, word_search.all_that_is_kept())
        left = await asyncio.to_thread(traces.scan, self.data_dir, needles)
        return forgetting.Forgotten(erased.preview.total, erased.preview.kinds, sum(left.values()), left)

    async def delete_recording(self, recording_id: str) -> bool:
        return await self._change(recordings.erase, recording_id)

    async def notice_forgetting(self) -> None:
        """Call `on_forgotten` now if it is due, and not when the store next looks."""
        await asyncio.to_thread(self._follower.notice_forgetting)

    async def tidy(self, limits: MemorySettings) -> retention.Tidied:
        """Retention, then the disk quota, then a checkpoint."""
        return await self._change(retention.tidy, limits)

    # Upkeep

    async def import_lines(self, lines: Sequence[ImportRecord]) -> int:
        """In one transaction. Returns how many were new."""
        return await self._change(lambda _: self._writer.recorder.import_lines(lines))

    async def embed_waiting(self, embedder: Embedder, limit: int) -> int:
        """Embed items that have no vector, on two cores, for a command that is in a hurry."""
        waiting = await self._read(embedding.waiting, limit)
        if waiting:
            vectors = await embedding.embed_in_halves(embedder, list(waiting.values()))
            await self._change(embedding.keep, list(waiting), vectors)
        return len(waiting)

    async def verify(self) -> list[checks.Problem]:
        suspects = await self._read(checks.altered_files, self._ledger.media)
        return await self._read(checks.row_problems) + await self._change(checks.file_problems, suspects)

    async def audit(self, limits: MemorySettings) -> checks.Audit:
        return await self._read(checks.audit, self._ledger, limits)

    async def export(self, stream: IO[str]) -> None:
        await self._read(archive.export, stream)

    async def _read(self, function: Callable[..., _T], *arguments: Any) -> _T:
        return await asyncio.to_thread(self._reader.read, function, *arguments)

    async def _change(self, job: Callable[..., _T], *arguments: Any) -> _T:
        return await asyncio.wrap_future(self._writer.run(lambda ledger: job(ledger, *arguments)))

    async def _after_writes(self, read: Callable[..., _T], *arguments: Any) -> _T:
        """A read that sees every record written before it."""
        await self._change(lambda _: None)
        return await self._read(read, *arguments)

    async def _edit(self, edit: Callable[..., _T], *arguments: Any) -> _T:
        def in_one_transaction(ledger: Ledger) -> _T:
            with ledger.transaction():
                return edit(ledger, self._clock().wall, *arguments)

        return await self._change(in_one_transaction)

    def _forgot(self) -> None:
        if self.on_forgotten:
            self.on_forgotten()
