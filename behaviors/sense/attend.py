"""Leaves that turn to what matters."""

from __future__ import annotations

from py_trees.common import Status

from ..blackboard import Blackboard
from ..gate import Gate, Proposal, Refused
from ..nodes import Leaf
from .attention import choose


class Choose(Leaf):
    title = "Choose a target"

    def update(self) -> Status:
        board = self.board
        board.target = choose(board.views.values(), board.target, board.clock.now())
        if board.target is None:
            return self.because("nothing in view matters", Status.FAILURE)
        return self.because(board.target.label, Status.SUCCESS)


class Focus(Leaf):
    """The focused camera comes first in the prompt and in the panel."""

    title = "Focus"

    def __init__(self, board: Blackboard, gate: Gate) -> None:
        super().__init__(board)
        self._gate = gate

    def update(self) -> Status:
        assert self.board.target
        camera = self.board.target.camera
        if camera != self.board.focused_camera:
            try:
                with self._gate.permit(Proposal("focus_camera", camera)):
                    self.board.focused_camera = camera
            except Refused as refusal:
                return self.because(str(refusal), Status.FAILURE)
        return self.because(camera, Status.SUCCESS)
