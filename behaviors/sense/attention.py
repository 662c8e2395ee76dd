"""Which of the things in view matters most."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

from ..scene import View
from ..world.calibration import Calibration
from . import shapes
from .track import Track

MIN_PRIORITY = 0.35
WEIGHTS = {
    "person": 0.35,
    "novelty": 0.35,
    "voice": 0.3,
    "waving": 0.3,
    "gaze": 0.2,
    "surprise": 0.15,
    "nearness": 0.15,
    "focus": 0.05,
}
LOYALTY = 0.1  # what a rival must win by, so that attention does not flicker
HABITUATION_SECONDS = 20
RECOVERY_HALF_LIFE_SECONDS = 600
NOVEL = 0.9  # enough to make it alert
VOICE_SPREAD_DEGREES = 35


@dataclass(frozen=True)
class Target:
    camera: str
    entity: str
    label: str
    priority: float
    reasons: tuple[str, ...] = ()  # the weightiest first


@dataclass(frozen=True)
class Voice:
    direction_degrees: float
    calibration: Calibration

    def nearness(self, camera: str, track: Track) -> float:
        apart = self.calibration.from_sound(camera, (track.box[0] + track.box[2]) / 2, self.direction_degrees)
        return 0 if apart is None else max(0, 1 - apart / VOICE_SPREAD_DEGREES)


class Attention:
    """It tires of what stays in view, and recovers while that is away."""

    def __init__(self) -> None:
        self.found_novelty = False
        self._habits: dict[object, float] = {}
        self._at: float | None = None
        self._target: Target | None = None

    def choose(
        self,
        views: Iterable[View],
        now: float,
        focused: str | None = None,
        voice: Voice | None = None,
    ) -> Target | None:
        seen = [(view.camera, track) for view in views for track in view.tracks]
        self._habituate({_kind(*each) for each in seen}, now)
        self.found_novelty = any(1 - self._habits[_kind(*each)] >= NOVEL for each in seen)
        targets = [self._score(camera, track, camera == focused, voice) for camera, track in seen]
        current = self._target and self._target.entity
        self._target = max(
            (target for target in targets if target.priority >= MIN_PRIORITY),
            key=lambda target: target.priority + LOYALTY * (target.entity == current),
            default=None,
        )
        return self._target

    def _habituate(self, present: set[object], now: float) -> None:
        elapsed, self._at = 0 if self._at is None else now - self._at, now
        tiring, recovering = (
            math.exp(-elapsed / HABITUATION_SECONDS),
            0.5 ** (elapsed / RECOVERY_HALF_LIFE_SECONDS),
        )
        self._habits = dict.fromkeys(present, 0.0) | {
            kind: 1 - (1 - habit) * tiring if kind in present else habit * recovering
            for kind, habit in self._habits.items()
            if kind in present or habit > 0.01
        }

    def _score(self, camera: str, track: Track, focused: bool, voice: Voice | None) -> Target:
        cues = {
            "person": track.is_person,
            "novelty": 1 - self._habits[_kind(camera, track)],
            "voice": voice.nearness(camera, track) if voice and track.is_person else 0,
            "waving": track.bearing.waving,
            "gaze": track.bearing.gaze == "device",
            "surprise": track.surprise,
            "nearness": math.sqrt(shapes.area(track.box)),
            "focus": focused,
        }
        parts = {cue: WEIGHTS[cue] * strength for cue, strength in cues.items()}
        reasons = sorted((cue for cue in parts if parts[cue] >= 0.05), key=lambda cue: -parts[cue])
        return Target(camera, track.id, track.label, round(min(1, sum(parts.values())), 2), tuple(reasons))


def _kind(camera: str, track: Track) -> object:
    """A chair that flickers in and out of detection is not new each time."""
    return track.profile or track.id if track.is_person else (camera, track.label)
