"""Fitting a picture to a model that takes a square."""

from __future__ import annotations

import cv2
import numpy as np

from ..roles import Image

GREY = 127


def on_square(image: Image, side: int) -> Image:
    """Centred on grey, so that a tall thing keeps its shape."""
    scale = side / max(image.shape[:2])
    height, width = (max(1, round(each * scale)) for each in image.shape[:2])
    square = np.full((side, side, 3), GREY, np.uint8)
    top, left = (side - height) // 2, (side - width) // 2
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    square[top : top + height, left : left + width] = cv2.resize(image, (width, height), interpolation=method)
    return square
