"""The thread that follows commits, ours or another process's: it embeds, and it notices forgetting."""

from __future__ import annotations

import contextlib
import functools
import logging
import threading
import time
from collections.abc import Callable

from config.faults import Fault

from . import embedding
from .database import column
from .embedding import Embedder
from .reader import Reader
from .writer import Writer

log = logging.getLogger(__name__)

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

    def start(self, writer: Writer, stop: threading.Event) -> None:
        threading.Thread(target=self._follow, args=(writer, stop), name="store follower", daemon=True).start()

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
        while not stop.is_set():
            self._wake.clear()
            with contextlib.suppress(Fault):  # the store's and the model's own watchers report these
                self.notice_forgetting()
                if embedder := self._embedder():
                    self._embed(writer, embedder)
                    self._reader.with_index(lambda _: None)  # so that no search has to load it
            self._wake.wait(POLL_SECONDS)

    def _embed(self, writer: Writer, embedder: Embedder) -> None:
        texts = self._reader.read(embedding.waiting, BATCH)
        if texts and (len(texts) < BATCH or time.monotonic() >= self._rest_until):
            vectors = embedder.embed(list(texts.values()))
            writer.run(functools.partial(embedding.keep, ids=list(texts), vectors=vectors)).result()
