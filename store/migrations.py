"""The schema's version, and the steps that bring an older store up to it."""

from __future__ import annotations

from collections.abc import Callable

from config.faults import Fault

from .database import db, transaction
from .schema import WORD_INDEX, State
from .tables import TABLES


def _add_tables() -> None:
    """Version 2 has more tables and indexes than version 1, and changes none."""
    db.create_tables(TABLES, safe=True)


# A new store is made from `schema.py`. A change there needs a step here, from version N to N + 1.
STEPS: list[Callable[[], None]] = [_add_tables]


def latest() -> int:
    return len(STEPS) + 1


def version() -> int:
    """The open store's version, which is 0 for an empty file."""
    found = db.pragma("user_version")
    if found > latest():
        raise Fault(
            f"The memory was written by a newer egg-controller (its version is {found}, not {latest()})",
            "update egg-controller, or choose another data_dir",
        )
    return found


def migrate() -> None:
    """All the steps or none."""
    if version() == latest():
        return
    with transaction():
        found = version()  # another process may have been first
        for step in STEPS[found - 1 :] if found else [_create]:
            step()
        db.pragma("user_version", latest())


def _create() -> None:
    db.create_tables(TABLES)
    for statement in WORD_INDEX:
        db.execute_sql(statement)
    State.create()
