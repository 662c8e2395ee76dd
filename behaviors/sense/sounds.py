"""The sounds that are fresh enough to mention."""

from __future__ import annotations

from collections.abc import Iterable

FRESH_SECONDS = 90
MENTIONED = 5


class RecentSounds:
    def __init__(self) -> None:
        self.last_turn: str | None = None  # the newest one whose audio was classified
        self._heard_at: dict[str, float] = {}

    def add(self, labels: Iterable[str], now: float) -> None:
        newest_first = dict.fromkeys(labels, now)
        newest_first |= {label: at for label, at in self._heard_at.items() if label not in newest_first}
        self._heard_at = dict(list(newest_first.items())[:MENTIONED])

    def labels(self, now: float) -> tuple[str, ...]:
        return tuple(label for label, at in self._heard_at.items() if now - at < FRESH_SECONDS)
