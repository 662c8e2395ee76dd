"""One number that says how much looking the room deserves."""

from __future__ import annotations


class Governor:
    """Alertness is 1 at a stir (a person, speech, something new), and `floor` from `decay_seconds` later."""

    def __init__(self, floor: float = 0.025, decay_seconds: float = 20) -> None:
        self._floor = floor
        self._decay_seconds = decay_seconds
        self._stirred_at: float | None = None

    def stir(self, now: float) -> None:
        self._stirred_at = now

    def alertness(self, now: float) -> float:
        if self._stirred_at is None:  # waking counts, or a room that is empty from the start would never calm
            self._stirred_at = now
        quiet_seconds = max(0.0, now - self._stirred_at)
        return self._floor ** min(1.0, quiet_seconds / self._decay_seconds)
