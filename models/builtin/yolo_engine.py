"""Ultralytics checkpoints: YOLOE or any YOLO that finds boxes, masks or poses, and SAM."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..roles import Box, Detection, Image, Outline
from . import tensorrt_build
from .ultralytics_setup import SAM, YOLO

MOST_INSTANCES = 24
OUTLINE_TOLERANCE = 0.003  # of the image
# An open vocabulary has many classes for a person, who must never be kept as a thing.
PEOPLE = frozenset({"adult", "baby", "boy", "child", "girl", "man", "senior", "teenager", "toddler", "woman"})


class Yolo:
    """It runs the checkpoint in Torch until a checked TensorRT engine is there."""

    def __init__(self, checkpoint: Path, confidence_threshold: float) -> None:
        self._threshold = confidence_threshold
        self._model = YOLO(checkpoint)
        self._engine = None
        self.detect([np.zeros((64, 64, 3), np.uint8)])
        self._engine = tensorrt_build.start(checkpoint)

    def describe(self) -> str:
        return f"{str(self._model.predictor.device).upper()}" + (
            ", TensorRT once built" if self._engine else ""
        )

    def detect(self, images: list[Image]) -> list[list[Detection]]:
        if self._engine and self._engine.exists():
            self._model, self._engine = YOLO(self._engine, task=self._model.task), None
        options = {"conf": self._threshold, "max_det": MOST_INSTANCES, "agnostic_nms": True, "verbose": False}
        return [
            _detections(result)
            for start in range(0, len(images), tensorrt_build.BATCH)
            for result in self._model.predict(images[start : start + tensorrt_build.BATCH], **options)
        ]


class Sam:
    def __init__(self, checkpoint: Path) -> None:
        self._model = SAM(str(checkpoint))

    def outline(self, image: Image, box: Box) -> Outline:
        pixels = (np.array(box) * np.tile(image.shape[1::-1], 2)).tolist()
        masks = self._model.predict(image, bboxes=[pixels], verbose=False)[0].masks
        return _simplified(masks.xyn[0]) if masks else ()


def _detections(result: Any) -> list[Detection]:
    boxes = result.boxes.cpu().numpy()
    outlines = [_simplified(points) for points in result.masks.xyn] if result.masks else [()] * len(boxes)
    labels = ["person" if (name := result.names[int(kind)]) in PEOPLE else name for kind in boxes.cls]
    joints: list[Any] = [()] * len(boxes)
    if result.keypoints:
        joints = [tuple(map(tuple, person)) for person in result.keypoints.data.tolist()]
    return [
        Detection(label, float(confidence), tuple(box.clip(0, 1).tolist()), outline, pose)
        for label, confidence, box, outline, pose in zip(
            labels, boxes.conf, boxes.xyxyn, outlines, joints, strict=True
        )
    ]


def _simplified(points: Any) -> Outline:
    if len(points) < 3:
        return ()
    corners = cv2.approxPolyDP(np.asarray(points, np.float32), OUTLINE_TOLERANCE, True)
    return tuple((x, y) for x, y in corners.reshape(-1, 2).tolist())
