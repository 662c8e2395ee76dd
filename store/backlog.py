"""The bounded queue in front of the writer. It outlives any one connection."""

from __future__ import annotations

import itertools
import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from config.faults import Fault

from .records import Record, TurnRecord

log = logging.getLogger(__name__)

MOST_RECORDS = 10_000  # only turns may use the second half
MOST_AUDIO_BYTES = 64 << 20
BATCH = 500


def uncancellable() -> Future[Any]:
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()
    return future


@dataclass(frozen=True, eq=False)
class Entry:
    """A record, or a job that runs alone and makes its own transactions."""

    work: Record | Callable[..., Any]
    future: Future[Any] = field(default_factory=uncancellable)

    @property
    def is_job(self) -> bool:
        return callable(self.work)

    @property
    def audio_bytes(self) -> int:
        return len(self.work.audio or b"") if isinstance(self.work, TurnRecord) else 0


class Backlog:
    def __init__(self) -> None:
        self.dropped = 0
        self._entries: deque[Entry] = deque()
        self._audio_bytes = 0
        self._dropping = False
        self._changed = threading.Condition()

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, entry: Entry) -> Future[Any]:
        room = MOST_RECORDS if entry.is_job or isinstance(entry.work, TurnRecord) else MOST_RECORDS // 2
        with self._changed:
            if len(self) < room and self._audio_bytes + entry.audio_bytes <= MOST_AUDIO_BYTES:
                self._entries.append(entry)
                self._audio_bytes += entry.audio_bytes
                self._changed.notify_all()
                return entry.future
            self.dropped += 1
            began, self._dropping = not self._dropping, True
        fault = Fault(
            f"A {type(entry.work).__name__} was dropped, because too much is waiting to be stored",
            "clear the store's fault",
        )
        if began:
            log.warning("%s", fault)
        entry.future.set_exception(fault)
        return entry.future

    def next_batch(self, stop: threading.Event | None = None) -> list[Entry]:
        """The first job or the records before it, left in the queue. With `stop`, it waits."""
        with self._changed:
            if stop:
                self._changed.wait_for(lambda: self._entries or stop.is_set())
            first = list(itertools.islice(self._entries, BATCH))
        return list(itertools.takewhile(lambda entry: not entry.is_job, first)) or first[:1]

    def remove(self, entries: list[Entry]) -> None:
        with self._changed:
            for entry in entries:
                self._entries.remove(entry)
                self._audio_bytes -= entry.audio_bytes
            if self._dropping and not self._entries:
                self._dropping = False
                log.warning("The store has caught up; %d records have been dropped in all", self.dropped)

    def refuse_jobs(self, fault: Fault) -> None:
        """Someone is waiting for each job, so jobs do not wait out a fault as records do."""
        with self._changed:
            jobs = [entry for entry in self._entries if entry.is_job]
            self.remove(jobs)
        for job in jobs:
            job.future.set_exception(fault)

    def wake(self) -> None:
        with self._changed:
            self._changed.notify_all()
