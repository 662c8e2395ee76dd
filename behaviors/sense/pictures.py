"""Pictures on their way to the store and back."""

from __future__ import annotations

from collections.abc import Iterable
from typing import cast

import cv2
import numpy as np

from drivers.camera import to_jpeg
from models.roles import Box, Image
from models.sight import Vector
from store.sight_records import Likeness

from ..blackboard import Blackboard
from . import shapes
from .track import Track

STORED_WIDTH = 512


def likeness(model: str, vector: Vector, picture: Image) -> Likeness:
    return Likeness(model, vector.tobytes(), to_jpeg(picture, STORED_WIDTH))


async def stored_picture(board: Blackboard, evidence_id: str) -> Image | None:
    found = await board.store.media(evidence_id)
    return cast(Image, cv2.imdecode(np.frombuffer(found[0], np.uint8), cv2.IMREAD_COLOR)) if found else None


def people_in(board: Blackboard, box: Box, tracks: Iterable[Track]) -> tuple[str, ...] | None:
    """Who may be in a crop, so that it is forgotten with them. None if it must not be kept at all."""
    people = [track for track in tracks if track.is_person and shapes.shared_area(track.box, box)]
    if not all((board.track(person.id) or person).is_entity for person in people):
        return None
    return tuple(person.id for person in people)
