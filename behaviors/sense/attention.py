"""Which of the things in view matters most."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

from ..scene import View
from .tracking import Track

MIN_PRIORITY = 0.35
PERSON_WEIGHT = 0.45
NOVELTY_WEIGHT = 0.35
NEARNESS_WEIGHT = 0.2
NOVELTY_SECONDS = 20
LOYALTY = 0.1  # what a rival must win by, so that attention does not flicker


@dataclass(frozen=True)
class Target:
    camera: str
    entity: str
    label: str
    priority: float


def choose(views: Iterable[View], current: Target | None, now: float) -> Target | None:
    targets = [
        Target(view.camera, track.id, track.label, round(_priority(track, now), 2))
        for view in views
        for track in view.tracks
    ]
    return max(
        (target for target in targets if target.priority >= MIN_PRIORITY),
        key=lambda target: target.priority + LOYALTY * bool(current and current.entity == target.entity),
        default=None,
    )


def _priority(track: Track, now: float) -> float:
    left, top, right, bottom = track.box
    nearness = math.sqrt(max(0.0, (right - left) * (bottom - top)))
    novelty = math.exp(-(now - track.first_seen) / NOVELTY_SECONDS)
    return PERSON_WEIGHT * (track.label == "person") + NOVELTY_WEIGHT * novelty + NEARNESS_WEIGHT * nearness
