"""Where one episode ends and the next begins."""

from __future__ import annotations

from dataclasses import dataclass

from .database import column, insert, rows
from .schema import Episode

QUIET_SCENE_SECONDS = 8
QUIET_CONVERSATION_SECONDS = 20 * 60
PEOPLE_CHANGE = 0.45  # the share of the people that differ
DIRECTION_CHANGE_DEGREES = 35


@dataclass(frozen=True)
class Moment:
    time: float
    speech: bool
    scene: str  # a camera, or how the words arrived
    people: frozenset[str] = frozenset()
    direction_degrees: float | None = None


def boundary(before: Moment | None, now: Moment) -> str | None:
    """Why `now` begins a new episode, if it does."""
    if before is None:
        return "start"
    if now.speech != before.speech:
        return "speech"
    if abs(now.time - before.time) > (QUIET_CONVERSATION_SECONDS if now.speech else QUIET_SCENE_SECONDS):
        return "inactivity"
    if now.scene != before.scene:
        return "scene"
    if len(now.people ^ before.people) > PEOPLE_CHANGE * len(now.people | before.people):
        return "people"
    if now.direction_degrees is not None and before.direction_degrees is not None:
        turned = abs((now.direction_degrees - before.direction_degrees + 180) % 360 - 180)
        if turned > DIRECTION_CHANGE_DEGREES:
            return "direction"
    return None


def starts(since: float) -> list[float]:
    return column("SELECT started FROM episode WHERE started >= ? ORDER BY started", since)


class Episodes:
    """Cuts one stream of events."""

    def __init__(self) -> None:
        self.last: Moment | None = None
        self._id = 0

    def place(self, now: Moment) -> int:
        """The id of the episode that `now` belongs to."""
        reason = boundary(self.last, now)
        if reason or not self._extend(now.time):
            self._id = insert(Episode, began_by=reason or "start", started=now.time, ended=now.time)
        self.last = now
        return self._id

    def _extend(self, time: float) -> bool:
        """False if the episode has been forgotten meanwhile."""
        rows("UPDATE episode SET ended = max(ended, ?) WHERE id = ?", time, self._id)
        return rows("SELECT changes()") == [(1,)]
