"""A cheap look at a tiny grey picture, which says when a costly one is worth taking."""

from __future__ import annotations

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from models.roles import Box, Image

WIDTH = 64
LEAST_CHANGE = 10  # grey levels; less is noise or the exposure drifting
TIMES_ORDINARY = 3
SURPRISING_SHARE = 0.005  # of the picture: about a person ten metres away
SETTLING_SECONDS = 0.5
LEARNING_SECONDS = 30


class Sentinel:
    """Each pixel learns its own ordinary change, so a fan or a television does not hide the door."""

    def __init__(self) -> None:
        self._expected: NDArray[np.float32] = np.empty((0, WIDTH), np.float32)
        self._ordinary_change = np.zeros_like(self._expected)
        self._seen_at = 0.0
        self.movement: Box | None = None  # around what was surprising in the last picture

    def surprised(self, image: Image, now: float) -> bool:
        grey = _tiny_grey(image)
        elapsed, self._seen_at = max(0.0, now - self._seen_at), now
        self.movement = None
        if grey.shape != self._expected.shape:
            self._expected, self._ordinary_change = grey, np.zeros_like(grey)
            return True
        change = np.abs(grey - self._expected)
        unusual = change > LEAST_CHANGE + TIMES_ORDINARY * self._ordinary_change
        self._expected += (grey - self._expected) * _blend(elapsed, SETTLING_SECONDS)
        # One picture after a long gap must not be taken for all that time's habit.
        self._ordinary_change += (change - self._ordinary_change) * _blend(min(elapsed, 1), LEARNING_SECONDS)
        if np.count_nonzero(unusual) > SURPRISING_SHARE * unusual.size:
            left, top, width, height = cv2.boundingRect(unusual.view(np.uint8))
            self.movement = (
                left / WIDTH,
                top / len(grey),
                (left + width) / WIDTH,
                (top + height) / len(grey),
            )
        return self.movement is not None


def _blend(elapsed: float, time_constant: float) -> float:
    return 1 - math.exp(-elapsed / time_constant)


def _tiny_grey(image: Image) -> NDArray[np.float32]:
    """Sixteen samples for each pixel: enough to average out noise, at the same cost for any size of frame."""
    height = max(1, round(WIDTH * image.shape[0] / image.shape[1]))
    sampled = cv2.resize(image, (2 * WIDTH, 2 * height), interpolation=cv2.INTER_LINEAR)
    grey = cv2.cvtColor(sampled, cv2.COLOR_BGR2GRAY)
    return cv2.resize(grey, (WIDTH, height), interpolation=cv2.INTER_AREA).astype(np.float32)
