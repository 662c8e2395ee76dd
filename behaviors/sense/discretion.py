"""Keeps "don't remember me" in force when a track breaks, as it does whenever someone leans out of view."""

from __future__ import annotations

from collections.abc import Iterable

from .track import Track

LINGER_SECONDS = 10


class Discretion:
    def __init__(self) -> None:
        self._seen_at: dict[str, float] = {}  # of private tracks
        self.unsure_until: float | None = None  # while the cameras may have missed a private person

    def follow(self, tracks: Iterable[Track], now: float) -> bool:
        """True at the moment that the last private person counts as gone."""
        seen_at = self._seen_at | {track.id: now for track in tracks if track.private}
        self._seen_at = {track: at for track, at in seen_at.items() if now - at < LINGER_SECONDS}
        return bool(seen_at) and not self._seen_at

    def may_cover(self, newcomer: Track) -> bool:
        """They may be a private person, unless the two were seen side by side."""
        return any(track not in newcomer.beside for track in self._seen_at)
