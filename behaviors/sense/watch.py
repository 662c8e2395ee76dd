"""Leaves that keep one camera's view up to date."""

from __future__ import annotations

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import replace

from py_trees.common import Status

from drivers.camera import Frame
from models.roles import Detection
from store.records import SightingRecord

from ..blackboard import Blackboard
from ..events import Seen, Sighted
from ..nodes import Job, Leaf, Question
from ..scene import View
from . import track as tracked
from .pacing import Pacing
from .sight import Comparison
from .tracking import Changes, Tracker

# A low priority is not enough beside speech: a busy core still wakes the audio threads late.
REST_PER_BUSY_SECOND = 4
LONGEST_REST_SECONDS = 4
STALE_SECONDS = 10  # a view this old has its pass whoever waits, or endless talk would blind it

# For the flight recorder: the camera and the frame that the detector is asked about.
LOOKING: ContextVar[tuple[str, Frame] | None] = ContextVar("looking", default=None)


class Eye:
    """What the leaves of one Watch branch share."""

    def __init__(self, board: Blackboard, camera: str) -> None:
        self.board = board
        self.camera = camera
        self.pacing = Pacing(board.settings.vision.analysis_fps, adaptive=board.settings.activity.enabled)
        self.tracker = board.sight.trackers[camera] = Tracker()
        self.frame: Frame  # the one being analysed
        self.detections: Sequence[Detection] = ()

    def record(self, changes: Changes) -> None:
        """The store hears of changes, never of frames."""
        board = self.board
        if board.sight.discretion.follow((*board.tracks, *changes.left), board.clock.now()):
            board.history.clear()  # or a later reply could quote them into the store
        arrivals = [self._received(track) for track in changes.entered]
        if view := board.views.get(self.camera):
            board.views[self.camera] = replace(view, tracks=self.tracker.tracks)
        for entered, tracks in ((False, changes.left), (True, arrivals)):
            for track in tracks:
                if track.is_entity:
                    self.store_sighting(track, entered)
                board.report(Sighted(self.camera, track.id, track.label, entered))

    def store_sighting(self, track: tracked.Track, entered: bool) -> None:
        time = self.board.clock.wall()
        self.board.store.write(SightingRecord(time, self.camera, track.id, track.label, entered))

    def _received(self, track: tracked.Track) -> tracked.Track:
        if track.is_person:
            presumed = self.board.sight.discretion.may_cover(track)
            anonymous = not self.board.settings.identity.enabled
            self.tracker.note(track.id, private=presumed, presumed=presumed, anonymous=anonymous)
        return next(each for each in self.tracker.tracks if each.id == track.id)


class EyeLeaf(Leaf):
    def __init__(self, eye: Eye) -> None:
        super().__init__(eye.board)
        self.eye = eye


class Live(EyeLeaf, Question):
    title = "Live?"

    def why_not(self) -> str | None:
        board, camera = self.board, self.eye.camera
        if not (source := board.cameras[camera].part):
            return "the camera is down"
        # Here, and not in `Due`, which is not ticked while a model works.
        if (view := board.views.get(camera)) and (frame := source.latest()):
            board.views[camera] = replace(view, frame=frame)
        return None if board.detector.part else "the detector is not ready"


class LoseSight(EyeLeaf):
    """What cannot be seen is no longer said to be there."""

    title = "Lose sight"

    def update(self) -> Status:
        self.board.views.pop(self.eye.camera, None)
        self.eye.record(self.eye.tracker.clear())
        return Status.FAILURE


class Due(EyeLeaf, Question):
    title = "Due?"

    def why_not(self) -> str | None:
        board, eye, now = self.board, self.eye, self.board.clock.now()
        source = board.cameras[eye.camera].part
        if not (frame := source and source.latest()):
            return "there is no frame yet"
        eye.frame = frame
        if any(track.is_person for track in board.tracks):
            board.governor.stir(now)
        vacant = not any(track.is_person for track in eye.tracker.tracks)
        alertness = board.governor.alertness(now)
        if reason := eye.pacing.why_not_due(frame, now, alertness, vacant, eye.tracker.doubts_a_person):
            return reason
        if board.someone_waits:
            return "someone is waiting for an answer"
        resting = board.conversation.turns and now < board.sight.detector_rests_until
        return "it leaves the processor to the conversation" if resting else None


class Detect(EyeLeaf, Job):
    title = "Detect"

    def update(self) -> Status:
        board = self.board
        task, view = self.tasks().get(self.name), board.views.get(self.eye.camera)
        recent = view and view.analysed and board.clock.now() - view.analysed.at < STALE_SECONDS
        if task and not task.done() and recent and board.someone_waits:
            return self.because("it gave way to someone who is waiting for an answer", Status.FAILURE)
        return super().update()

    async def start(self) -> None:
        board, eye, began = self.board, self.eye, self.board.clock.now()
        eye.pacing.looked(began)
        board.sight.movement[eye.camera] = eye.pacing.movement
        if eye.pacing.movement:
            board.sight.moved_at[eye.camera] = began
        LOOKING.set((eye.camera, eye.frame))
        try:
            async with board.detector.use() as detector:
                eye.detections = await detector.detect(eye.frame.image)
        finally:
            now = board.clock.now()
            rest = min(REST_PER_BUSY_SECOND * (now - began), LONGEST_REST_SECONDS)
            board.sight.detector_rests_until = now + rest


class Track(EyeLeaf):
    title = "Track"

    def update(self) -> Status:
        board, eye = self.board, self.eye
        labels = tuple(detection.label for detection in eye.detections)
        board.report(Seen(eye.camera, labels))
        view = board.views.get(eye.camera) or View(eye.camera, eye.frame, ())
        board.views[eye.camera] = replace(view, analysed=eye.frame)
        changes = eye.tracker.update(
            eye.detections, eye.frame.at, eye.frame.image, board.sight.movement[eye.camera]
        )
        eye.record(changes)
        for before, after in changes.rescued:
            if board.lenses.can_compare and after.is_person and after.is_entity:
                comparison = Comparison(after.id, "rescued", before.cut_out(), after.cut_out())
                board.sight.audit(comparison, board.clock.now())
        if "person" in labels:
            board.governor.stir(board.clock.now())
        return Status.SUCCESS
