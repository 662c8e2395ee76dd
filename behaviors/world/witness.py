"""Tells the world model what has changed in the cameras' views. It hears nothing of frames."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from store.identity import PERSON
from store.world.ontology import IN_VIEW, LEFT, UNWATCHED, Value
from store.world.records import Observed, Snapshot, WorldRecord

from ..blackboard import Blackboard
from ..sense import shapes
from ..sense.track import Track
from .snapshots import snapshot

MOVED = 0.08  # of the picture; a box wavers by less
CROSSED = 0.02  # enough, if it takes it into another zone
SETTLED_SIGHTINGS = 3
VISION_MODEL = "the vision model"
RETELL_AFTER_SECONDS = 10  # forgetting first searches the disk for traces, and must not find new words


def is_recorded(board: Blackboard, camera: str, track: Track) -> bool:
    wanted = track.is_entity if track.is_person else board.settings.object_learning.enabled
    return wanted and not board.zones.hide(camera, track.box)


def kind_of(track: Track) -> str:
    return track.noun if track.noun not in ("", PERSON) else track.label


@dataclass
class _Told:
    """What the store has been told of one track."""

    camera: str
    track: Track
    company: tuple[Track, ...]  # all that was in the view when it was last seen
    since: float
    held: float
    values: dict[str, Value] = field(default_factory=dict)
    kind: str = ""
    noun: str = ""
    pictured_at: float = -math.inf  # at its present place


class Witness:
    def __init__(self) -> None:
        self.kinds: set[str] = set()
        self._told: dict[str, _Told] = {}
        self._looked_at: object = None
        self._retell_at = -math.inf  # at the start too: the last run may have been killed

    def forgot(self, now: float) -> None:
        """What the store was told may be gone, so it will be told again."""
        self._retell_at = now + RETELL_AFTER_SECONDS

    def report(self, board: Blackboard) -> int:
        """How many subjects had news."""
        retelling = board.clock.now() >= self._retell_at
        looking_at = (board.zones.all, [(view.camera, view.tracks) for view in board.views.values()])
        if looking_at == self._looked_at and not retelling:
            return 0
        self._looked_at = looking_at
        seen = {
            track.id: (view, track)
            for view in board.views.values()
            for track in view.tracks
            if is_recorded(board, view.camera, track)
        }
        news = [each for gone in [*self._told] if gone not in seen for each in self._leaves(board, gone)]
        for view, track in seen.values():
            if retelling or track.id not in self._told:
                since = board.clock.wall() if track.id in self._told else _wall(board, track.first_seen)
                self._told[track.id] = _Told(view.camera, track, view.tracks, since, since)
            told = self._told[track.id]
            if track.last_seen != told.track.last_seen:
                told.company = view.tracks
            told.track = track
            news += _changes(board, told)
            self.kinds.add(told.kind)
        if news or retelling:
            board.store.write(
                WorldRecord(board.clock.wall(), tuple(news), tuple(seen) if retelling else None)
            )
            self._retell_at = math.inf if retelling else self._retell_at
        return len({each.subject for each in news})

    def close(self, board: Blackboard) -> None:
        """The controller is stopping, so nothing is watched any more."""
        board.views.clear()
        self.report(board)

    def _leaves(self, board: Blackboard, track_id: str) -> Iterator[Observed]:
        told = self._told.pop(track_id)
        track = told.track
        if told.camera not in board.views or board.track(track_id):  # the camera is lost, or must not tell
            yield _observed(board, told, {"presence": UNWATCHED})
            return
        yield _observed(board, told, {"presence": LEFT}, _picture(board, told))
        near = [each for each in told.company if each.is_person and shapes.shared_area(each.box, track.box)]
        if not track.is_person and len(near) == 1 and is_recorded(board, told.camera, near[0]):
            # An observation of its own, so that forgetting the person takes nothing else.
            yield _observed(board, told, {"near": near[0].id})


def _changes(board: Blackboard, told: _Told) -> Iterator[Observed]:
    track, kind = told.track, kind_of(told.track)
    values: dict[str, Value] = {"is_a": told.values.get("is_a", track.label), **_place(board, told)}
    if track.is_person and track.bearing.posture != "unknown":
        values["posture"] = track.bearing.posture
    changes = {name: value for name, value in values.items() if told.values.get(name) != value}
    told.values |= changes
    if "across" in changes or "down" in changes:
        told.pictured_at = -math.inf
    picture = _picture(board, told) if track.steady >= SETTLED_SIGHTINGS else None
    if kind != told.kind:
        entering, told.kind = not told.kind, kind
        first = {"presence": IN_VIEW, **(changes if entering else {})}
        yield Observed(track.id, kind, told.camera, told.since, first, track.confidence)
        changes = {} if entering else changes
    if changes or picture:
        yield _observed(board, told, changes, picture)
    if track.noun not in ("", told.noun):
        told.noun = track.noun
        yield Observed(track.id, kind, VISION_MODEL, board.clock.wall(), {"is_a": track.noun})


def _place(board: Blackboard, told: _Told) -> dict[str, Value]:
    """The place last told, unless it has really moved."""
    left, top, right, bottom = told.track.box
    x, y = (round(min(1, max(0, middle)), 2) for middle in ((left + right) / 2, (top + bottom) / 2))
    if told.values:
        old_x, old_y = float(told.values["across"]), float(told.values["down"])
        crossed = _zone(board, told.camera, x, y) != told.values["zone"]
        if math.dist((x, y), (old_x, old_y)) < (CROSSED if crossed else MOVED):
            x, y = old_x, old_y
    bearing = round(board.calibration.bearing(told.camera, x))
    return {"across": x, "down": y, "bearing": bearing, "zone": _zone(board, told.camera, x, y)}


def _zone(board: Blackboard, camera: str, x: float, y: float) -> str:
    return next((zone.name for zone in board.zones.around(camera, (x, y, x, y))), "")


def _picture(board: Blackboard, told: _Told) -> Snapshot | None:
    """A thing that stays put is pictured again before its photo expires."""
    now, lasts_hours = board.clock.now(), max(board.settings.memory.raw_media_hours / 2, 1)
    if told.track.is_person or now - told.pictured_at < 3600 * lasts_hours:
        return None
    if taken := snapshot(board, told.track, told.company):
        told.pictured_at = now
    return taken


def _observed(
    board: Blackboard, told: _Told, values: dict[str, Value], picture: Snapshot | None = None
) -> Observed:
    # Never before its last word, which a small step of the wall clock would otherwise leave standing.
    told.held = max(_wall(board, told.track.last_seen), min(told.held, board.clock.wall()))
    return Observed(told.track.id, told.kind, told.camera, told.held, values, told.track.confidence, picture)


def _wall(board: Blackboard, at: float) -> float:
    return board.clock.wall() - max(0, board.clock.now() - at)
