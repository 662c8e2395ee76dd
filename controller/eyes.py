"""The models that a camera brings with it."""

from __future__ import annotations

from functools import partial

from config.settings import Settings
from models import backends, lenses
from models.detector import open_yolo
from models.remote.vision import OmniusTextRefiner

from .component import Opener

# Without these it still sees and answers, so a fault in one is only a warning.
LENSES = ("pose", "masks", "scenes", "faces", "instances", "vlm", "ocr", "ocr refinement")


def lens_table(settings: Settings) -> list[tuple[str, Opener, object]]:
    """Each one's name, how to open it, and whether these settings want it."""
    vision, ocr = settings.vision, settings.ocr
    rows: list[tuple[Opener, object]] = [
        (partial(open_yolo, vision.pose_model or ""), vision.pose_model),
        (partial(lenses.Sam, vision.mask_model or ""), vision.mask_model and settings.learns_objects),
        (partial(lenses.Clip, vision.scene_model or ""), vision.scene_model),
        (partial(lenses.Faces, settings.identity.face_model), settings.identity.enabled),
        (partial(lenses.Instances, settings.object_learning.embedding_model), settings.learns_objects),
        (partial(backends.open_vision_model, settings.vlm), settings.vlm.backend != "none"),
        (lenses.Ocr, ocr.enabled),
        (partial(OmniusTextRefiner, ocr.refinement), ocr.enabled and ocr.refinement.backend != "none"),
    ]
    return [(name, *row) for name, row in zip(LENSES, rows, strict=True)]
