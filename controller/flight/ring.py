"""The last minute, in memory. It is kept in stretches that each begin at rest, so any can be the first."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field

from .tape import Entry, Opening, Tape

SECONDS = 60
LONGEST_SECONDS = 180  # it reaches further back when the minute began in the middle of a turn
STRETCH_SECONDS = 2
MOST_BYTES = 32 << 20
ENTRY_BYTES = 200


@dataclass
class _Stretch:
    opening: Opening
    entries: list[Entry] = field(default_factory=list)
    size: int = 0


class Ring:
    def __init__(self) -> None:
        self._stretches: deque[_Stretch] = deque()
        self._size = 0

    def __bool__(self) -> bool:
        return bool(self._stretches)

    def wants_an_opening(self, now: float) -> bool:
        return not self._stretches or now - self._stretches[-1].opening.at >= STRETCH_SECONDS

    def open(self, opening: Opening) -> None:
        self._stretches.append(_Stretch(opening))

    def add(self, entry: Entry, payload_bytes: int = 0) -> None:
        """Before the first opening, nothing is kept."""
        if self._stretches:
            stretch, size = self._stretches[-1], ENTRY_BYTES + payload_bytes
            stretch.entries.append(entry)
            stretch.size += size
            self._size += size

    def trim(self, now: float) -> None:
        kept = self._stretches
        while kept and (
            (len(kept) > 1 and now - kept[1].opening.at >= SECONDS)
            or now - kept[0].opening.at > LONGEST_SECONDS
            or self._size > MOST_BYTES
        ):
            self._size -= kept.popleft().size

    def clear(self) -> None:
        self._stretches.clear()
        self._size = 0

    def tape(self) -> Tape:
        entries = tuple(entry for stretch in self._stretches for entry in stretch.entries)
        return Tape(self._stretches[0].opening, entries)
