"""One stored portrait, aligned once, as SFace, AdaFace and MobileFaceNet see it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from ..roles import Image
from ..sight import unit
from .face_engine import Faces, _network
from .onnx_session import open_session

SIDE = 112  # all three take a face aligned to the same five points
WIDEST_PORTRAIT = 256  # YuNet was trained on faces of up to about 300 pixels
TAKES_RGB = {"adaface": False, "mobilefacenet": True}  # both take values from -1 to 1


class Jury(Faces):
    def __init__(self, finder: Path, folders: Mapping[str, Path]) -> None:
        super().__init__(finder, folders["sface"])
        self._others = {
            name: open_session(Path(_network(folder)))
            for name, folder in folders.items()
            if name in TAKES_RGB
        }

    def judge(self, portrait: Image) -> tuple[float, dict[str, bytes]]:
        """The face's quality and each model's vector. With no face, or with two, nothing."""
        scale = min(1, WIDEST_PORTRAIT / portrait.shape[1])
        small = cv2.resize(portrait, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        image = np.pad(small.astype(np.uint8), ((32, 32), (32, 32), (0, 0)))
        self._finder.setInputSize(image.shape[1::-1])
        rows = self._finder.detect(image)[1]
        if rows is None or len(rows) != 1:
            return 0, {}
        face, aligned = self.describe(image, rows[0]), self._recogniser.alignCrop(image, rows[0])
        vectors = {"sface": face.vector.tobytes()}
        for name, session in self._others.items():
            blob = cv2.dnn.blobFromImage(aligned, 1 / 127.5, (SIDE, SIDE), (127.5,) * 3, TAKES_RGB[name])
            vectors[name] = unit(session.run(None, {session.get_inputs()[0].name: blob})[0]).tobytes()
        return face.quality, vectors
