"""Labels and similarities are proposals. Only the vision model's word makes, joins or retracts a thing."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from models.roles import Box, Image
from models.sight import Vector
from store.records import SightingRecord
from store.sight_records import Finding, Match, ObjectRecord, ReviewRecord

from ..blackboard import Blackboard
from ..scene import View
from ..sense import matching, pictures, shapes
from ..sense.track import Track
from .chores import Chore

STEADY_SIGHTINGS = 3
TWIN_SIMILARITY = 0.7
DUPLICATE_SIMILARITY = 0.94
MOST_NEIGHBOURS = 6
ASK_AGAIN_SECONDS = 3600
REVIEW_AFTER_SECONDS = 86_400
LONG_QUIET_SECONDS = 45
_IS_THERE = "Is there a {label} in the image?"


class Verdict(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    whole: bool = Field(
        title=_IS_THERE, description="Is it one whole physical object, not a part or a shadow?"
    )
    noun: str = Field(
        max_length=40, title="What is the object? Answer with one word.", description="What is it?"
    )
    appearance: str = Field(
        max_length=200,
        title="Describe the {label} in one short sentence.",
        description="What tells it from others of its kind, in one short sentence?",
    )
    agrees: bool = Field(title=_IS_THERE, description='Is "{label}" a right name for it?')
    confidence: float = Field(
        ge=0, le=1, description="How sure are you that it is a whole object, from 0 to 1?"
    )
    text_regions: list[Literal["top", "middle", "bottom"]] = Field(
        max_length=3, description="Where on it is there writing?"
    )


class SameInstance(BaseModel):
    same: bool = Field(description="Do both pictures show the very same object, not just one of its kind?")
    confidence: float = Field(ge=0, le=1, description="How sure are you, from 0 to 1?")


class Support(BaseModel):
    supported: bool = Field(title=_IS_THERE, description='Is "{label}" a right name for it?')


async def _confirm(board: Blackboard, picture: Image, near: matching.Nearest | None) -> Match | None:
    if not (near and near.exemplar.profile and board.lenses.can_compare):
        return None
    if (earlier := await pictures.stored_picture(board, near.exemplar.evidence_id)) is None:
        return None
    async with board.lenses.vlm.use() as model:
        answer = await model.ask(SameInstance, [earlier, picture])
    if not answer.same or answer.confidence < board.settings.object_learning.minimum_confidence:
        return None
    reason = f"similarity {near.similarity:.2f}, confirmed at {answer.confidence:.2f}"
    return Match(near.exemplar.profile, reason)


class VerifyObjects(Chore[tuple[View, Track]]):
    title = "Verify objects"
    rest_seconds = 6

    def __init__(self, board: Blackboard) -> None:
        super().__init__(board)
        self._asked: deque[tuple[str, Box, float]] = deque(maxlen=64)  # camera, place and until when
        self._tried: deque[str] = deque(maxlen=64)  # so that one which always fails holds up no other

    def pick(self) -> tuple[View, Track] | None:
        board = self.board
        if not (board.lenses.vlm.part and board.lenses.instances.part):
            return None
        waiting = [
            (view, track)
            for view in board.views.values()
            for track in view.tracks
            if not (track.is_person or track.verdict)
            and (track.name or (track.steady >= STEADY_SIGHTINGS and not self._was_asked(view, track)))
            and pictures.people_in(board, track.box, view.tracks) is not None
        ]
        return max(waiting, key=lambda each: self._urgency(each[1]), default=None)

    async def do(self, item: tuple[View, Track]) -> None:
        board, (view, track) = self.board, item
        limits = board.settings.object_learning
        self._tried.append(track.id)
        picture = await self._cut_out(track)
        async with board.lenses.vlm.use() as model:
            answer = await model.ask(Verdict, [picture], track.label)
        async with board.lenses.instances.use() as embedder:
            vector = await embedder.embed(picture)
        if (people := pictures.people_in(board, track.box, view.tracks)) is None:
            return
        noun = track.label if answer.agrees else answer.noun.lower()
        regions = tuple(answer.text_regions)
        record = ObjectRecord(
            board.clock.wall(),
            None,
            Finding(track.label, noun, answer.appearance, answer.agrees, answer.confidence, regions),
            pictures.likeness(embedder.model, vector, picture),
            people,
        )
        # A person who has named it has vouched for it.
        if track.name or (answer.whole and noun and answer.confidence >= limits.minimum_confidence):
            has_twin, match = await self._has_twin(view, track, vector), None
            if not has_twin:
                elsewhere = {*track.beside, *(other.profile for other in view.tracks if other is not track)}
                gallery = [
                    each for each in await board.store.things(embedder.model) if each.entity != track.id
                ]
                near = matching.lookalike(vector, gallery, limits.similarity_threshold, elsewhere)
                match = await _confirm(board, picture, near)
            record = replace(record, entity=track.id, has_twin=has_twin, match=match)
            admit(board, view.camera, track)
        if not (record.entity and model.compares):
            self._asked.append((view.camera, track.box, board.clock.now() + ASK_AGAIN_SECONDS))
        board.store.write(record)
        board.note(track.id, verdict="verified" if record.entity else "rejected")
        board.sight.labels_are_stale = True

    def _urgency(self, track: Track) -> tuple[int, bool, float]:
        return -self._tried.count(track.id), bool(track.name), track.first_seen

    async def _cut_out(self, track: Track) -> Image:
        if self.board.lenses.masks.part and track.image is not None:
            async with self.board.lenses.masks.use() as segmenter:
                track = replace(
                    track, outline=await segmenter.outline(track.image, track.box) or track.outline
                )
        return track.cut_out()

    async def _has_twin(self, view: View, track: Track, vector: Vector) -> bool:
        for other in [t for t in view.tracks if t.label == track.label and t is not track][:MOST_NEIGHBOURS]:
            picture = await self._cut_out(other)
            async with self.board.lenses.instances.use() as embedder:
                if await embedder.embed(picture) @ vector >= TWIN_SIMILARITY:
                    return True
        return False

    def _was_asked(self, view: View, track: Track) -> bool:
        """So that a flickering detection does not pile up rejections, or things that cannot be joined."""
        now = self.board.clock.now()
        return any(
            camera == view.camera and now < until and shapes.overlap(box, track.box) > 0.8
            for camera, box, until in self._asked
        )


def admit(board: Blackboard, camera: str, track: Track) -> None:
    """Make a thing's track an entity. If it has gone meanwhile, that is recorded too."""
    current, time = board.track(track.id), board.clock.wall()
    if not (current or track).is_entity:
        for entered in (True,) if current else (True, False):
            board.store.write(SightingRecord(time, camera, track.id, track.label, entered))
        board.note(track.id, profile=track.id)


