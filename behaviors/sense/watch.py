"""Leaves that keep one camera's view up to date."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from py_trees.common import Status

from drivers.camera import Frame
from models.roles import Detection
from store.records import SightingRecord

from ..blackboard import Blackboard
from ..events import Seen, Sighted
from ..nodes import Job, Leaf, Question
from ..scene import View
from .pacing import Pacing
from .sight import Comparison
from .tracking import Changes, Tracker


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
        if view := self.board.views.get(self.camera):
            self.board.views[self.camera] = replace(view, tracks=self.tracker.tracks)
        for entered, tracks in ((False, changes.left), (True, changes.entered)):
            for track in tracks:
                if track.is_entity:
                    time = self.board.clock.wall()
                    self.board.store.write(SightingRecord(time, self.camera, track.id, track.label, entered))
                self.board.report(Sighted(self.camera, track.id, track.label, entered))


class EyeLeaf(Leaf):
    def __init__(self, eye: Eye) -> None:
        super().__init__(eye.board)
        self.eye = eye


class Live(EyeLeaf, Question):
    title = "Live?"

    def why_not(self) -> str | None:
        if not self.board.cameras[self.eye.camera].part:
            return "the camera is down"
        return None if self.board.detector.part else "the detector is not ready"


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
        if view := board.views.get(eye.camera):
            board.views[eye.camera] = replace(view, frame=frame)
        if any(track.is_person for track in board.tracks):
            board.governor.stir(now)
        reason = eye.pacing.why_not_due(frame, now, board.governor.alertness(now))
        return reason or ("someone is waiting for an answer" if board.someone_waits else None)


class Detect(EyeLeaf, Job):
    title = "Detect"

    async def start(self) -> None:
        self.eye.pacing.looked(self.board.clock.now())
        async with self.board.detector.use() as detector:
            self.eye.detections = await detector.detect(self.eye.frame.image)


class Track(EyeLeaf):
    title = "Track"

    def update(self) -> Status:
        board, eye = self.board, self.eye
        labels = tuple(detection.label for detection in eye.detections)
        board.report(Seen(eye.camera, labels))
        view = board.views.get(eye.camera) or View(eye.camera, eye.frame, ())
        board.views[eye.camera] = replace(view, analysed=eye.frame)
        changes = eye.tracker.update(eye.detections, eye.frame.at, eye.frame.image)
        eye.record(changes)
        audits = board.settings.identity.enabled and board.lenses.can_compare
        for before, after in changes.rescued:
            if audits and after.is_person and after.is_entity:
                comparison = Comparison(after.id, "rescued", before.cut_out(), after.cut_out())
                board.sight.audit(comparison, board.clock.now())
        if "person" in labels:
            board.governor.stir(board.clock.now())
        return Status.SUCCESS
