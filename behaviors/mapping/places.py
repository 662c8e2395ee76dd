"""Tells the world model how far away each track is, and takes that back once the track has moved."""

from __future__ import annotations

from collections.abc import Iterable

from py_trees.common import Status

from store.room_map import SOURCE
from store.world.ontology import UNKNOWN, Value
from store.world.records import Observed, WorldRecord

from ..blackboard import Blackboard
from ..nodes import Leaf
from ..sense import shapes
from ..sense.track import Track
from ..world.witness import is_recorded, kind_of
from .estimates import Place

STILL_THERE = 0.6  # the overlap of a track's box with the one that was measured


class Places:
    def __init__(self, board: Blackboard) -> None:
        self._board = board
        self._measured: dict[str, Track] = {}  # each as it was then

    def tell(self, camera: str, places: Iterable[tuple[Track, Place | None]]) -> None:
        """Depth takes a while, so some tracks have moved on already."""
        news = []
        for then, place in places:
            track = self._board.track(then.id)
            if place and track and _is_unmoved(track, then) and is_recorded(self._board, camera, track):
                self._measured[track.id] = then
                news.append(self._observed(track, round(place.distance, 1), round(place.bearing)))
        self._write(news)

    def retract(self) -> int:
        """How many had moved. One that has left the view keeps the place where it was last seen."""
        if not self._measured:
            return 0
        followed = [track for track in self._board.tracks if track.id in self._measured]
        self._measured = {
            track.id: then for track in followed if _is_unmoved(track, then := self._measured[track.id])
        }
        moved = [track for track in followed if track.id not in self._measured]
        self._write([self._observed(track, UNKNOWN, UNKNOWN) for track in moved if not track.private])
        return len(moved)

    def _observed(self, track: Track, distance: Value, bearing: Value) -> Observed:
        values = {"distance": distance, "bearing": bearing}
        return Observed(track.id, kind_of(track), SOURCE, self._board.clock.wall(), values)

    def _write(self, news: list[Observed]) -> None:
        if news:
            self._board.store.write(WorldRecord(self._board.clock.wall(), tuple(news)))


class DropStale(Leaf):
    """Under Sense, since people move most while they are being answered."""

    title = "Drop stale distances"

    def __init__(self, board: Blackboard, places: Places) -> None:
        super().__init__(board)
        self._places = places

    def update(self) -> Status:
        return self.because("" if self._places.retract() else "there are none", Status.SUCCESS)


def _is_unmoved(track: Track, then: Track) -> bool:
    return shapes.overlap(track.box, then.box) >= STILL_THERE
