"""What the leaves that see share, and the models that they look through."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from models import sight
from models.roles import Box, Detector, Image

from .discretion import Discretion
from .tracking import Tracker

if TYPE_CHECKING:
    from ..blackboard import Service

WAITING_AUDITS = 2
AUDIT_COOLDOWN_SECONDS = 15


@dataclass(frozen=True)
class Lenses:
    pose: Service[Detector]
    masks: Service[sight.Segmenter]
    scenes: Service[sight.SceneProposer]
    faces: Service[sight.FaceFinder]
    instances: Service[sight.InstanceEmbedder]
    vlm: Service[sight.VisionModel]
    ocr: Service[sight.TextReader]
    ocr_refinement: Service[sight.TextRefiner]

    @property
    def can_compare(self) -> bool:
        return bool(self.vlm.part and self.vlm.part.compares)


@dataclass(frozen=True, eq=False)
class Comparison:
    entity: str
    occasion: str
    earlier: Image
    later: Image


@dataclass
class Sight:
    trackers: dict[str, Tracker] = field(default_factory=dict)
    movement: dict[str, Box | None] = field(default_factory=dict)  # by camera, in its frame at the detector
    moved_at: dict[str, float] = field(default_factory=dict)
    discretion: Discretion = field(default_factory=Discretion)
    spoke_at: float = -math.inf
    detector_rests_until: float = -math.inf  # during a conversation
    focus_held_until: float = -math.inf
    to_inspect: str | None = None  # the track that the panel asked about
    labels_are_stale: bool = False  # a name or an alias may have changed in the store
    audits: deque[Comparison] = field(default_factory=deque)
    dropped_audits: int = 0
    _next_audit_at: float = -math.inf

    def audit(self, comparison: Comparison, now: float) -> None:
        if len(self.audits) >= WAITING_AUDITS or now < self._next_audit_at:
            self.dropped_audits += 1
        else:
            self.audits.append(comparison)
            self._next_audit_at = now + AUDIT_COOLDOWN_SECONDS
