"""The one way to act: propose, check the policy, execute, record."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from config.faults import as_fault
from store.records import ActionRecord
from store.trails import Verdict

from .blackboard import Blackboard, TurnView
from .world import presence

NOTICE_COOLDOWN_SECONDS = 10

# Whom speech that nobody asked for is for, unless it is for one person.
ANYONE = "anyone in view"
WHOEVER_HEARS = "whoever hears"  # as `ANYONE`, but a device with no live camera says it anyway


@dataclass(frozen=True)
class Proposal:
    kind: Literal["speak", "speak_up", "focus_camera", "inspect_entity", "tool", "chore"]
    target: str
    turn: TurnView | None = None
    own_policy: Callable[[], str | None] | None = None  # a tool or chore without one is refused
    audience: str = ANYONE  # or an entity's id


class Refused(Exception):
    """The policy said no. The message is the reason."""


def why_not_speak_up(board: Blackboard, audience: str = ANYONE) -> str | None:
    """The world's say in speech that nobody asked for. It reads nothing from disk, and records nothing."""
    now, people = datetime.fromtimestamp(board.clock.wall()), presence.people(board)
    if board.settings.world.is_quiet_at(now.hour, now.minute):
        return "these are quiet hours"
    if any(zone.no_speech for person in people for zone in person.zones):
        return "somebody is in a no-speech zone"
    if audience not in (ANYONE, WHOEVER_HEARS):
        return None if any(person.is_person(audience) for person in people) else "that person is not here"
    return None if people or (audience == WHOEVER_HEARS and not board.views) else "nobody is here"


class Gate:
    def __init__(self, board: Blackboard) -> None:
        self._board = board
        self._policies = {
            "speak": self._why_not_speak,
            "speak_up": self._why_not_speak_up,
            "focus_camera": self._why_not_focus,
            "inspect_entity": self._why_not_inspect,
            "tool": self._why_not_call,
            "chore": _own_policy,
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
        except asyncio.CancelledError:
            self._record(proposal, "cancelled")
            raise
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

    def _why_not_speak_up(self, proposal: Proposal) -> str | None:
        turn, floor = proposal.turn, self._board.conversation.floor
        return (
            why_not_speak_up(self._board, proposal.audience)
            or (floor.why_not_clear(turn.id, turn.revision) if turn else None)
            or (proposal.own_policy() if proposal.own_policy else None)
        )

    def _why_not_focus(self, proposal: Proposal) -> str | None:
        return None if proposal.target in self._board.views else "that camera is not live"

    def _why_not_inspect(self, proposal: Proposal) -> str | None:
        if not (track := self._board.track(proposal.target)):
            return "it is no longer in view"
        for view in self._board.views.values():
            if track in view.tracks and self._board.zones.hide(view.camera, track.box):
                return "it is in a private zone"
        return "that person asked not to be remembered" if track.private else None

    def _why_not_call(self, proposal: Proposal) -> str | None:
        if not (proposal.turn and proposal.turn.draft.accepted.is_set()):
            return "the turn is not accepted"
        return _own_policy(proposal)

    def _record(self, proposal: Proposal, outcome: str, reason: str = "") -> None:
        turn_id = proposal.turn.id if proposal.turn else None
        if proposal.turn:
            proposal.turn.draft.verdicts.append(Verdict(proposal.kind, proposal.target, outcome, reason))
        time = self._board.clock.wall()
        self._board.store.write(ActionRecord(time, proposal.kind, proposal.target, outcome, reason, turn_id))


def _own_policy(proposal: Proposal) -> str | None:
    return proposal.own_policy() if proposal.own_policy else f"the {proposal.kind} has no policy"
