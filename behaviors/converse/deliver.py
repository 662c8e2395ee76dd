"""Leaves that decide when a draft may be heard."""

from __future__ import annotations

from py_trees.common import Status

from ..blackboard import Blackboard, TurnView
from ..events import ChoseSilence, ChoseToReply, ReplyEnded, ReplyFailed, ReplyStarted
from ..gate import Gate, Proposal, Refused
from ..nodes import Leaf, Question, Wait
from .overture import Overture

REOPENING_SECONDS = 2  # some loudspeakers show that they were replugged only at the next sound


class Unasked(Question):
    title = "Its own words?"

    def why_not(self) -> str | None:
        return None if isinstance(self.board.turn.draft, Overture) else "a person began this turn"


class PersonFinished(Wait):
    title = "Person finished?"

    def why_not(self) -> str | None:
        turn, floor = self.board.turn, self.board.conversation.floor
        if turn.id in (floor.owed, floor.playing):
            return None
        return "the words are not admitted yet" if turn.state == "committed" else "they may say more"


class Judge(Leaf):
    """The reply request is also the judge: words mean a real turn, and `stay_silent` means none."""

    title = "Judge"
    forceable = False

    def update(self) -> Status:
        turn, draft = self.board.turn, self.board.turn.draft
        if draft.verdict is None:
            return self.because("the model has not chosen yet", Status.RUNNING)
        if not draft.verdict_given:
            draft.verdict_given = True
            self.board.report(ChoseToReply(turn.id) if draft.verdict == "reply" else ChoseSilence(turn.id))
        return self.because(draft.verdict, Status.SUCCESS if draft.verdict == "reply" else Status.RUNNING)


class FloorFree(Wait):
    title = "Floor free?"

    def why_not(self) -> str | None:
        turn, playback = self.board.turn, self.board.turn.draft.playback
        if turn.state == "speaking":
            return None
        if not (playback.text or playback.complete):
            return "nothing is ready to play"
        return self.board.conversation.floor.why_not_clear(turn.id, turn.revision)


class Speak(Leaf):
    title = "Speak"

    def __init__(self, board: Blackboard, gate: Gate) -> None:
        super().__init__(board)
        self._gate = gate
        self._waiting = ("", 0.0)  # the turn that last lost the loudspeaker, and when it gives up

    def update(self) -> Status:
        turn, draft = self.board.turn, self.board.turn.draft
        if turn.state != "speaking":
            self._begin(turn)
        elif draft.aloud and not self.board.has_loudspeaker():
            self._wait_for_loudspeaker(turn)
        elif draft.playback.complete and not draft.aloud:
            draft.playback.skip_sound()
        if draft.playback.finished and not turn.is_over:
            self.board.report(ReplyEnded(turn.id))
        return self.because(turn.reason, Status.SUCCESS if turn.is_over else Status.RUNNING)

    def _wait_for_loudspeaker(self, turn: TurnView) -> None:
        """Once in a reply, so that one which opens and fails again cannot hold the floor."""
        now = self.board.clock.now()
        if self._waiting[0] != turn.id:
            self._waiting = (turn.id, now + REOPENING_SECONDS)
        elif now >= self._waiting[1]:
            self.board.report(ReplyFailed(turn.id, "the loudspeaker was lost"))

    def _begin(self, turn: TurnView) -> None:
        proposal = Proposal("speak", "notice" if turn.draft.fault else "reply", turn)
        if isinstance(turn.draft, Overture):
            proposal = Proposal("speak_up", turn.draft.purpose, turn, audience=turn.draft.audience)
        try:
            with self._gate.permit(proposal):
                turn.draft.aloud = self.board.has_loudspeaker()
                self.board.report(ReplyStarted(turn.id))
        except Refused as refusal:
            self.board.report(ReplyFailed(turn.id, str(turn.draft.fault or refusal)))
