"""What a skeleton says about a person. What cannot be seen is unknown."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

from models.roles import Joints

NOSE, EYES, SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES = 0, (1, 2), (5, 6), (7, 8), (9, 10), (11, 12), (13, 14)
VISIBLE = 0.5
STANDING_DROP, SEATED_DROP = 0.55, 0.4  # from hip to knee, in torso lengths
WAVE_SWING = 0.25  # of the forearm's length, sideways, from one pose to the next
FACING = 0.3  # how far the nose may be from midway, in distances between the eyes

Point = tuple[float, float]


@dataclass(frozen=True)
class Bearing:
    posture: Literal["standing", "seated", "unknown"] = "unknown"
    gaze: Literal["device", "away", "unknown"] = "unknown"
    waving: bool = False

    @classmethod
    def of(cls, joints: Joints, before: Joints = ()) -> Bearing:
        leans = [(_raised_forearm(joints, side), _raised_forearm(before, side)) for side in (0, 1)]
        waving = any(
            now is not None and then is not None and abs(now - then) > WAVE_SWING for now, then in leans
        )
        return cls(_posture(joints), _gaze(joints), waving)

    @property
    def words(self) -> tuple[str, ...]:
        gaze = {"device": "looking at the device", "away": "looking away"}.get(self.gaze)
        return tuple(
            word for word in (self.posture, self.waving and "waving", gaze) if word and word != "unknown"
        )


def _point(joints: Joints, *numbers: int) -> Point | None:
    """The middle of those that are visible."""
    seen = [joints[number] for number in numbers if joints and joints[number][2] >= VISIBLE]
    return (sum(p[0] for p in seen) / len(seen), sum(p[1] for p in seen) / len(seen)) if seen else None


def _posture(joints: Joints) -> Literal["standing", "seated", "unknown"]:
    shoulder, hip, knee = (_point(joints, *pair) for pair in (SHOULDERS, HIPS, KNEES))
    if not (shoulder and hip and knee) or hip[1] - shoulder[1] <= abs(hip[0] - shoulder[0]):
        return "unknown"  # hidden, or not upright
    drop = (knee[1] - hip[1]) / math.dist(shoulder, hip)
    return "standing" if drop >= STANDING_DROP else "seated" if drop <= SEATED_DROP else "unknown"


def _gaze(joints: Joints) -> Literal["device", "away", "unknown"]:
    """The way the head points, which stands in for the eyes."""
    nose, left, right = (_point(joints, number) for number in (NOSE, *EYES))
    if nose and left and right:
        across = (right[0] - left[0], right[1] - left[1])
        along = (nose[0] - left[0]) * across[0] + (nose[1] - left[1]) * across[1]
        return "device" if abs(along / max(math.dist(left, right) ** 2, 1e-9) - 0.5) <= FACING else "away"
    return "away" if nose or _point(joints, 3, 4) else "unknown"  # a profile, or ears from behind


def _raised_forearm(joints: Joints, side: int) -> float | None:
    """How far it leans sideways, if the hand is above the shoulder."""
    shoulder, elbow, wrist = (_point(joints, pair[side]) for pair in (SHOULDERS, ELBOWS, WRISTS))
    if shoulder and elbow and wrist and wrist[1] < min(shoulder[1], elbow[1]):
        return (wrist[0] - elbow[0]) / math.dist(wrist, elbow)
    return None
