"""YuNet finds faces and five landmarks; SFace turns each aligned face into a vector."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from config.faults import Fault

from ..roles import Image
from ..sight import Face, unit

LEAST_SCORE = 0.8
FULL_SIZE_PIXELS = 64  # a narrower face has too little detail
FULL_SHARPNESS = 40  # the variance of the aligned face's Laplacian


class Faces:
    def __init__(self, finder: Path, recogniser: Path) -> None:
        cv2.setNumThreads(1)
        self._finder = cv2.FaceDetectorYN.create(_network(finder), "", (320, 320), LEAST_SCORE)
        self._recogniser = cv2.FaceRecognizerSF.create(_network(recogniser), "")

    def faces(self, image: Image) -> list[Face]:
        height, width = image.shape[:2]
        self._finder.setInputSize((width, height))
        rows = self._finder.detect(image)[1]
        return [] if rows is None else [self.describe(image, row) for row in rows]

    def describe(self, image: Image, row: NDArray[np.float32]) -> Face:
        """A row is x, y, width, height; the eyes, the nose and the mouth's corners; and a score."""
        aligned = self._recogniser.alignCrop(image, row)
        size = np.tile(image.shape[1::-1], 2)
        left, top, right, bottom = (np.concatenate([row[:2], row[:2] + row[2:4]]) / size).clip(0, 1).tolist()
        sharpness = cv2.Laplacian(cv2.cvtColor(aligned, cv2.COLOR_BGR2GRAY), cv2.CV_32F).var()
        quality = min(row[14], row[2] / FULL_SIZE_PIXELS, sharpness / FULL_SHARPNESS, _frontality(row))
        return Face((left, top, right, bottom), float(quality), unit(self._recogniser.feature(aligned)))


def _frontality(row: NDArray[np.float32]) -> float:
    """1 with the nose midway between the eyes, 0.5 with it under one of them."""
    eye, other_eye, nose = row[4:10].reshape(3, 2)
    across = other_eye - eye
    return max(0.0, 1 - abs(float((nose - eye) @ across) / max(float(across @ across), 1) - 0.5))


def _network(folder: Path) -> str:
    networks = list(folder.glob("*.onnx"))
    if len(networks) != 1:
        raise Fault(f"{folder} holds {len(networks)} ONNX files", "leave just the face model in it")
    return str(networks[0])
