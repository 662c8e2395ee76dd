"""The SQLite file: connections, transactions, and its errors as faults."""

from __future__ import annotations

import contextlib
import functools
import os
import sqlite3
import stat
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import peewee

from config.faults import Fault

FILE_NAME = "memory.db"
STORAGE_ERRORS = (peewee.DatabaseError, sqlite3.DatabaseError, OSError)

_WRITING = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = ON",
    f"journal_size_limit = {8 << 20}",
    "cache_size = -16000",
)


class _Database(peewee.SqliteDatabase):
    """The tables are bound to this once; each thread says which file it means."""

    _chosen = threading.local()

    def _connect(self) -> sqlite3.Connection:
        return self._chosen.connection

    def _close(self, conn: sqlite3.Connection) -> None:
        """That is for whoever opened it."""

    @contextlib.contextmanager
    def at(self, path: Path, patience_seconds: float = 5) -> Iterator[None]:
        with contextlib.closing(connect(path, patience_seconds)) as connection, self.on(connection):
            yield

    @contextlib.contextmanager
    def on(self, connection: sqlite3.Connection) -> Iterator[None]:
        self._chosen.connection = connection
        self.connect()
        try:
            yield
        finally:
            self.close()


db = _Database("chosen by each thread", autoconnect=False)


def connect(path: Path, patience_seconds: float = 5) -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?mode=rw"
    return sqlite3.connect(address, patience_seconds, isolation_level=None, check_same_thread=False, uri=True)


def make_private(data_dir: Path) -> None:
    """A folder that others rely on, such as /tmp, keeps its mode; the files in it are private anyway."""
    data_dir.mkdir(0o700, parents=True, exist_ok=True)
    status = data_dir.stat()
    if status.st_uid == os.getuid() and not status.st_mode & stat.S_ISVTX:
        data_dir.chmod(0o700)


def prepare_for_writing() -> None:
    for pragma in _WRITING:
        db.execute_sql(f"PRAGMA {pragma}")


@contextlib.contextmanager
def transaction(mode: str = "IMMEDIATE") -> Iterator[None]:
    """Unlike peewee's, this knows that SQLite rolls back by itself when the disk is full."""
    db.execute_sql(f"BEGIN {mode}")
    try:
        yield
        db.execute_sql("COMMIT")
    finally:
        db.connection().rollback()


def rows(sql: str, *parameters: Any) -> list[Any]:
    """For the hot paths, where building a query would cost more than running it."""
    return db.connection().execute(sql, parameters).fetchall()


def column(sql: str, *parameters: Any) -> list[Any]:
    return [row[0] for row in rows(sql, *parameters)]


def insert(table: type[peewee.Model], *, if_new: bool = False, **values: Any) -> int:
    """Add a row and return its rowid."""
    cursor = db.connection().execute(_insertion(table, tuple(values), if_new), tuple(values.values()))
    return cursor.lastrowid


@functools.cache
def _insertion(table: type[peewee.Model], fields: tuple[str, ...], if_new: bool) -> str:
    columns = ", ".join(f'"{table._meta.fields[name].column_name}"' for name in fields)
    slots = ", ".join("?" * len(fields))
    ending = " ON CONFLICT DO NOTHING" if if_new else ""
    return f'INSERT INTO "{table._meta.table_name}" ({columns}) VALUES ({slots}){ending}'


def fault_for(error: BaseException, data_dir: Path) -> Fault | None:
    """The fault if the storage is to blame, or None if the data or the code is."""
    if isinstance(error, Fault):
        return error
    reason = error.strerror or "" if isinstance(error, OSError) else str(error)
    if "locked" in reason:
        return Fault("Another program holds the memory's write lock", "close that program, or wait for it")
    if "disk is full" in reason or "No space" in reason or "quota" in reason:
        return Fault("The disk that holds the memory is full", f"make room on the disk of {data_dir}")
    if "malformed" in reason or "not a database" in reason:
        return Fault(
            f"{data_dir / FILE_NAME} is damaged", "put a backup back with `egg-controller memory restore`"
        )
    if isinstance(error, (peewee.OperationalError, sqlite3.OperationalError, OSError)):
        return Fault(
            f"The memory could not be read or written ({reason})",
            f"check that {data_dir} is a folder that you may write to, with room on its disk",
        )
    return None


@contextlib.contextmanager
def as_faults(data_dir: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # whoever was reading an export has stopped
        raise
    except STORAGE_ERRORS as error:
        raise (fault_for(error, data_dir) or error) from None
