"""Ticks the tree, and writes what changed in it, the machines and the blackboard to the timeline."""

from __future__ import annotations

import copy
import math
from array import array
from collections.abc import Mapping
from time import perf_counter
from typing import Any

from py_trees.behaviour import Behaviour

from behaviors.blackboard import Blackboard

from .board_values import board_values
from .component import Component
from .conversation import Conversation
from .machine import Moved, StateMachine
from .snapshot import NodeRow, Shape
from .timeline import Step, Tick, Timeline
from .turn import Turn

BOARD_SECONDS = 0.2
SHARED_PATHS = 500

_COUNTED = ("RUNNING", "SUCCESS", "FAILURE", "INVALID")


class Observer:
    """A tick in which nothing changed costs one comparison, and keeps nothing."""

    def __init__(self, tree: Behaviour, board: Blackboard, conversation: Conversation) -> None:
        self.timeline = Timeline()
        self.latest = Tick(0, board.clock.now(), (), (), ())
        self.arrivals: list[Step] = []  # the nodes whose status was new in the latest tick
        self.board_as_built = copy.copy(board)  # before the flight recorder wraps its services
        self._tree, self._board, self._conversation = tree, board, conversation
        self._machines: dict[str, StateMachine] = {}
        self._machines_are_new = True
        self._last_turn: Turn | None = None
        self._moves: list[Moved] = []
        self._recorded = self.latest
        self._paths: dict[tuple[Step, ...], tuple[Step, ...]] = {}
        self._board_read_at = -math.inf
        self.reshape()

    def reshape(self) -> None:
        """After a branch was added."""
        self.shape = Shape.of(self._tree)
        self.nodes = dict(zip((each.id for each in self.shape.walk()), self._tree.iterate(), strict=True))
        self._ids = {node: id for id, node in self.nodes.items()}

    def tick_tree(self) -> None:
        ids, steps, stamps = self._ids, [], array("d", [perf_counter()])
        for node in self._tree.tick():
            steps.append((ids[node], node.status._name_, node.feedback_message))  # `name` is a slow property
            stamps.append(perf_counter())
        self.latest = Tick(self.latest.number + 1, self.latest.at, tuple(steps), stamps, ())

    def take_moves(self, components: Mapping[str, Component[Any]]) -> list[Moved]:
        """Those that no earlier call has returned."""
        if len(self._machines) != len(components) + 1:
            self._machines_are_new = True
            self._machines = {"floor": self._conversation.floor}
            self._machines |= {name: component.machine for name, component in components.items()}
        moves = [move for name, it in self._machines.items() if it.untaken for move in it.take_moves(name)]
        for turn in filter(None, (self._last_turn, *self._conversation.turns)):
            moves += turn.take_moves(turn.id)
        moves.sort()
        self._moves += moves
        return moves

    def put_away(self, turn: Turn) -> None:
        """It stays in the picture until another turn opens."""
        self._last_turn = turn  # one at most is put away in a tick, so its moves are still taken

    def record(self, thorough: bool) -> None:
        now, changes = self._board.clock.now(), {}
        number, _, steps, stamps, _ = self.latest
        self.arrivals = []
        if steps == self._recorded.steps:
            steps = self._recorded.steps
        else:
            steps = self._shared(steps)
            changes = self._node_changes(steps, now)
        if self._moves or self._machines_are_new:
            self._machines_are_new = False
            changes |= self._unlike_state(self._machine_rows())
        # While a person waits for an answer, the blackboard is read no more often than in a quiet room.
        urgent = changes and (thorough or not self._board.someone_waits)
        if urgent or now - self._board_read_at >= BOARD_SECONDS:
            self._board_read_at = now
            changes |= self._unlike_state(board_values(self._board))
        self.latest = self._recorded = Tick(number, now, steps, stamps, tuple(self._moves))
        self._moves.clear()
        self.timeline.record(self.latest, changes)

    def forget(self) -> None:
        """Reasons may quote what was erased, so they go from the nodes too."""
        for node in self.nodes.values():
            node.feedback_message = ""
        self.timeline.clear()
        self._paths.clear()
        self._last_turn, self._machines_are_new, self._board_read_at = None, True, -math.inf
        self.latest = self.latest._replace(
            steps=tuple((id, status, "") for id, status, _ in self.latest.steps)
        )
        self._recorded = self.latest._replace(steps=())

    def _shared(self, steps: tuple[Step, ...]) -> tuple[Step, ...]:
        """A camera goes round the same few paths all day, so each is kept once."""
        if len(self._paths) >= SHARED_PATHS:
            self._paths.clear()
        return self._paths.setdefault(steps, steps)

    def _node_changes(self, steps: tuple[Step, ...], now: float) -> dict[str, Any]:
        before, after = set(self._recorded.steps), set(steps)
        new = {id: ("INVALID", "") for id, _, _ in before - after}
        new |= {id: (status, reason) for id, status, reason in after - before}
        return {id: self._row(id, status, reason, now) for id, (status, reason) in new.items()}

    def _row(self, id: str, status: str, reason: str, now: float) -> tuple[Any, ...]:
        """A `NodeRow`, as a plain tuple."""
        was, _, since, last_run, run_seconds, counts = self.timeline.state.get(id, NodeRow())
        if status == was:
            return status, reason, since, last_run, run_seconds, counts
        if self._recorded.steps:  # after forgetting, every status only looks new
            self.arrivals.append((id, status, reason))
        if was == "RUNNING":
            last_run, run_seconds = status, now - since
        if status != "INVALID" or was == "RUNNING":
            index = _COUNTED.index(status)
            counts = (*counts[:index], counts[index] + 1, *counts[index + 1 :])
        return status, reason, now, last_run, run_seconds, counts

    def _machine_rows(self) -> dict[str, Any]:
        turns = self._conversation.turns or filter(None, [self._last_turn])
        return {
            **{f"machine:{name}": _machine_row(machine) for name, machine in self._machines.items()},
            "turns": tuple((turn.id, _machine_row(turn)) for turn in turns),
        }

    def _unlike_state(self, rows: dict[str, Any]) -> dict[str, Any]:
        state = self.timeline.state
        return {key: row for key, row in rows.items() if state.get(key) != row}


def _machine_row(machine: StateMachine) -> tuple[Any, ...]:
    """Its state and when it entered it, then the last move if there was one."""
    return machine.state, machine.entered_at, *(machine.last_move or ())
