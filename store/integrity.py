"""A quick look for damage in the database file, which creates, migrates and locks nothing."""

from __future__ import annotations

import sqlite3
import time
from pathlib import Path

from . import migrations
from .database import FILE_NAME, as_faults, column, db

STEPS_BETWEEN_LOOKS_AT_THE_CLOCK = 10_000


def is_intact(data_dir: Path, seconds: float) -> bool | None:
    """Unknown if there is too much to read in that time."""
    deadline = time.monotonic() + seconds
    with as_faults(data_dir), db.at(data_dir / FILE_NAME):
        migrations.version()  # refuses a newer program's store
        db.connection().set_progress_handler(
            lambda: time.monotonic() > deadline, STEPS_BETWEEN_LOOKS_AT_THE_CLOCK
        )
        try:
            return column("PRAGMA quick_check(1)") == ["ok"]
        except sqlite3.OperationalError:
            if time.monotonic() > deadline:
                return None
            raise
