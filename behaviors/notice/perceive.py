"""The leaf of Sense that turns changes into stimuli. It needs no model."""

from __future__ import annotations

from py_trees.common import Status

from store.notices import Entry

from ..blackboard import Blackboard
from ..nodes import Leaf
from .changes import WEIGHTS, Change, Expectation
from .recall import directives
from .stimuli import Stimulus

PLANNED = 1.4  # what the observation policy does to a change's weight
DEPRIORITIZED = 0.25


class Compare(Leaf):
    title = "Compare with the expected"

    def __init__(self, board: Blackboard) -> None:
        super().__init__(board)
        self._expected: dict[str, Expectation] = {}

    def update(self) -> Status:
        board, stimuli, now = self.board, self.board.mind.stimuli, self.board.clock.now()
        if not board.settings.noticing.enabled:
            return self.because("noticing is switched off", Status.FAILURE)
        self._expected = {camera: self._expected.get(camera) or Expectation(now) for camera in board.views}
        changes = [c for view in board.views.values() for c in self._expected[view.camera].compare(view, now)]
        if board.in_private:
            stimuli.waiting = None
            return self.because("someone here may have asked not to be remembered", Status.FAILURE)
        stimuli.fade(now)
        for change in changes:
            factor, reason = self._policy(change)
            salience = stimuli.habituate(change, min(1, WEIGHTS[change.kind] * factor), now)
            entry = Entry(board.clock.wall(), change.words, salience, salience, reason=reason)
            stimuli.offer(
                Stimulus(change, entry, now, board.scene(), now, self._expected[change.camera].picture)
            )
        return Status.SUCCESS

    def _policy(self, change: Change) -> tuple[float, str]:
        actions = {directive.action for directive in directives(self.board, filter(None, [change.track]))}
        if "deprioritize" in actions:
            return DEPRIORITIZED, "the observation policy plays it down"
        return PLANNED if actions else 1, ""
