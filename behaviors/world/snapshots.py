"""A thing's photo, with enough around it to tell where it stands."""

from __future__ import annotations

from collections.abc import Iterable

import cv2

from drivers.camera import to_jpeg
from store.world.records import Snapshot

from ..blackboard import Blackboard
from ..sense import pictures, shapes
from ..sense.track import Track

MARGIN = 0.15  # of the picture
WIDTH = 480
AMBER = (60, 166, 224)


def snapshot(board: Blackboard, track: Track, company: Iterable[Track]) -> Snapshot | None:
    """None if somebody who must not be pictured may be in it."""
    box = shapes.around(shapes.corners(track.box), MARGIN)
    people = pictures.people_in(board, box, [board.track(each.id) or each for each in company])
    if track.image is None or people is None:
        return None
    picture = shapes.crop(track.image, box)
    height, width = picture.shape[:2]
    corners = [
        (round(x * width), round(y * height)) for x, y in shapes.relative_to(box, shapes.corners(track.box))
    ]
    cv2.rectangle(picture, corners[0], corners[2], AMBER, max(1, width // 200))
    return Snapshot(to_jpeg(picture, WIDTH), people)
