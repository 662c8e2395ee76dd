"""Which detection is which, from one pass to the next of one camera. Geometry alone decides."""

from __future__ import annotations

import math
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace

from models.roles import Detection

Box = tuple[float, float, float, float]  # left, top, right, bottom, as shares of the image

CONFIRMING_SIGHTINGS = 3
SURE_OF_A_PERSON = 0.97  # enough to confirm at first sight
# Both must hold, so that one miss is ridden out however slow the passes are, and a flicker however fast.
GONE_AFTER_MISSES = 2
GONE_AFTER_SECONDS = 1.5
REACH_IN_DIAGONALS = 0.5
WALKING_SHARES_A_SECOND = 0.6  # 1.4 m/s, two metres from a 60-degree lens


@dataclass(frozen=True)
class Track:
    id: str
    label: str
    box: Box
    confidence: float
    first_seen: float
    last_seen: float


@dataclass(frozen=True)
class Changes:
    entered: tuple[Track, ...] = ()
    left: tuple[Track, ...] = ()


@dataclass
class _Candidate:
    track: Track
    confirmed: bool = False
    sightings: int = 1
    misses: int = 0

    def see(self, detection: Detection, now: float) -> None:
        self.track = replace(self.track, box=detection.box, confidence=detection.confidence, last_seen=now)
        self.sightings += 1
        self.misses = 0

    def is_convincing(self) -> bool:
        sure = self.track.label == "person" and self.track.confidence >= SURE_OF_A_PERSON
        return sure or self.sightings >= CONFIRMING_SIGHTINGS

    def is_gone(self, now: float) -> bool:
        return self.misses >= GONE_AFTER_MISSES and now - self.track.last_seen >= GONE_AFTER_SECONDS

    def reach(self, now: float) -> float:
        """How far it can have moved. Once missed, it is looked for only near where it was."""
        box = self.track.box
        walks = self.track.label == "person" and not self.misses
        walked = WALKING_SHARES_A_SECOND * (now - self.track.last_seen) if walks else 0
        return REACH_IN_DIAGONALS * math.dist(box[:2], box[2:]) + walked


class Tracker:
    def __init__(self) -> None:
        self._candidates: list[_Candidate] = []

    @property
    def tracks(self) -> tuple[Track, ...]:
        """What has entered and not yet left."""
        return tuple(candidate.track for candidate in self._candidates if candidate.confirmed)

    def update(self, detections: Sequence[Detection], now: float) -> Changes:
        unmatched = self._match(detections, now)
        left = tuple(each.track for each in self._candidates if each.confirmed and each.is_gone(now))
        self._candidates = [each for each in self._candidates if not each.is_gone(now)]
        self._candidates += [
            _Candidate(Track(uuid.uuid4().hex, new.label, new.box, new.confidence, now, now))
            for new in unmatched
        ]
        entering = [each for each in self._candidates if not each.confirmed and each.is_convincing()]
        for candidate in entering:
            candidate.confirmed = True
        return Changes(tuple(each.track for each in entering), left)

    def clear(self) -> Changes:
        """The camera is lost, so nothing is known to be there."""
        left, self._candidates = self.tracks, []
        return Changes(left=left)

    def _match(self, detections: Sequence[Detection], now: float) -> list[Detection]:
        """Pair off the closest first, each side once, and return the detections that are left over."""
        pairs = sorted(
            (distance, old, new)
            for old, candidate in enumerate(self._candidates)
            for new, detection in enumerate(detections)
            if detection.label == candidate.track.label
            and (distance := _distance(candidate.track.box, detection.box)) <= candidate.reach(now)
        )
        unseen, unmatched = dict(enumerate(self._candidates)), dict(enumerate(detections))
        for _, old, new in pairs:
            if old in unseen and new in unmatched:
                unseen.pop(old).see(unmatched.pop(new), now)
        for candidate in unseen.values():
            candidate.misses += 1
        return list(unmatched.values())


def _distance(one: Box, other: Box) -> float:
    """How far the corners moved. Unlike centres, this tells a near person from a far one behind them."""
    return math.dist(one, other) / math.sqrt(2)
