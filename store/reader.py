"""Reads, from any thread, each on its own connection and one snapshot. They do not need the writer."""

from __future__ import annotations

import contextlib
import sqlite3
import threading
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any, TypeVar

from config.faults import Fault

from . import migrations
from .database import FILE_NAME, as_faults, connect, db, transaction
from .index import Index

_T = TypeVar("_T")


class Reader:
    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._index = Index()
        self._index_lock = threading.Lock()
        self._for_searches: sqlite3.Connection | None = None
        self._prompt_lock = threading.Lock()
        self._for_prompts: sqlite3.Connection | None = None

    @contextlib.contextmanager
    def ready_to_search(self) -> Iterator[None]:
        """Keeps two connections open, since a new one must first parse the whole schema."""
        with as_faults(self._data_dir):
            self._for_searches = connect(self._data_dir / FILE_NAME)
            self._for_prompts = connect(self._data_dir / FILE_NAME)
        try:
            yield
        finally:
            self._for_searches = self._for_prompts = None  # each closes once no read holds it

    def read(self, function: Callable[..., _T], *arguments: Any) -> _T:
        with self._snapshot():
            return function(*arguments)

    def read_promptly(self, function: Callable[..., _T], *arguments: Any) -> _T:
        """For a short read that a reply waits for, beside its search."""
        with self._prompt_lock, self._snapshot(self._for_prompts):
            return function(*arguments)

    def with_index(self, function: Callable[..., _T], *arguments: Any) -> _T:
        """The snapshot is taken under the lock, so the index is never ahead of it."""
        with self._index_lock, self._snapshot(self._for_searches):
            self._index.refresh()
            return function(self._index, *arguments)

    def commits(self) -> Generator[int, None, None]:
        """A number that changes with every commit, by any process. It costs far less than a read."""
        with as_faults(self._data_dir), contextlib.closing(connect(self._data_dir / FILE_NAME)) as connection:
            while True:
                yield connection.execute("PRAGMA data_version").fetchall()[0][0]

    @contextlib.contextmanager
    def _snapshot(self, connection: sqlite3.Connection | None = None) -> Iterator[None]:
        connected = db.on(connection) if connection else db.at(self._data_dir / FILE_NAME)
        with as_faults(self._data_dir), connected, transaction("DEFERRED"):
            if migrations.version() < migrations.latest():
                raise Fault("The memory is not ready yet", "try again in a moment")
            yield
