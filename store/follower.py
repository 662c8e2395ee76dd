"""The thread that follows commits, ours or another process's: it embeds, and it notices forgetting."""

from __future__ import annotations

import contextlib
import functools
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from config.faults import Fault

from . import embedding
from .backlog import uncancellable
from .database import column
from .embedding import Embedder
from .reader import Reader
from .writer import Writer

POLL_SECONDS = 0.5
BATCH = 16
TURN_SECONDS = 10  # a search means that someone is waiting for a reply, so a backlog rests for this long


class Follower:
    def __init__(self, reader: Reader, embedder: Callable[[], Embedder | None], forgot: Callable[[], None]):
        self._reader = reader
        self._embedder = embedder
        self._forgot = forgot
        self._wake = threading.Event()
        self._noticing = threading.Lock()
        self._forgets: int | None = None
        self._rest_until = 0.0

    def start(self, writer: Writer, stop: threading.Event) -> Future[None]:
        """The future ends with the thread."""
        ended = uncancellable()

        def follow() -> None:
            while not stop.is_set():
                try:
                    self._follow(writer, stop)
                except Fault:  # the store's own watcher reports it
                    stop.wait(POLL_SECONDS)
            ended.set_result(None)

        threading.Thread(target=follow, name="store follower", daemon=True).start()
        return ended

    def wake(self) -> None:
        self._wake.set()

    def make_way(self) -> None:
        self._rest_until = time.monotonic() + TURN_SECONDS

    def notice_forgetting(self) -> None:
        with self._noticing:
            before, self._forgets = self._forgets, self._reader.read(column, "SELECT forgets FROM state")[0]
            if before not in (None, self._forgets):
                self._forgot()

    def _follow(self, writer: Writer, stop: threading.Event) -> None:
        done = None
        with contextlib.closing(self._reader.commits()) as commits:
            while not stop.is_set():
                embedder = self._embedder()
                if (now := (next(commits), embedder, time.monotonic() < self._rest_until)) != done:
                    done = now
                    self.notice_forgetting()
                    if embedder:
                        self._reader.with_index(lambda _: None)  # so that no search has to load it
                        self._embed(writer, embedder, resting=now[2])
                self._wake.wait(POLL_SECONDS)
                self._wake.clear()

    def _embed(self, writer: Writer, embedder: Embedder, resting: bool) -> None:
        texts = self._reader.read(embedding.waiting, BATCH)
        if texts and not (resting and len(texts) == BATCH):
            vectors = embedder.embed(list(texts.values()))
            writer.run(functools.partial(embedding.keep, ids=list(texts), vectors=vectors)).result()
