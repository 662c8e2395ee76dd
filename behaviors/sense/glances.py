"""Leaves that add to a detector pass, each at a rate of its own: pose, faces and the kind of scene."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from py_trees.common import Status

from models.roles import Image
from models.sight import Face, Vector
from store.forgetting import Person
from store.sight_records import FaceRecord, Match

from ..nodes import Job
from . import matching, pictures, shapes
from .bearing import Bearing
from .sight import Comparison
from .track import Track
from .watch import Eye, EyeLeaf

SAME_BODY = 0.5
FACE_SECONDS = 0.4
RECHECK_SECONDS = 5
FACE_MARGIN = 0.25  # of its width, around the picture that is kept


class Glance(EyeLeaf, Job):
    """It succeeds at once when it has nothing to do, so that the next one has its turn."""

    needs_a_person = True
    _glanced_at = -math.inf

    @abstractmethod
    def interval(self) -> float | None:
        """Seconds between passes at full alertness, or none without its model."""

    def update(self) -> Status:
        if self.status != Status.RUNNING:
            if reason := self._why_not():
                return self.because(reason, Status.SUCCESS)
            self._glanced_at = self.board.clock.now()
        return super().update()

    @property
    def people(self) -> list[Track]:
        """Those in the frame that was just analysed."""
        tracks = self.eye.tracker.tracks
        return [track for track in tracks if track.is_person and track.image is self.eye.frame.image]

    def _why_not(self) -> str | None:
        if (interval := self.interval()) is None:
            return "there is no model for it"
        if self.needs_a_person and not self.people:
            return "nobody is there"
        if self.board.someone_waits:
            return "someone is waiting for an answer"
        return None if self.board.is_due(self._glanced_at, interval) else "not yet"


class Pose(Glance):
    title = "Pose and gaze"

    def interval(self) -> float | None:
        return 1 / self.board.settings.vision.pose_fps if self.board.lenses.pose.part else None

    async def start(self) -> None:
        async with self.board.lenses.pose.use() as model:
            bodies = list(await model.detect(self.eye.frame.image))
        for track in self.people:
            fits = [body for body in bodies if shapes.overlap(body.box, track.box) >= SAME_BODY]
            joints = max(fits, key=lambda body: shapes.overlap(body.box, track.box)).joints if fits else ()
            self.board.note(track.id, joints=joints, bearing=Bearing.of(joints, track.joints))


class ProposeScene(Glance):
    title = "Propose a scene"
    needs_a_person = False

    def interval(self) -> float | None:
        return 1 / self.board.settings.vision.scene_fps if self.board.lenses.scenes.part else None

    async def start(self) -> None:
        async with self.board.lenses.scenes.use() as model:
            scenes = tuple(await model.propose(self.eye.frame.image))
        views = self.board.views
        views[self.eye.camera] = replace(views[self.eye.camera], scenes=scenes)


@dataclass
class _Looks:
    faces: deque[Face] = field(default_factory=lambda: deque(maxlen=matching.ENROLLING_FACES))
    settled: Vector | None = None  # the face that the track was identified by


class Recognise(Glance):
    title = "Recognise faces"

    def __init__(self, eye: Eye) -> None:
        super().__init__(eye)
        self._looks: dict[str, _Looks] = {}

    def interval(self) -> float | None:
        if not self.board.lenses.faces.part:
            return None
        wanted = [t.id for t in self.eye.tracker.tracks if t.is_person and (t.is_entity or t.private)]
        self._looks = {track: self._looks.get(track) or _Looks() for track in wanted}
        everyone_is_settled = all(looks.settled is not None for looks in self._looks.values())
        return RECHECK_SECONDS if everyone_is_settled else FACE_SECONDS

    async def start(self) -> None:
        image, limits = self.eye.frame.image, self.board.settings.identity
        async with self.board.lenses.faces.use() as finder:
            faces = await finder.faces(image)
        for track, face in _unambiguous(self.people, faces):
            if face.quality < matching.GOOD_FACE or not (looks := self._looks.get(track.id)):
                continue
            looks.faces.append(face)
            if looks.settled is not None:
                if face.vector @ looks.settled < limits.match_threshold - limits.match_margin:
                    self.eye.record(self.eye.tracker.end(track.id))
            elif (vector := matching.settled_face(looks.faces)) is not None:
                if await self._identify(track, vector, _portrait(image, face), finder.model):
                    looks.settled = vector
                looks.faces.clear()

    async def _identify(self, seen: Track, vector: Vector, portrait: Image, model: str) -> bool:
        board = self.board
        gallery = await board.store.faces(model)
        track = board.track(seen.id) or seen  # they may have opted out meanwhile
        others = [other for other in self.eye.tracker.tracks if other.id != track.id]
        elsewhere = {*track.beside, *(other.profile for other in others)}
        found = matching.recognise(vector, gallery, board.settings.identity, elsewhere)
        likeness, time = pictures.likeness(model, vector, portrait), board.clock.wall()
        if found.kind == "private":
            board.note(track.id, private=True, presumed=False, name="")
            if not track.private:
                board.work.start(self._erase(track))
        elif track.private and not track.presumed:
            board.store.write(FaceRecord(time, None, likeness))
        elif found.kind == "unsure":
            return False
        else:
            if track.presumed:
                board.note(track.id, private=False, presumed=False)
                self.eye.store_sighting(track, entered=True)
            near = found.nearest
            known = near and near.exemplar.profile
            match = Match(known, f"face similarity {near.similarity:.2f}") if near and known else None
            board.store.write(FaceRecord(time, track.id, likeness, match))
            board.sight.labels_are_stale = True
            if near and board.lenses.can_compare:
                await self._audit(track, near.exemplar.evidence_id, portrait)
        return True

    async def _audit(self, track: Track, evidence_id: str, portrait: Image) -> None:
        board = self.board
        if (earlier := await pictures.stored_picture(board, evidence_id)) is not None:
            board.sight.audit(Comparison(track.id, "recognised", earlier, portrait), board.clock.now())

    async def _erase(self, track: Track) -> None:
        """What was stored of them before their face was seen."""
        await self.board.store.forget(Person(track.id))


def _unambiguous(people: list[Track], faces: Sequence[Face]) -> list[tuple[Track, Face]]:
    """A face that two bodies could own, or a body with two faces, identifies nobody."""
    pairs = [
        (track, face)
        for track in people
        for face in faces
        if shapes.mask_agreement(shapes.corners(face.box), shapes.polygon(track))[1] > 0.5
    ]
    return [(t, f) for t, f in pairs if sum(track is t or face is f for track, face in pairs) == 1]


def _portrait(image: Image, face: Face) -> Image:
    return shapes.crop(
        image, shapes.around(shapes.corners(face.box), FACE_MARGIN * (face.box[2] - face.box[0]))
    )
