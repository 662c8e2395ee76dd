"""Saved minutes. Each is evidence with a media file, so it is kept and backed up as raw media is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from config.faults import Fault

from . import lineage
from .database import column, rows
from .ledger import Ledger

RECORDING = "flight recording"
CONTENT_TYPE = "application/gzip"
MOST_KEPT = 20


@dataclass(frozen=True)
class Saved:
    id: str
    time: float
    summary: str
    file: str  # its name in the media folder


def times_forgotten() -> int:
    return column("SELECT forgets FROM state")[0]


def add(ledger: Ledger, time: float, summary: str, content: bytes, forgotten_before: int) -> Saved:
    if times_forgotten() != forgotten_before:
        raise Fault("Something was forgotten meanwhile, so nothing was saved", "save a later minute")
    if len(saved()) >= MOST_KEPT:
        raise Fault(f"There are {MOST_KEPT} saved recordings already", "delete one first")
    file = ledger.media.add(content)
    return Saved(
        str(ledger.evidence(RECORDING, time, summary, label=CONTENT_TYPE, media=file)), time, summary, file
    )


def saved() -> list[Saved]:
    """Newest first."""
    sql = "SELECT CAST(id AS TEXT), time, text, media FROM evidence WHERE kind = ? ORDER BY id DESC"
    return [Saved(*row) for row in rows(sql, RECORDING)]


def erase(ledger: Ledger, recording_id: str) -> bool:
    with ledger.transaction():
        found = column("SELECT id FROM evidence WHERE kind = ? AND id = ?", RECORDING, recording_id)
        lineage.erase(ledger, found)
    ledger.settle_media()
    return bool(found)


def going_with(forgotten: Sequence[int]) -> list[int]:
    """Sound and pictures cannot be searched, so every recording goes when anything else does."""
    kept = column("SELECT id FROM evidence WHERE kind = ?", RECORDING)
    return kept if set(forgotten).difference(kept) else []


def saved_since(time: float) -> list[int]:
    """A recording bears the time at which it ends."""
    return column("SELECT id FROM evidence WHERE kind = ? AND time >= ?", RECORDING, time)
