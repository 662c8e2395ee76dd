"""Follows each decision through the ticks that make it, and keeps its trail once it is made."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from behaviors import events
from behaviors.blackboard import Blackboard
from behaviors.notice.stimuli import Stimulus
from store.decisions import NOTICE_PREFIX, Decision, notice_outcome
from store.mind_schema import NOTICE
from store.trails import Trail, TrailRecord, Transition, Verdict, Visit

from .conversation import Conversation
from .machine import Moved
from .observer import Observer
from .timeline import Step, Tick
from .turn import Turn

KEPT_IN_MEMORY = 32
MOST_MOVES = 100


@dataclass
class _Notes:
    """Gathering is all that a tick pays for. They are put in order once the decision is made."""

    steps: dict[str, Step] = field(default_factory=dict)  # each node's latest
    moves: list[Moved] = field(default_factory=list)
    lead_in: tuple[Visit, ...] = ()  # the branch that began a turn which nobody asked for
    _taken: object = None

    def take(self, steps: tuple[Step, ...]) -> None:
        if steps is not self._taken:
            self._taken = steps
            self.steps.update({step[0]: step for step in steps})


class Explainer:
    def __init__(self, board: Blackboard, conversation: Conversation, observer: Observer) -> None:
        self._board, self._conversation, self._observer = board, conversation, observer
        self._turns: dict[Turn, _Notes] = {}
        self._ended: list[tuple[Turn, events.Remembered]] = []
        self._lead_in: tuple[Visit, ...] = ()
        self._stimulus: Stimulus | None = None
        self._noticing = _Notes()

    def hear(self, event: events.Event) -> None:
        if isinstance(event, events.Remembered):
            turn = next(turn for turn in self._conversation.turns if turn.id == event.record.id)
            self._ended.append((turn, event))
        elif isinstance(event, events.Volunteered):
            (notes := _Notes()).take(self._observer.latest.steps)
            branches = self._observer.nodes["Egg/Act"].children
            running = [branch.name for branch in branches if branch.status == Status.RUNNING]
            self._lead_in = self._path(running[0], notes) if running else ()

    def follow(self, tick: Tick) -> None:
        if self._stimulus or self._board.mind.stimuli.waiting:
            self._follow_noticing(tick)
        if self._ended or self._conversation.turns:
            self._follow_turns(tick)

    def forget(self) -> None:
        self._board.decisions, self._stimulus = (), None

    def _follow_turns(self, tick: Tick) -> None:
        worked_on = getattr(self._board, "turn", None)
        for turn in (*(turn for turn, _ in self._ended), *self._conversation.turns):
            if (notes := self._turns.get(turn)) is None:
                notes = self._turns[turn] = _Notes(lead_in=self._lead_in if turn.source == "unasked" else ())
            notes.moves += [moved for moved in tick.moves if moved.machine in ("floor", turn.id)]
            if turn is worked_on:
                notes.take(tick.steps)
        while self._ended:
            self._close_turn(*self._ended.pop(0))

    def _close_turn(self, turn: Turn, ended: events.Remembered) -> None:
        notes, draft = self._turns.pop(turn), turn.draft
        transitions = tuple(
            Transition(round(1000 * (moved.at - draft.began_at)), moved.table.lower(), *moved.move)
            for moved in notes.moves[-MOST_MOVES:]
        )
        trail = Trail(notes.lead_in + self._path("Converse", notes), transitions, tuple(draft.verdicts))
        decision = replace(Decision.of(ended.record), trail=trail)
        if turn.state != "rejected" and (draft.off_record or not ended.stored):
            decision = replace(decision, heard="", reply="", evidence=(), reason="")
        self._keep(decision, is_stored=bool(ended.stored))

    def _follow_noticing(self, tick: Tick) -> None:
        last, self._stimulus = self._stimulus, self._board.mind.stimuli.waiting
        if last is not self._stimulus:
            if last:
                self._close_notice(last)
            self._noticing = _Notes()
        self._noticing.take(tick.steps)

    def _close_notice(self, stimulus: Stimulus) -> None:
        entry = stimulus.entry
        if entry.decision == "waiting" or (entry.decision in ("speak", "ask") and not entry.held_back):
            return  # it faded before any decision, or it has become a turn
        gate = (Verdict("speak_up", "remark", "refused", entry.held_back),) if entry.held_back else ()
        outcome, reason = notice_outcome(entry.decision, entry.reason, entry.held_back)
        words = (reason, entry.event) if stimulus.notice_id else ("", "")
        decision = Decision(
            NOTICE_PREFIX + (stimulus.notice_id or "unstored"),
            *(entry.time, NOTICE, outcome, *words),
            trail=Trail(self._path("Notice", self._noticing), (), gate),
        )
        self._keep(decision, is_stored=bool(stimulus.notice_id))

    def _keep(self, decision: Decision, is_stored: bool) -> None:
        self._board.decisions = (*self._board.decisions, decision)[-KEPT_IN_MEMORY:]
        if is_stored:
            self._board.store.write(TrailRecord(decision.id, decision.trail))

    def _path(self, branch: str, notes: _Notes) -> tuple[Visit, ...]:
        steps = {self._observer.nodes[id]: step for id, step in notes.steps.items()}

        def visits(node: Behaviour, depth: int) -> Iterator[Visit]:
            if step := steps.get(node):
                yield Visit(node.name, depth, *step[1:])
                for child in node.children:
                    yield from visits(child, depth + 1)

        return tuple(visit for node in steps if node.name == branch for visit in visits(node, 0))
