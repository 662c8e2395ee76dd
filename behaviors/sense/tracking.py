"""Which detection is which, from one pass to the next of one camera. Geometry alone decides."""

from __future__ import annotations

import math
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from models.roles import Box, Detection, Image

from . import shapes
from .track import Track

CONFIRMING_SIGHTINGS = 3
SURE_OF_A_PERSON = 0.97  # enough to confirm at first sight; otherwise it takes movement or a second
# Both must hold, so that one miss is ridden out however slow the passes are, and a flicker however fast.
GONE_AFTER_MISSES = 2
GONE_AFTER_SECONDS = 1.5
REACH_IN_DIAGONALS = 0.5
WALKING_SHARES_A_SECOND = 0.6  # 1.4 m/s, two metres from a 60-degree lens
MASK_OVERLAP = 0.3
MASK_CONTAINMENT = 0.7
STEADY_OVERLAP = 0.7
MOST_BESIDE = 16
EDGE = 0.01


@dataclass(frozen=True)
class Changes:
    entered: tuple[Track, ...] = ()
    left: tuple[Track, ...] = ()
    rescued: tuple[tuple[Track, Track], ...] = ()  # before and after a miss, or a jump clear of its old place


@dataclass
class _Candidate:
    track: Track
    confirmed: bool = False
    sightings: int = 1
    misses: int = 0
    velocity: tuple[float, ...] = (0, 0, 0, 0)  # of the box's sides

    def see(self, detection: Detection, now: float, image: Image | None) -> None:
        old, box = self.track, detection.box
        elapsed = now - old.last_seen
        expected = [side + speed * elapsed for side, speed in zip(old.box, self.velocity, strict=True)]
        self.velocity = tuple((b - a) / elapsed if elapsed else 0 for a, b in zip(old.box, box, strict=True))
        self.track = replace(
            old,
            box=box,
            outline=detection.outline,
            confidence=detection.confidence,
            last_seen=now,
            image=image,
            surprise=min(1, math.dist(expected, box) / max(_diagonal(box), 1e-6)),
            steady=old.steady + 1 if shapes.overlap(old.box, box) >= STEADY_OVERLAP else 1,
        )
        self.sightings += 1
        self.misses = 0

    def is_convincing(self, movement: Box | None) -> bool:
        if self.track.is_person:
            moves = bool(movement and not self.misses and shapes.shared_area(self.track.box, movement))
            return moves or self.sightings > 1 or self.track.confidence >= SURE_OF_A_PERSON
        return self.sightings >= CONFIRMING_SIGHTINGS

    def is_gone(self, now: float) -> bool:
        return self.misses >= GONE_AFTER_MISSES and now - self.track.last_seen >= GONE_AFTER_SECONDS

    def cost(self, detection: Detection, now: float) -> float | None:
        """Lower is likelier. Masks that agree come before any boxes, and let a thing's label waver."""
        track = self.track
        if track.is_person != (detection.label == "person"):
            return None
        same_label = track.label == detection.label
        if track.outline and detection.outline and shapes.shared_area(track.box, detection.box):
            overlap, *contained = shapes.mask_agreement(track.outline, detection.outline)
            if overlap >= MASK_OVERLAP or (same_label and max(contained) >= MASK_CONTAINMENT):
                return -overlap
        # How far the corners moved. Unlike centres, this tells a near person from a far one behind them.
        distance = math.dist(track.box, detection.box) / math.sqrt(2)
        return distance if same_label and distance <= self._reach(detection.box, now) else None

    def _reach(self, to: Box, now: float) -> float:
        """How far it can have moved. Once missed, it is looked for only near where it was."""
        walks = self.track.is_person and not self.misses
        walked = WALKING_SHARES_A_SECOND * (now - self.track.last_seen) if walks else 0
        size = _diagonal(self.track.box)
        if walks and self.sightings == 1 and _is_cut_off(self.track.box):
            size = max(size, _diagonal(to))  # the first sight may have been no more than a hand
        return REACH_IN_DIAGONALS * size + walked


class Tracker:
    def __init__(self) -> None:
        self._candidates: list[_Candidate] = []

    @property
    def tracks(self) -> tuple[Track, ...]:
        """What has entered and not yet left."""
        return tuple(candidate.track for candidate in self._candidates if candidate.confirmed)

    @property
    def doubts_a_person(self) -> bool:
        """One was seen just now, but not surely enough to enter."""
        return any(
            each.track.is_person and not each.confirmed and each.misses < GONE_AFTER_MISSES
            for each in self._candidates
        )

    def update(
        self,
        detections: Sequence[Detection],
        now: float,
        image: Image | None = None,
        movement: Box | None = None,
    ) -> Changes:
        """`movement` stands for the second sight of a person who is alone, since that would cost a pass."""
        unmatched, rescued = self._match(detections, now, image)
        left = tuple(each.track for each in self._candidates if each.confirmed and each.is_gone(now))
        self._candidates = [each for each in self._candidates if not each.is_gone(now)]
        for new in unmatched:
            track = Track(uuid.uuid4().hex, new.label, new.box, new.confidence, now, now, new.outline, image)
            self._candidates.append(_Candidate(replace(track, steady=1)))
        if sum(each.track.is_person for each in self._candidates) > 1:
            movement = None  # it may be the other's
        entering = [each for each in self._candidates if not each.confirmed and each.is_convincing(movement)]
        for candidate in entering:
            candidate.confirmed = True
            self._introduce(candidate)
        return Changes(tuple(each.track for each in entering), left, tuple(rescued))

    def note(self, track_id: str, **known: Any) -> None:
        for candidate in self._candidates:
            if candidate.track.id == track_id:
                candidate.track = replace(candidate.track, **known)

    def end(self, track_id: str) -> Changes:
        """It has turned out to be someone else, who will get a track of their own."""
        left = tuple(track for track in self.tracks if track.id == track_id)
        self._candidates = [each for each in self._candidates if each.track.id != track_id]
        return Changes(left=left)

    def clear(self) -> Changes:
        """The camera is lost, so nothing is known to be there."""
        left, self._candidates = self.tracks, []
        return Changes(left=left)

    def _match(
        self, detections: Sequence[Detection], now: float, image: Image | None
    ) -> tuple[list[Detection], list[tuple[Track, Track]]]:
        """Pair off the likeliest first, each side once. Returns the detections left over, and the rescues."""
        pairs = sorted(
            (cost, old, new)
            for old, candidate in enumerate(self._candidates)
            for new, detection in enumerate(detections)
            if (cost := candidate.cost(detection, now)) is not None
        )
        unseen, unmatched, rescued = dict(enumerate(self._candidates)), dict(enumerate(detections)), []
        for _, old, new in pairs:
            if old in unseen and new in unmatched:
                candidate = unseen.pop(old)
                before, was_missed = candidate.track, candidate.misses
                candidate.see(unmatched.pop(new), now, image)
                if candidate.confirmed and (
                    was_missed or not shapes.overlap(before.box, candidate.track.box)
                ):
                    rescued.append((before, candidate.track))
        for candidate in unseen.values():
            candidate.misses += 1
        return list(unmatched.values()), rescued

    def _introduce(self, new: _Candidate) -> None:
        for old in self._candidates:
            if old is not new and old.confirmed and not old.misses and old.track.label == new.track.label:
                for one, other in ((old, new), (new, old)):
                    one.track = replace(one.track, beside=(*one.track.beside, other.track.id)[-MOST_BESIDE:])


def _diagonal(box: Box) -> float:
    return math.dist(box[:2], box[2:])


def _is_cut_off(box: Box) -> bool:
    return min(box) < EDGE or max(box) > 1 - EDGE
