"""RapidOCR's two networks: one proposes places cheaply, and the other reads just those."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np
from rapidocr import RapidOCR
from rapidocr.utils.process_img import get_rotate_crop_image

from ..hosting import checkpoint
from ..roles import Image, Outline
from ..sight import Line

SEARCH_SIDE = 960
LEAST_SIDE = 320  # a smaller crop is enlarged
MOST_PLACES = 40
CERTAIN = 0.95  # no other variant is tried after a reading this sure
_PARAMETERS = {
    "Det.limit_type": "max",
    "Det.limit_side_len": SEARCH_SIDE,
    "EngineConfig.onnxruntime.intra_op_num_threads": 1,  # more would spin, and take a core from speech
    "Global.log_level": "critical",
}


class Ocr:
    def __init__(self) -> None:
        cv2.setNumThreads(1)
        self._ocr = RapidOCR(params=_PARAMETERS)

    def find(self, image: Image) -> list[Outline]:
        """The largest places, if there are too many."""
        scale = max(1, LEAST_SIDE / max(image.shape[:2]))
        large = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        if min(large.shape[:2]) < 32:  # a sliver, which the library refuses
            return []
        boxes = getattr(self._ocr(large, use_det=True, use_cls=False, use_rec=False), "boxes", None)
        largest = sorted([] if boxes is None else boxes.astype(np.float32), key=cv2.contourArea, reverse=True)
        return [tuple(map(tuple, (box / large.shape[1::-1]).tolist())) for box in largest[:MOST_PLACES]]

    def read(self, image: Image, places: Sequence[Outline]) -> list[Line]:
        return [self._read(image, corners) for corners in places]

    def _read(self, image: Image, corners: Outline) -> Line:
        best = Line("", 0, corners, "RapidOCR")
        pixels = (np.array(corners) * image.shape[1::-1]).astype(np.float32)
        if min(cv2.minAreaRect(pixels)[1]) < 4:
            return best
        for name, variant in _variants(get_rotate_crop_image(image, pixels)):
            checkpoint()
            result = self._ocr(variant, use_det=False, use_cls=False, use_rec=True)
            if getattr(result, "txts", None) and result.scores[0] > best.confidence:
                best = Line(result.txts[0].strip(), float(result.scores[0]), corners, f"RapidOCR, {name}")
            if best.confidence >= CERTAIN:
                break
        return best


def _variants(line: Any) -> Iterator[tuple[str, Any]]:
    yield "plain", line
    grey = cv2.normalize(cv2.cvtColor(line, cv2.COLOR_BGR2GRAY), line[..., 0].copy(), 0, 255, cv2.NORM_MINMAX)
    stretched = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    yield "contrast", stretched
    yield "inverted", 255 - stretched
    yield "upside down", cv2.rotate(line, cv2.ROTATE_180)