class ReviewObjects(Chore[str]):
    """One old profile at a time, against its stored pixels."""

    title = "Review objects"
    rest_seconds = 300

    def pick(self) -> str | None:
        board = self.board
        quiet = board.clock.now() - board.sight.spoke_at >= LONG_QUIET_SECONDS
        embedder = board.lenses.instances.part
        return embedder.model if quiet and embedder and board.lenses.vlm.part else None

    async def do(self, item: str) -> None:
        board = self.board
        if not (look := await board.store.due_for_review(item, REVIEW_AFTER_SECONDS)):
            return
        gallery = await board.store.things(item)
        own = next((each for each in gallery if each.evidence_id == look.evidence_id), None)
        if not (own and own.entity):
            return
        supported, match = False, None
        if (picture := await pictures.stored_picture(board, look.evidence_id)) is not None:
            async with board.lenses.vlm.use() as model:
                supported = (await model.ask(Support, [picture], look.noun)).supported
            if not any(each.has_twin for each in gallery if each.profile == own.profile):
                others = [each for each in gallery if each.profile != own.profile]
                near = matching.lookalike(np.frombuffer(own.vector, np.float32), others, DUPLICATE_SIMILARITY)
                match = await _confirm(board, picture, near)
        board.store.write(ReviewRecord(board.clock.wall(), own.entity, supported, match))
        board.sight.labels_are_stale = True
