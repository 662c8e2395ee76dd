"""What the three machines share: a table, a clock, and a record of their moves. None of them does I/O."""

from __future__ import annotations

import functools
import itertools
from collections import deque
from typing import Any, ClassVar, NamedTuple

from transitions import Machine

from drivers.clock import Clock

UNTAKEN_MOVES = 64

_move_numbers = itertools.count()


class Row(NamedTuple):
    """Of the rows for one trigger and source, the first whose conditions all hold is taken."""

    trigger: str
    sources: str  # separated by spaces
    dest: str
    conditions: str = ""  # the names of boolean properties, separated by spaces; `!` negates one

    def for_transitions(self) -> dict[str, Any]:
        names = self.conditions.split()
        return {
            "trigger": self.trigger,
            "source": self.sources.split(),
            "dest": self.dest,
            "conditions": [name for name in names if not name.startswith("!")],
            "unless": [name[1:] for name in names if name.startswith("!")],
        }


class Move(NamedTuple):
    source: str
    trigger: str
    dest: str


class Moved(NamedTuple):
    number: int  # puts the moves of different machines in order
    at: float
    table: str  # Floor, Turn or Recovery
    machine: str  # "floor", a turn's id, or a component's name
    move: Move


class StateMachine:
    STATES: ClassVar[tuple[str, ...]]
    TABLE: ClassVar[tuple[Row, ...]]

    def __init__(self, clock: Clock, initial: str) -> None:
        self._clock = clock
        self._events = _engine(self.STATES, self.TABLE).events
        self.state = initial
        self.began_at = self.entered_at = clock.now()
        self.excused_seconds = 0.0  # of those in this state, the ones that no deadline counts
        self.last_move: Move | None = None
        self.untaken: deque[tuple[int, float, Move]] = deque(maxlen=UNTAKEN_MOVES)

    @property
    def seconds_in_state(self) -> float:
        return self._clock.now() - self.entered_at - self.excused_seconds

    def take_moves(self, name: str) -> list[Moved]:
        """Those made since this was last asked."""
        moves = [Moved(number, at, type(self).__name__, name, move) for number, at, move in self.untaken]
        self.untaken.clear()
        return moves

    def _fire(self, trigger: str) -> bool:
        """Whether the table had a row for it. An event with none is late or repeated, and changes nothing."""
        source, event = self.state, self._events[trigger]
        if source not in event.transitions or not event.trigger(self):
            return False
        self.entered_at, self.excused_seconds = self._clock.now(), 0.0
        self.last_move = Move(source, trigger, self.state)
        self.untaken.append((next(_move_numbers), self.entered_at, self.last_move))
        return True


@functools.cache
def _engine(states: tuple[str, ...], table: tuple[Row, ...]) -> Machine:
    """One for each table, and not for each turn: the state itself is kept on whoever fires the event."""
    rows = [row.for_transitions() for row in table]
    return Machine(None, list(states), states[0], rows, auto_transitions=False)
