"""The one thread that changes the store."""

from __future__ import annotations

import logging
import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, cast

from config.faults import Fault

from . import migrations
from .backlog import Backlog, Entry, uncancellable
from .database import FILE_NAME, as_faults, connect, db, fault_for, make_private, prepare_for_writing
from .ledger import Ledger
from .recorder import Recorder
from .records import Record

log = logging.getLogger(__name__)

CLOSED = Fault("The memory is not open for changes", "try again in a moment")


@dataclass(frozen=True)
class Shift:
    """One connection's life. Each future ends with the fault, or with None."""

    opened: Future[Fault | None] = field(default_factory=uncancellable)
    ended: Future[Fault | None] = field(default_factory=uncancellable)
    stop: threading.Event = field(default_factory=threading.Event)


class Writer:
    def __init__(self, ledger: Ledger, patience_seconds: float, committed: Callable[[], None]) -> None:
        self.backlog = Backlog()
        self.recorder = Recorder(ledger)
        self._ledger = ledger
        self._patience_seconds = patience_seconds
        self._committed = committed
        self._refusal: Fault | None = CLOSED
        self._on_duty = threading.Lock()
        self._admitting = threading.Lock()
        self._anchor: sqlite3.Connection | None = None

    def start(self) -> Shift:
        shift = Shift()
        threading.Thread(target=self._work, args=(shift,), name="store writer", daemon=True).start()
        return shift

    def stop(self, shift: Shift) -> None:
        shift.stop.set()
        self.backlog.wake()

    def run(self, job: Callable[[Ledger], Any]) -> Future[Any]:
        with self._admitting:
            if self._refusal:
                raise Fault(self._refusal.cause, self._refusal.remedy)
            return self.backlog.add(Entry(job))

    def _work(self, shift: Shift) -> None:
        fault = None
        with self._on_duty:
            try:
                with as_faults(self._ledger.data_dir):
                    self._serve(shift)
            except Exception as error:
                fault = error if isinstance(error, Fault) else _unexpected(error)
            with self._admitting:
                self._refusal = fault or CLOSED
            self.backlog.refuse_jobs(self._refusal)
        if not shift.opened.done():
            shift.opened.set_result(fault)
        shift.ended.set_result(fault)

    def _serve(self, shift: Shift) -> None:
        path = self._ledger.data_dir / FILE_NAME
        if not path.exists():
            make_private(path.parent)
            path.touch(0o600)
        with db.at(path, self._patience_seconds):
            migrations.version()  # refuses a newer store before anything is changed
            self._ledger.media.path.mkdir(0o700, exist_ok=True)
            prepare_for_writing()
            migrations.migrate()
            # Readers need the WAL's index file, and on a full disk they could not make it again.
            self._anchor = self._anchor or connect(path)
            self._anchor.execute("PRAGMA user_version")
            self._ledger.media.unsettled = True
            self._write(self.backlog.next_batch())  # even an empty batch proves that writes can land
            self._refusal = None
            shift.opened.set_result(None)
            while batch := self.backlog.next_batch(shift.stop):
                if batch[0].is_job:
                    self._run(batch[0])
                else:
                    self._write(batch)
            self._anchor.close()
            self._anchor = None

    def _write(self, batch: list[Entry]) -> None:
        try:
            with self._ledger.transaction():
                for entry in batch:
                    self.recorder.record(cast(Record, entry.work))
        except Exception as error:
            self.recorder = Recorder(self._ledger)
            if not batch or fault_for(error, self._ledger.data_dir):
                raise
            if len(batch) == 1:
                self.backlog.remove(batch)
                batch[0].future.set_exception(_unexpected(error))
            else:  # one bad record must not take the others with it
                for entry in batch:
                    self._write([entry])
            return
        self.backlog.remove(batch)
        self._committed()
        for entry in batch:
            entry.future.set_result(None)
        self._ledger.settle_media()

    def _run(self, entry: Entry) -> None:
        self.backlog.remove([entry])
        try:
            with as_faults(self._ledger.data_dir):
                result = cast(Callable[[Ledger], Any], entry.work)(self._ledger)
        except Exception as error:
            self.recorder = Recorder(self._ledger)
            entry.future.set_exception(error)
        else:
            self._committed()
            entry.future.set_result(result)


def _unexpected(error: Exception) -> Fault:
    """Only the error's type is told, since its message may quote speech."""
    fault = Fault(f"Something could not be stored ({type(error).__name__})", "report this as a bug")
    fault.__cause__ = error
    log.error("%s", fault)
    return fault
