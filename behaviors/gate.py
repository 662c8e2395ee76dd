"""The one way to act: propose, check the policy, execute, record."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from config.faults import as_fault
from store.records import ActionRecord

from .blackboard import Blackboard, TurnView

NOTICE_COOLDOWN_SECONDS = 10


@dataclass(frozen=True)
class Proposal:
    kind: Literal["speak", "focus_camera", "inspect_entity", "tool"]
    target: str
    turn: TurnView | None = None
    own_policy: Callable[[], str | None] | None = None  # a tool's; one without is refused


class Refused(Exception):
    """The policy said no. The message is the reason."""


class Gate:
    def __init__(self, board: Blackboard) -> None:
        self._board = board
        self._policies = {
            "speak": self._why_not_speak,
            "focus_camera": self._why_not_focus,
            "inspect_entity": self._why_not_inspect,
            "tool": self._why_not_call,
        }
        self._quiet_about_faults_until = float("-inf")

    @contextlib.contextmanager
    def permit(self, proposal: Proposal) -> Iterator[None]:
        """Run the block if the policy allows it, or raise `Refused`."""
        try:
            refusal = self._policies[proposal.kind](proposal)
        except Exception as error:
            refusal = as_fault(error, "The policy").cause
        if refusal:
            self._record(proposal, "refused", refusal)
            raise Refused(refusal)
        try:
            yield
        except Exception as error:
            self._record(proposal, "failed", as_fault(error, proposal.kind).cause)
            raise
        self._record(proposal, "done")

    def _why_not_speak(self, proposal: Proposal) -> str | None:
        """This reads nothing from disk, so a locked store cannot silence the device."""
        turn, now = proposal.turn, self._board.clock.now()
        if turn is None:
            return "nobody asked"
        if reason := self._board.conversation.floor.why_not_clear(turn.id, turn.revision):
            return reason
        if turn.draft.fault and turn.source == "voice":
            # With a model down and a television on, it would otherwise apologise without end.
            if now < self._quiet_about_faults_until:
                return "it has only just apologised"
            self._quiet_about_faults_until = now + NOTICE_COOLDOWN_SECONDS
        return None

    def _why_not_focus(self, proposal: Proposal) -> str | None:
        return None if proposal.target in self._board.views else "that camera is not live"

    def _why_not_inspect(self, proposal: Proposal) -> str | None:
        if not (track := self._board.track(proposal.target)):
            return "it is no longer in view"
        return "that person asked not to be remembered" if track.private else None

    def _why_not_call(self, proposal: Proposal) -> str | None:
        if not (proposal.turn and proposal.turn.draft.accepted.is_set()):
            return "the turn is not accepted"
        return proposal.own_policy() if proposal.own_policy else "the tool has no policy"

    def _record(self, proposal: Proposal, outcome: str, reason: str = "") -> None:
        turn_id = proposal.turn.id if proposal.turn else None
        time = self._board.clock.wall()
        self._board.store.write(ActionRecord(time, proposal.kind, proposal.target, outcome, reason, turn_id))
