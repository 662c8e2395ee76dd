"""Leaves that turn to what matters."""

from __future__ import annotations

from py_trees.common import Status

from ..blackboard import Blackboard
from ..gate import Refused
from ..nodes import Leaf
from .actions import focus_camera
from .attention import Attention, Voice


class Choose(Leaf):
    title = "Choose a target"

    def __init__(self, board: Blackboard) -> None:
        super().__init__(board)
        self._attention = Attention()

    def update(self) -> Status:
        board, now = self.board, self.board.clock.now()
        talking = any(turn.state != "rejected" for turn in board.conversation.turns)
        direction = board.direction_degrees if talking else None
        voice = None if direction is None else Voice(direction, board.calibration)
        board.target = self._attention.choose(board.views.values(), now, board.focused_camera, voice)
        if talking:
            board.sight.spoke_at = now
        if self._attention.found_novelty or any(turn.revision for turn in board.conversation.turns):
            board.governor.stir(now)
        if board.target is None:
            return self.because("nothing in view matters", Status.FAILURE)
        return self.because(board.target.label, Status.SUCCESS)


class Focus(Leaf):
    title = "Focus"

    def update(self) -> Status:
        board = self.board
        assert board.target
        if board.clock.now() < board.sight.focus_held_until and board.focused_camera in board.views:
            return self.because("it was asked to look there", Status.SUCCESS)
        if board.target.camera != board.focused_camera:
            try:
                focus_camera(board, board.target.camera)
            except Refused as refusal:
                return self.because(str(refusal), Status.FAILURE)
        return self.because(board.target.camera, Status.SUCCESS)
